"""A DAG's families over a table's columns, checked for size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from bnbench_algorithms.interface.adapter import UnsupportedError
from bnbench_algorithms.kernels.counting.family_moments import cell_size
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import UserError
from bnbench_networks.graph import Graph
from bnbench_networks.network import MAX_TABLE_ENTRIES, check_table_size

_MAX_ENTRIES = 2 * MAX_TABLE_ENTRIES  # of all families together
_MAX_SLOPES = 512  # of a softmax node


class FamilyColumns(NamedTuple):
    """A node and its parents, as columns of a table."""

    name: str
    states: tuple[str, ...] | None
    parents: list[str]
    discrete: list[int]  # the columns of the discrete parents, and last the node's if it is so
    continuous: list[int]  # likewise
    shape: list[int]  # the numbers of states of `discrete`

    @property
    def is_softmax(self) -> bool:
        return bool(self.continuous) and self.states is not None


def named_parents(graph: Graph, data: Dataset) -> dict[str, list[str]]:
    """Each column's parents, in a DAG whose nodes are the table's columns."""
    if graph.kind != "dag":
        raise UserError(f"Parameters need a DAG, and this graph is a {graph.kind}.")
    parents = graph.parents()
    if graph.nodes == data.names:
        return parents
    for name in graph.nodes:
        data.index(name)
    for extra in (name for name in data.names if name not in parents):
        raise UserError(f"The graph has no node for the column {extra!r}.")
    return {name: parents[name] for name in data.names}


def parents_in(graph: Graph, data: Dataset) -> list[list[int]]:
    """The same, by the columns' numbers."""
    return [list(map(data.index, own)) for own in named_parents(graph, data).values()]


def families_of(data: Dataset, parents: Sequence[Sequence[int]]) -> list[FamilyColumns]:
    """Refuses a graph whose statistics would not fit in memory."""
    names, states, cards = data.names, data.states, data.cardinalities.tolist()
    families, sizes = [], []
    for node, own in enumerate(parents):
        discrete: list[int] = []
        continuous: list[int] = []
        shape = []
        for i in (*own, node):
            if states[i] is None:
                continuous.append(i)
            else:
                discrete.append(i)
                shape.append(cards[i])
        held = [*shape, cell_size(len(continuous))] if continuous else shape
        if continuous and states[node] is not None:
            if (slopes := len(continuous) * (cards[node] - 1)) > _MAX_SLOPES:
                raise UnsupportedError(
                    f"Node {names[node]!r} would have {slopes:,} slopes, and the limit is "
                    f"{_MAX_SLOPES}: give it fewer continuous parents."
                )
            held = [*shape[:-1], cards[node] ** 2 * (len(continuous) + 1)]
        sizes.append(held)
        families.append(
            FamilyColumns(
                names[node], states[node], [names[i] for i in own], discrete, continuous, shape
            )
        )
    _check_sizes(names, sizes)
    return families


def _check_sizes(names: Sequence[str], shapes: Sequence[Sequence[int]]) -> None:
    entries = list(map(math.prod, shapes))
    largest = entries.index(max(entries))
    try:
        check_table_size(names[largest], shapes[largest])
    except UserError as error:
        raise UnsupportedError(str(error)) from None
    if sum(entries) > _MAX_ENTRIES:
        raise UnsupportedError(
            f"The tables would hold {sum(entries):,} numbers, and the limit is {_MAX_ENTRIES:,}. "
            f"The largest is that of {names[largest]!r}: give it fewer parents."
        )
