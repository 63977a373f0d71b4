"""The first stage of parameter learning: a table's sufficient statistics, family by family."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.counting.family_counts import count_families, make_index
from bnbench_algorithms.kernels.counting.family_moments import cell_size, moments_of
from bnbench_algorithms.native.parameters.graph_families import FamilyColumns
from bnbench_algorithms.native.parameters.layout import Layout
from bnbench_networks.dataset import MISSING, Dataset

_NOTHING = np.empty(0)


class Statistics(NamedTuple):
    """Those of a `Layout`, end to end."""

    counts: np.ndarray  # each table is followed by a spare cell
    moments: np.ndarray


def observe(layout: Layout, data: Dataset) -> Statistics:
    """From the rows in which a family is complete and its node was not manipulated."""
    counts = _counts(layout, data) if layout.tables.numbers else _NOTHING
    return Statistics(counts, _moments(layout, data) if layout.regressions.numbers else _NOTHING)


def _counts(layout: Layout, data: Dataset) -> np.ndarray:
    own, codes, cards = layout.tables.columns, data.codes, data.code_states
    members = own.discrete
    if data.interventions:
        names = [layout.names[i] for i in layout.tables.numbers]
        codes, members = _unmanipulated(data, codes, MISSING, names, own.first_discrete, members)
        copied = [data.index(name) for name in names if name in data.interventions]
        cards = np.r_[cards, data.cardinalities[copied]]
    counts = np.zeros(own.first_cell[-1], np.int64)
    count_families(make_index(codes, cards), own.first_discrete, members, own.first_cell, counts)
    return counts.astype(np.float64)


def _moments(layout: Layout, data: Dataset) -> np.ndarray:
    numbers, own, _, most_cells, widest = layout.regressions
    values = data.values
    if data.interventions:
        names, first = [layout.names[i] for i in numbers], own.first_continuous
        values, members = _unmanipulated(data, values, np.nan, names, first, own.continuous)
        own = own._replace(continuous=members)
    complete = not data.missing_cells and not data.interventions
    return moments_of(data.codes, data.code_states, values, own, complete, most_cells, widest)


def packed(families: Sequence[FamilyColumns], statistics: Sequence[np.ndarray]) -> Statistics:
    counts, moments = [_NOTHING], [_NOTHING]
    for family, own in zip(families, statistics, strict=True):
        if family.continuous:
            moments.append(own.ravel())
        else:
            counts += [own.ravel(), np.zeros(1)]
    return Statistics(np.concatenate(counts), np.concatenate(moments))


def observed_statistics(data: Dataset, families: Sequence[FamilyColumns]) -> list[np.ndarray]:
    """Each family's counts in the shape of its table, or its moments as [configuration, cell]."""
    layout = Layout.of(families, data)
    counts, moments = observe(layout, data)
    tables = iter(layout.each_table(counts))
    cells = iter(np.split(moments, layout.regressions.columns.first_cell[1:]))
    return [
        next(cells).reshape(-1, cell_size(len(f.continuous))) if f.continuous else next(tables)
        for f in families
    ]


def _unmanipulated(
    data: Dataset,
    columns: np.ndarray,
    missing: float,
    names: Sequence[str],
    first: np.ndarray,
    members: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A manipulated node's own family reads a copy with holes, while its children read the whole
    column. Returns `columns` with those copies appended, and `members` pointed at them.
    """
    copies, members = list[np.ndarray](), members.copy()
    for i, name in enumerate(names):
        if name in data.interventions:
            own = first[i + 1] - 1
            copies.append(np.where(data.interventions[name], missing, columns[members[own]]))
            members[own] = len(columns) + len(copies) - 1
    return np.vstack([columns, *copies]) if copies else columns, members
