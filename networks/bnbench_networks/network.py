"""A Bayesian network with its parameters: discrete, Gaussian or mixed."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from bnbench_networks.dataset import DataKind, Dataset
from bnbench_networks.errors import UserError, unknown
from bnbench_networks.flat import FlatNetwork
from bnbench_networks.graph import Graph
from bnbench_networks.intervals import cuts_of, finite_number
from bnbench_networks.labels import state_for
from bnbench_networks.picture import Drawable, Picture
from bnbench_networks.ragged import joined, starts_of

MAX_TABLE_ENTRIES = 2**26
ROUNDING = 0.011  # as in 0.33, 0.33, 0.33


# A fit makes these two by the hundred, and a frozen dataclass's own `__init__` is slow.
@dataclass(frozen=True, eq=False, init=False)
class Discrete:
    """`probabilities` has an axis for each parent, in order, and a last one for the node.

    By hand, it may be a mapping from the parents' states to rows.
    """

    states: Sequence[str]
    probabilities: Any
    parents: Sequence[str] = ()

    def __init__(self, states: Sequence[str], probabilities: Any, parents: Sequence[str] = ()):
        own = self.__dict__
        own["states"], own["probabilities"], own["parents"] = states, probabilities, parents


@dataclass(frozen=True, eq=False, init=False)
class Gaussian:
    """Normal about `intercept` plus `weights` times the continuous parents, in their order.

    Each field has an axis for each discrete parent, and `weights` has a last one for the
    continuous parents. By hand, each may be a mapping from the discrete parents' states.
    """

    intercept: Any
    sd: Any
    parents: Sequence[str] = ()
    weights: Any = ()

    def __init__(self, intercept: Any, sd: Any, parents: Sequence[str] = (), weights: Any = ()):
        own = self.__dict__
        own["intercept"], own["sd"] = intercept, sd
        own["parents"], own["weights"] = parents, weights


@dataclass(frozen=True, eq=False)
class Softmax:
    """A categorical node with continuous parents. A state's probability is proportional to the
    exponential of its intercept plus its `weights` times those parents.

    `intercepts` has an axis for each discrete parent, and a last one for the node; by hand, it may
    be a mapping from those parents' states to rows. `weights` has a row for each continuous parent,
    in their order, and a column for each state.
    """

    states: Sequence[str]
    intercepts: Any
    parents: Sequence[str]
    weights: Any


Node = Discrete | Gaussian | Softmax


class InvalidNodeError(UserError):
    """A fault in one node, whose name lets a reader of files point to its line."""

    def __init__(self, message: str, node: str = "") -> None:
        super().__init__(message)
        self.node = node


class Network(Drawable):
    """Nodes by name. They are checked, and their parameters become arrays of the full shape."""

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.names = tuple(nodes)
        self.states = {
            name: None if isinstance(node, Gaussian) else tuple(map(str, node.states))
            for name, node in nodes.items()
        }
        arcs = ((parent, name) for name, node in nodes.items() for parent in node.parents)
        self.cuts = cuts_of(self.states.items())
        self.graph = Graph(self.names, arcs, "dag").with_cuts(self.cuts)
        self.nodes: dict[str, Node] = {}
        for name, node in nodes.items():
            try:
                self.nodes[name] = self._checked(name, node)
            except UserError as error:
                raise InvalidNodeError(str(error), name) from None

    @staticmethod
    def of_checked(nodes: dict[str, Node], dag: Graph) -> Network:
        """For nodes that already are as `Network(nodes)` would leave them, and their plain DAG."""
        network = Network.__new__(Network)
        network.names, network.nodes = tuple(nodes), nodes
        network.states = {name: getattr(node, "states", None) for name, node in nodes.items()}
        network.cuts = cuts_of(network.states.items())
        network.graph = dag.with_cuts(network.cuts)
        return network

    @property
    def kind(self) -> DataKind:
        continuous = list(self.states.values()).count(None)
        return (
            "discrete"
            if not continuous
            else "gaussian"
            if continuous == len(self.names)
            else "mixed"
        )

    @cached_property
    def softmax_nodes(self) -> dict[str, Softmax]:
        return {name: node for name, node in self.nodes.items() if isinstance(node, Softmax)}

    def index(self, name: str) -> int:
        if not isinstance(name, str):
            raise UserError(f"Nodes are named by text, so write {str(name)!r} for {name!r}.")
        if name not in self._positions:
            raise unknown("node", name, self.names)
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    def intervened(self, settings: Mapping[str, Any]) -> Network:
        """The network in which these nodes are cut from their parents, and set from outside.

        A setting is a value or a distribution: probabilities, by state or in order, or a mapping
        with a `mean` and an `sd`.
        """
        if not isinstance(settings, Mapping):
            raise UserError('`do` maps nodes to values or distributions, as in {"smoke": "no"}.')
        return Network(self.nodes | {name: self._set(name, to) for name, to in settings.items()})

    def _set(self, name: str, setting: Any) -> Node:
        states = self.states[self.names[self.index(name)]]
        if not isinstance(setting, Iterable) or isinstance(setting, str):
            code = self.code(name, setting)
            return Discrete(states, np.eye(len(states))[int(code)]) if states else Gaussian(code, 0)
        shares = dict(setting.items()) if hasattr(setting, "items") else None
        if states is None:
            if shares is None or shares.keys() != {"mean", "sd"}:
                raise UserError(f'Set {name} to a number, or to {{"mean": ..., "sd": ...}}.')
            return Gaussian(shares["mean"], shares["sd"])
        if shares is None:
            return Discrete(states, setting)
        by_code = {self.code(name, state): share for state, share in shares.items()}
        if len(by_code) < len(shares):
            raise UserError(f"The distribution of {name} gives a state twice.")
        return Discrete(states, [by_code.get(code, 0) for code in range(len(states))])

    def code(self, name: str, value: Any) -> float:
        """A state's number, or a continuous node's value. A cut node also takes a raw value."""
        states = self.states[self.names[self.index(name)]]
        if name in self.cuts and (raw := finite_number(value)) is not None:
            return bisect_left(self.cuts[name], raw)
        if states is not None:
            return states.index(state_for(name, states, value))
        if (number := finite_number(value)) is not None:
            return number
        raise UserError(f"{name} is continuous, and {value!r} is not a finite number.")

    def picture(self) -> Picture:
        return self.graph.picture()

    def align(self, data: Dataset) -> Dataset:
        """The table in this network's nodes and states. A node that it lacks is all missing."""
        codes: list[np.ndarray] = []
        values: list[np.ndarray] = []
        for name, states in self.states.items():
            if name not in data.names:
                (codes if states else values).append(np.full(data.rows, -1 if states else np.nan))
                continue
            column, labels = data.column(data.index(name)), data.states[data.index(name)]
            if labels is None and name in self.cuts:
                column = np.where(np.isnan(column), -1, np.searchsorted(self.cuts[name], column))
            elif labels is None and states is not None:
                raise UserError(f"{name} is discrete in the network. Read it with --categorical.")
            if labels is not None:
                occurring = np.bincount(column + 1, minlength=len(labels) + 1)[1:] > 0
                known = [
                    self.code(name, x) if seen else 0
                    for x, seen in zip(labels, occurring, strict=True)
                ]
                column = np.array([*known, -1 if states else np.nan])[column]
            (codes if states else values).append(column)
        return Dataset(
            self.names,
            tuple(self.states.values()),
            np.array(codes, np.int16).reshape(-1, data.rows),
            np.array(values, np.float64).reshape(-1, data.rows),
            interventions={
                name: rows for name, rows in data.interventions.items() if name in self.states
            },
        )

    def _checked(self, name: str, node: Node) -> Node:
        parents = tuple(node.parents)
        if len(set(parents)) < len(parents):
            raise UserError(f"Node {name!r} lists a parent twice.")
        axes = [states for parent in parents if (states := self.states[parent]) is not None]
        if isinstance(node, Gaussian):
            check_table_size(name, [*map(len, axes), len(parents) - len(axes) + 2])
            sd = _array(name, "sd", node.sd, axes)
            if (sd < 0).any():
                raise UserError(f"Node {name!r} has a negative sd.")
            weights = _array(name, "weights", node.weights, axes, len(parents) - len(axes))
            return Gaussian(_array(name, "intercept", node.intercept, axes), sd, parents, weights)

        states = self.states[name] or ()
        if not states or len(set(states)) < len(states):
            raise UserError(f"Node {name!r} needs one or more states, each named once.")
        continuous = len(parents) - len(axes)
        if isinstance(node, Softmax):
            if not continuous:
                raise UserError(f"Node {name!r} has no continuous parent, so make it Discrete.")
            check_table_size(name, [*map(len, axes), (continuous + 1) * len(states)])
            intercepts = _array(name, "intercepts", node.intercepts, axes, len(states))
            weights = _array(name, "weights", node.weights, [], continuous, len(states))
            return Softmax(states, intercepts, parents, weights)
        if continuous:
            raise UserError(f"Node {name!r} has a continuous parent, so make it a Softmax.")
        check_table_size(name, [*map(len, axes), len(states)])
        table = _array(name, "probabilities", node.probabilities, axes, len(states))
        sums = table.sum(axis=-1, keepdims=True)
        if (table < 0).any():
            raise UserError(f"Node {name!r} has a negative probability.")
        if (abs(sums - 1) > ROUNDING).any():
            worst = np.unravel_index(abs(sums - 1).argmax(), sums.shape)
            where = "".join(f", {p}={a[i]}" for p, a, i in zip(parents, axes, worst, strict=False))
            raise UserError(
                f"The probabilities of node {name!r}{where} sum to {sums[worst]:.6g}, not 1."
            )
        # Rows that are right to the last digits stay as they are, so that saving loses nothing.
        table = table / np.where(abs(sums - 1) > 1e-13, sums, 1)
        return replace(node, states=states, probabilities=table, parents=parents)

    @cached_property
    def flat(self) -> FlatNetwork:
        cards, position = [len(self.states[name] or ()) for name in self.names], self._positions
        parents = [[position[p] for p in node.parents] for node in self.nodes.values()]
        children: list[list[int]] = [[] for _ in self.names]
        tables, strides = [], []
        for i, node in enumerate(self.nodes.values()):
            if isinstance(node, Discrete):
                table = node.probabilities
            elif isinstance(node, Softmax):
                shape = (*node.intercepts.shape[:-1], node.weights.size)
                weights = np.broadcast_to(node.weights.ravel(), shape)
                table = np.concatenate([node.intercepts, weights], -1)
            else:
                table = np.concatenate(
                    [node.intercept[..., None], node.sd[..., None], node.weights], -1
                )
            tables.append(table.ravel())
            stride = table.size
            for parent in parents[i]:
                stride //= max(cards[parent], 1)
                strides.append(stride if cards[parent] else 0)
                children[parent].append(i)

        return FlatNetwork(
            np.array(cards, np.int64),
            np.array([position[name] for name in self.graph.topological_order()], np.int64),
            starts_of(map(len, parents)),
            joined(parents),
            np.array(strides, np.int64),
            starts_of(map(len, children)),
            joined(children),
            starts_of(map(len, tables)),
            np.concatenate([np.empty(0), *tables]),
        )


