"""To and from the objects of networkx, pgmpy and pyAgrum, each imported only when it is needed."""

from typing import Any

import numpy as np

from bnbench_networks.cyclic_graph import graph_of
from bnbench_networks.errors import UserError
from bnbench_networks.graph import LINE, Graph
from bnbench_networks.network import Discrete, Gaussian, Network, Node


def to_networkx(source: Graph | Network) -> Any:
    """A `DiGraph` whose edges carry their `mark`. An undirected edge appears both ways."""
    return (source.graph if isinstance(source, Network) else source).to_networkx()


def from_networkx(graph: Any, kind: str | None = None) -> Graph:
    """An edge keeps its `mark`. Without one it is an arc, or a line if it runs both ways."""
    nodes, unmarked = _distinct_names(graph.nodes), None if graph.is_directed() else LINE
    marked = ((str(a), mark or unmarked, str(b)) for a, b, mark in graph.edges(data="mark"))
    edges = [(a, str(mark), b) if mark else (a, b) for a, mark, b in marked]
    return graph_of(nodes, edges, kind if graph.is_directed() else "skeleton")


def to_pgmpy(network: Network) -> Any:
    """A DiscreteBayesianNetwork or a LinearGaussianBayesianNetwork."""
    if network.kind == "mixed":
        raise UserError("pgmpy has no networks of both categorical and continuous nodes.")
    from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

    discrete = network.kind == "discrete"
    model = DiscreteBayesianNetwork() if discrete else LinearGaussianBayesianNetwork()
    model.add_nodes_from(network.names)
    model.add_edges_from(network.graph.arcs())
    model.add_cpds(*(_to_cpd(network, name) for name in network.names))
    return model


def _to_cpd(network: Network, name: str) -> Any:
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.factors.discrete import TabularCPD

    node = network.nodes[name]
    if isinstance(node, Gaussian):
        beta = np.append(node.intercept, node.weights)
        return LinearGaussianCPD(name, beta, float(node.sd), list(node.parents))
    assert isinstance(node, Discrete)
    return TabularCPD(
        name,
        len(node.states),
        node.probabilities.reshape(-1, len(node.states)).T.copy(),
        list(node.parents),
        node.probabilities.shape[:-1],
        {member: list(network.states[member] or ()) for member in (name, *node.parents)},
    )


def from_pgmpy(model: Any) -> Network:
    """A discrete or linear-Gaussian model. Its names and states become text."""
    if not (hasattr(model, "cpds") and hasattr(model, "predecessors")):
        raise UserError(f"A {type(model).__name__} is not a pgmpy network with its CPDs.")
    cpds = {cpd.variable: cpd for cpd in model.cpds}
    for name in model.nodes:
        if name not in cpds:
            raise UserError(f"Node {name!r} of the pgmpy model has no CPD.")
        if set(cpds[name].variables[1:]) != set(model.predecessors(name)):
            raise UserError(f"The CPD of node {name!r} and the graph give it different parents.")
    nodes = [_from_cpd(cpds[name], cpds) for name in model.nodes]
    return Network(dict(zip(_distinct_names(model.nodes), nodes, strict=True)))


def _from_cpd(cpd: Any, cpds: dict[Any, Any]) -> Node:
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.factors.discrete import TabularCPD

    name, *parents = cpd.variables
    names = [str(parent) for parent in parents]
    if isinstance(cpd, LinearGaussianCPD):
        return Gaussian(cpd.beta[0], cpd.std, names, cpd.beta[1:])
    if not isinstance(cpd, TabularCPD):
        raise UserError(f"Node {name!r} has a {type(cpd).__name__}, which is not converted.")
    table = np.moveaxis(np.asarray(cpd.values), 0, -1)
    for axis, parent in enumerate(parents):
        # Each CPD has its own order of its parents' states.
        here, declared = list(cpd.state_names[parent]), cpds[parent].state_names[parent]
        if set(here) != set(declared):
            raise UserError(f"The CPDs of {name!r} and {parent!r} differ in the latter's states.")
        table = table.take([here.index(state) for state in declared], axis)
    return Discrete(cpd.state_names[name], table, names)


def to_pyagrum(network: Network) -> Any:
    """A BayesNet, or the CLG of `pyagrum.clg` if all nodes are continuous."""
    if network.kind == "mixed":
        raise UserError("pyAgrum has no networks of both categorical and continuous nodes.")
    if network.kind == "gaussian":
        return _to_clg(network)
    import pyagrum

    model = pyagrum.BayesNet()
    for name, states in network.states.items():
        model.add(pyagrum.LabelizedVariable(name, name, list(states or ())))
    for name, node in network.nodes.items():
        assert isinstance(node, Discrete)
        for parent in reversed(node.parents):  # the first one added varies fastest
            model.addArc(parent, name)
        model.cpt(name).fillWith(node.probabilities.ravel().tolist())
    return model


def _to_clg(network: Network) -> Any:
    from pyagrum import clg

    model = clg.CLG()
    nodes = {name: node for name, node in network.nodes.items() if isinstance(node, Gaussian)}
    for name, node in nodes.items():
        model.add(clg.GaussianVariable(name, float(node.intercept), float(node.sd)))
    for name, node in nodes.items():
        for parent, weight in zip(node.parents, node.weights.tolist(), strict=True):
            if not weight:
                raise UserError(f"pyAgrum has no arcs of weight 0, such as {parent} --> {name}.")
            model.addArc(parent, name, weight)
    return model


def from_pyagrum(model: Any) -> Network:
    """A BayesNet, whose labels become the states, or a CLG."""
    nodes: dict[str, Node] = {}
    if _is_a(model, "pyagrum", "CLG"):
        for variable in model.variables():
            parents = sorted(model.parent_names(name := variable.name()), key=model.idFromName)
            weights = [model.coefArc(parent, name) for parent in parents]
            nodes[name] = Gaussian(variable.mu(), variable.sigma(), parents, weights)
    elif _is_a(model, "pyagrum", "BayesNet"):
        for number in sorted(model.nodes()):
            table = model.cpt(number)
            *parents, name = reversed(table.names)  # as the axes of its array
            nodes[name] = Discrete(model.variable(number).labels(), table.toarray(), parents)
    else:
        raise UserError(f"A {type(model).__name__} is not a BayesNet or a CLG of pyAgrum.")
    return Network(nodes)


def from_library(model: object) -> Network:
    """A model of pgmpy or pyAgrum. Neither library is imported to find out which."""
    if _is_a(model, "pgmpy"):
        return from_pgmpy(model)
    if _is_a(model, "pyagrum"):
        return from_pyagrum(model)
    raise UserError(
        "A network is a bnbench.Network, a model of pgmpy or pyAgrum or, to be read, a file or a "
        f"standard network's name. This is a {type(model).__name__}. "
        "bnbench.fit(data, graph) makes a network from a graph."
    )


def _is_a(model: object, library: str, name: str | None = None) -> bool:
    return any(
        base.__module__.partition(".")[0] == library and name in (None, base.__name__)
        for base in type(model).__mro__
    )


def _distinct_names(nodes: Any) -> list[str]:
    names = [str(node) for node in nodes]
    if len(set(names)) < len(names):
        raise UserError("Two nodes have the same name when they are written as text.")
    return names
