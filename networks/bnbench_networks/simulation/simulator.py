"""Random causal models with any noise, nonlinear effects, hidden causes and interventions.

A model starts from the graph and parameters that `random_network` gives for its seed. So two
models that differ only in their noise or mechanism can be compared as a pair.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np

from bnbench_networks.dataset import MAX_ROWS, DataKind, Dataset
from bnbench_networks.errors import UserError, unknown
from bnbench_networks.graph import Graph
from bnbench_networks.network import Discrete, Gaussian, Network, Node
from bnbench_networks.projection import project
from bnbench_networks.random_networks import generator, hidden_names, random_nodes
from bnbench_networks.simulation.equations import Additive, Curve, Line, Smooth, Softmax
from bnbench_networks.simulation.noise import NOISES

# The first of each is the default, and is what a `Network` can hold.
CHOICES = {
    "noise": tuple(NOISES),
    "mechanism": ("linear", "nonlinear"),
    "mixing": ("conditional-gaussian", "softmax"),
}
MAX_CELLS = 2**28
_PILOT_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Simulator:
    """A model from `random_simulator`: `sample` draws tables, and `truth` is the graph to find."""

    graph: Graph  # the DAG, with any hidden nodes
    equations: Mapping[str, Additive | Softmax]  # parents before children
    usual: Mapping[str, tuple[float, float]]  # each continuous node's mean and sd, roughly
    hidden: tuple[str, ...]
    network: Network | None  # the same model, if a `Network` can hold it

    @cached_property
    def truth(self) -> Graph:
        """The graph that a learner should find: the DAG, or its PAG if nodes are hidden."""
        truth = project(self.graph, self.hidden) if self.hidden else self.graph
        assert truth
        return truth

    def sample(
        self, rows: int, seed: int | np.random.Generator = 0, interventions: float = 0
    ) -> Dataset:
        """The observed columns. In a share `interventions` of the rows, one of them is cut from
        its parents and set at random: to any state, or by a normal with its usual mean and sd.
        """
        most = min(MAX_ROWS, MAX_CELLS // len(self.equations))
        if not isinstance(rows, Integral) or not 1 <= rows <= most:
            raise UserError(
                f"Bad rows {rows!r}: with {len(self.equations):,} nodes, it is a whole number from "
                f"1 to {most:,}."
            )
        if not 0 <= interventions <= 1:
            raise UserError("interventions is a share of the rows, from 0 to 1.")
        rng = generator(seed)
        names = [name for name in self.graph.nodes if name not in self.hidden]
        marks = _manipulated_rows(names, rows, round(interventions * rows), rng)
        columns: dict[str, np.ndarray] = {}
        for name, equation in self.equations.items():
            columns[name] = equation.draw(columns, rows, rng)
            if name in marks:
                columns[name][marks[name]] = self._settings(name, int(marks[name].sum()), rng)
        states = tuple(map(self._states, names))
        codes = [columns[name] for name in names if name not in self.usual]
        values = [columns[name] for name in names if name in self.usual]
        return Dataset(
            tuple(names),
            states,
            np.array(codes, np.int16).reshape(-1, rows),
            np.array(values, np.float64).reshape(-1, rows),
            interventions=marks,
        )

    def _states(self, name: str) -> tuple[str, ...] | None:
        node = self.equations[name].node
        return tuple(node.states) if isinstance(node, Discrete) else None

    def _settings(self, name: str, count: int, rng: np.random.Generator) -> np.ndarray:
        if states := self._states(name):
            return rng.integers(len(states), size=count)
        return rng.normal(*self.usual[name], count)


def _manipulated_rows(
    names: list[str], rows: int, count: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """`count` of the rows, shared evenly among the nodes."""
    targets = np.full(rows, -1)
    targets[rng.choice(rows, count, replace=False)] = np.resize(rng.permutation(len(names)), count)
    return {names[i]: targets == i for i in np.unique(targets[targets >= 0])}


def random_simulator(
    nodes: int,
    kind: DataKind = "discrete",
    degree: float = 2,
    max_parents: int | None = 4,
    seed: int = 0,
    *,
    states: int = 3,
    class_children: int = 0,
    graph: str = "erdos-renyi",
    noise: str = "gaussian",
    mechanism: str = "linear",
    mixing: str = "conditional-gaussian",
    hidden: int = 0,
) -> Simulator:
    """`hidden` further nodes are each a parent of two of the `nodes`, and are in no table.

    With `mixing="softmax"`, a random half of a mixed model is categorical, whatever its parents.
    """
    departs = _departs(kind, {"noise": noise, "mechanism": mechanism, "mixing": mixing})
    rng = generator(seed)
    drawn = random_nodes(
        *(nodes, kind, degree, max_parents, rng),
        states=states,
        class_children=class_children,
        graph=graph,
        hidden=hidden,
        interleaved=mixing == "softmax",
    )
    dag = Graph(drawn, ((parent, name) for name in drawn for parent in drawn[name].parents), "dag")
    equations: dict[str, Additive | Softmax] = {}
    pilot: dict[str, np.ndarray] = {}
    for name in dag.topological_order():
        node = drawn[name]
        inputs = {p: pilot[p] for p in node.parents if isinstance(equations[p], Additive)}
        equations[name] = _equation(node, inputs, noise, mechanism == "nonlinear", rng)
        pilot[name] = equations[name].draw(pilot, _PILOT_ROWS, rng)
    usual = {
        name: (float(values.mean()), float(values.std()))
        for name, values in pilot.items()
        if isinstance(equations[name], Additive)
    }
    return Simulator(
        dag, equations, usual, hidden_names(hidden), None if departs else Network(drawn)
    )


def _departs(kind: DataKind, chosen: Mapping[str, str]) -> bool:
    """Whether no `Network` can hold the model. A choice that would change nothing is refused."""
    changed = [key for key in CHOICES if chosen[key] != CHOICES[key][0]]
    for key in changed:
        if chosen[key] not in CHOICES[key]:
            raise unknown(key, chosen[key], CHOICES[key])
        kinds = ["mixed"] if key == "mixing" else ["gaussian", "mixed"]
        if kind not in kinds:
            raise UserError(f"The {key} {chosen[key]} needs `kind` to be {' or '.join(kinds)}.")
    return bool(changed)


def _equation(
    node: Node,
    inputs: Mapping[str, np.ndarray],
    noise: str,
    nonlinear: bool,
    rng: np.random.Generator,
) -> Additive | Softmax:
    """`inputs` has a sample of each continuous parent."""
    curves: dict[str, Curve]
    if nonlinear:
        curves = {parent: Smooth.draw(usual, rng) for parent, usual in inputs.items()}
    elif isinstance(node, Discrete):
        curves = {p: Line(1 / x.std(), -x.mean() / x.std()) for p, x in inputs.items()}
    else:
        curves = dict.fromkeys(inputs, Line())
    if isinstance(node, Discrete):
        # Evenly spaced, so that no parent is without effect by chance.
        spaced = np.tile(np.linspace(-1, 1, len(node.states)), (len(inputs), 1))
        strengths = rng.uniform(1, 2, (len(inputs), 1)) / math.sqrt(len(inputs) or 1)
        return Softmax(node, curves, rng.permuted(spaced, axis=1) * strengths)
    assert isinstance(node, Gaussian)
    if nonlinear:  # each parent then adds the variance that it would in a linear model
        node = replace(node, weights=node.weights * [usual.std() for usual in inputs.values()])
    return Additive(node, curves, noise)