def check_table_size(name: str, shape: Sequence[int]) -> None:
    entries = math.prod(map(int, shape))
    if entries > MAX_TABLE_ENTRIES:
        raise UserError(
            f"Node {name!r} has {len(shape) - 1} discrete parents, so its table would hold "
            f"{entries:,} numbers. The limit is {MAX_TABLE_ENTRIES:,}: give it fewer parents."
        )


def _array(
    name: str, field: str, given: Any, axes: list[tuple[str, ...]], *last: int
) -> np.ndarray:
    shape = (*map(len, axes), *last)
    if isinstance(given, Mapping):
        rows = {tuple(map(str, k if isinstance(k, tuple) else [k])): v for k, v in given.items()}
        for key in sorted(rows.keys() ^ set(product(*axes))):
            fault = "an unknown row" if key in rows else "no row"
            raise UserError(f"Node {name!r} has {fault} for ({', '.join(key)}) in its {field}.")
        given = [rows[key] for key in product(*axes)]
    try:
        array = np.array(given, np.float64, order="C")
        if array.shape == (math.prod(map(len, axes)), *last):  # rows, the last parent fastest
            array = array.reshape(shape)
        elif array.shape != shape and (field == "probabilities" or array.shape != last):
            raise ValueError
    except (ValueError, TypeError, OverflowError):
        raise UserError(f"The {field} of node {name!r} must be numbers of shape {shape}.") from None
    if not np.isfinite(array).all():
        raise UserError(f"The {field} of node {name!r} must be finite.")
    return array if array.shape == shape else np.broadcast_to(array, shape).copy()
