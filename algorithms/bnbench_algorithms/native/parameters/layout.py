"""Families as the kernels read them: the discrete ones' tables, and the others' regressions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnbench_algorithms.interface.adapter import UnsupportedError
from bnbench_algorithms.kernels.counting.family_moments import Regressors
from bnbench_algorithms.kernels.parameters.layout import CONTINUOUS, lay_out
from bnbench_algorithms.native.parameters.graph_families import FamilyColumns, families_of
from bnbench_networks.dataset import Dataset
from bnbench_networks.network import MAX_TABLE_ENTRIES

States = Sequence[tuple[str, ...] | None]


class Group(NamedTuple):
    """The families of one kind."""

    numbers: list[int]  # their places among all of a layout's families
    columns: Regressors  # a table has only discrete ones
    shapes: np.ndarray  # the numbers of states of `columns.discrete`
    most_cells: int
    widest: int

    def each_shape(self) -> list[list[int]]:
        shapes, first = self.shapes.tolist(), self.columns.first_discrete.tolist()
        return [shapes[start:end] for start, end in pairwise(first)]


_ZERO = np.zeros(1, np.int64)
_NO_FAMILIES = Group([], Regressors(*[_ZERO] * 6), _ZERO, 0, 0)


class Layout:
    """A softmax node is in neither group, as it has no sufficient statistics."""

    def __init__(
        self,
        parents: Mapping[str, Sequence[str]],
        states: States,
        members: Sequence[int],
        cards: Sequence[int],
    ) -> None:
        """`members` lists each family's columns with its node last, and `cards` is by column."""
        self.names, self.states = list(parents), states
        self.parents = list(map(tuple, parents.values()))
        sizes = [len(own) + 1 for own in self.parents]
        arrays = np.array(members, np.int64), np.array(sizes, np.int64), np.array(cards, np.int64)
        continuous = states.count(None)
        self.tables = _group(*arrays, False) if continuous < len(states) else _NO_FAMILIES
        self.regressions = _group(*arrays, True) if continuous else _NO_FAMILIES

    @classmethod
    def over(cls, data: Dataset, parents: Mapping[str, Sequence[str]]) -> Layout:
        """Refuses families whose statistics would not fit in memory."""
        column = dict(zip(data.names, range(len(data.names)), strict=True))
        layout = cls(
            parents,
            [data.states[column[name]] for name in parents],
            [column[member] for name, own in parents.items() for member in (*own, name)],
            [CONTINUOUS if states is None else len(states) for states in data.states],
        )
        entries = layout.tables.columns.first_cell[-1] + layout.regressions.columns.first_cell[-1]
        if entries > MAX_TABLE_ENTRIES or not layout.is_whole:
            families_of(data, [[column[p] for p in parents.get(name, ())] for name in data.names])
        return layout

    @classmethod
    def of(cls, families: Sequence[FamilyColumns], data: Dataset | None = None) -> Layout:
        """Without their table, it only serves to turn statistics into parameters."""
        for family in (family for family in families if family.is_softmax):
            raise UnsupportedError(
                f"Here the categorical node {family.name!r} cannot have a continuous parent."
            )
        parents = {family.name: family.parents for family in families}
        if data is not None:
            return cls.over(data, parents)
        cards = [card for f in families for card in (*f.shape, *[CONTINUOUS] * len(f.continuous))]
        return cls(parents, [family.states for family in families], range(len(cards)), cards)

    @property
    def is_whole(self) -> bool:
        """Whether it has no softmax node."""
        return len(self.tables.numbers) + len(self.regressions.numbers) == len(self.names)

    def grouped_names(self) -> list[str]:
        """Those of the tables, and then those of the regressions."""
        return [self.names[i] for i in self.tables.numbers + self.regressions.numbers]

    def each_table(self, cells: np.ndarray) -> list[np.ndarray]:
        ends = self.tables.columns.first_cell.tolist()
        return [
            cells[start : end - 1].reshape(shape)
            for start, end, shape in zip(ends, ends[1:], self.tables.each_shape(), strict=False)
        ]


def _group(members: np.ndarray, sizes: np.ndarray, cards: np.ndarray, regressions: bool) -> Group:
    starts, columns = np.zeros((5, len(sizes) + 1), np.int64), np.zeros((3, len(members)), np.int64)
    discrete, continuous, shapes = columns[0], columns[1], columns[2]

    def arrays(starts: np.ndarray) -> Regressors:
        return Regressors(starts[0], discrete, starts[1], continuous, starts[2], starts[3])

    slots, chosen, out = np.empty_like(cards), starts[4], arrays(starts)
    count, *most = lay_out(members, sizes, cards, regressions, slots, chosen, shapes, out)
    out = arrays(starts[:, : count + 1]) if count < len(sizes) else out
    return Group(chosen[:count].tolist(), out, shapes, *most)
