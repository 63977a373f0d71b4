"""Rows that describe a table and are no observations: totals, and Benchpress's counts of states."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from bnbench_networks.errors import UserError, listing
from bnbench_networks.reading.variables import Variable

_TOTAL = r"(.*\W)?(sub)?total(s|e|es)?(\W.*)?|sum|summe|somme|suma|gesamt\w*|totaal|合计|合計|итого"
_STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    _TOTAL: np.sum,
    "means?|averages?|avg|mittelwert|moyenne": np.mean,
    "median": np.median,
    r"sd|std|st\.? ?dev|standard deviation": lambda values: np.std(values, ddof=1),
}
_NAME = re.compile("(?:" + "|".join(_STATISTICS) + ")[:.]?", re.IGNORECASE)
_ROUNDING = 0.005
_LEAST_ROWS = 4
_ROWS_TO_BE_SURE = 20


class SummaryRow(UserError):
    """A row that surely is no observation. The table is read again without it."""

    def __init__(self, row: int, holds: str) -> None:
        super().__init__(f"Row {row} holds {holds}. Delete it, or use --skip-row {row}.")
        self.row, self.holds = row, holds


def names_a_summary(label: str) -> bool:
    return _NAME.fullmatch(label) is not None


def check_rows(
    variables: Mapping[str, Variable], row_numbers: Sequence[int], kept: Sequence[int]
) -> None:
    """Raises SummaryRow for a row that surely is one, and UserError for a row that may be."""
    for at, holds, sure in _suspects(list(variables.values()), row_numbers):
        row = row_numbers[at]
        if row in kept:
            continue
        if sure:
            raise SummaryRow(row, holds)
        raise UserError(
            f"Row {row} seems to hold {holds}. Use --skip-row {row} to leave it out, "
            f"or --keep-row {row} if it is an observation."
        )


def _suspects(
    columns: list[Variable], row_numbers: Sequence[int]
) -> Iterator[tuple[int, str, bool]]:
    rows = len(row_numbers)
    if rows < 3:
        return
    if rows >= _LEAST_ROWS and _starts_with_state_counts(columns):
        yield 0, "the numbers of states", rows >= _ROWS_TO_BE_SURE
    numeric = [column for column in columns if column.is_numeric]
    for label, places in _labelled(columns):
        at = int(places[0])
        name = next(n for n in _STATISTICS if re.fullmatch(f"(?:{n})[:.]?", label, re.IGNORECASE))
        # A chance agreement is likely with a mean, so all columns must bear that out.
        agree = list(_agreements(numeric, at, _STATISTICS[name], _ROUNDING))
        fits = any(agree) if name == _TOTAL else bool(agree) and all(agree)
        if len(places) > 1:
            if name == _TOTAL and fits and all(agree):
                others = listing([str(row_numbers[place]) for place in places[1:]])
                yield at, f"subtotals, as do the rows {others}", False
        elif fits and name == _TOTAL:
            yield at, "totals", all(agree) or at == rows - 1
        elif (fits and at >= rows - len(_STATISTICS)) or (name == _TOTAL and at == rows - 1):
            yield at, f"a summary, named {label!r}", False
    if rows > _LEAST_ROWS:
        for at in (rows - 1, 0):
            agreements = _agreements(numeric, at, np.sum, 1e-7)
            if next(agreements, False) and all(agreements):
                yield at, "totals", False


def _labelled(columns: list[Variable]) -> Iterator[tuple[str, np.ndarray]]:
    """Each label such as Total that occurs, and its rows."""
    for column in columns:
        if column.states and column.levels is None and not column.is_declared:
            for code, label in enumerate(column.states):
                if names_a_summary(label) and len(places := np.flatnonzero(column.cells == code)):
                    yield label, places


def _agreements(
    columns: list[Variable], at: int, statistic: Callable[[np.ndarray], float], tolerance: float
) -> Iterator[bool]:
    """Whether each cell of a row sums up the cells above it or, in the first row, below it."""
    for column in columns:
        values = column.numbers()
        others = values[:at] if at else values[1:]
        if math.isnan(cell := values.item(at)):
            continue
        if statistic is np.sum and _is_far_from_sum(others, cell, tolerance):
            yield False
            continue
        others = others[~blank] if (blank := np.isnan(others)).any() else others
        if np.count_nonzero(others != 0) > 1:
            with np.errstate(all="ignore"):
                close = abs(statistic(others) - cell) <= tolerance * abs(cell)
            yield bool(close and (statistic is not np.sum or cell not in others))


def _is_far_from_sum(others: np.ndarray, cell: float, tolerance: float) -> bool:
    """In one pass, for the usual column: it has no hole, and starts with no zero."""
    if len(others) < 2 or not (others.item(0) and others.item(1)):
        return False
    return abs(float(np.einsum("i->", others)) - cell) > 2 * tolerance * abs(cell)


def _starts_with_state_counts(columns: list[Variable]) -> bool:
    """Under a count of k, the states are 0 to k - 1. A continuous column has the count 0."""
    counted = exact = 0
    for column in columns:
        if not column.is_numeric:
            return False
        values = column.numbers()
        first, rest = values[0], values[1:]
        if first == 0 and column.states is None:
            continue
        if not (first >= 2 and first % 1 == 0) or (rest >= first).any():
            return False
        levels = np.unique(rest[~np.isnan(rest)])
        if not 0 < len(levels) < len(rest) or levels[0] < 0 or (levels % 1).any():
            return False
        counted += 1
        exact += levels[-1] == first - 1
    return len(columns) > 1 and 2 * exact > counted
