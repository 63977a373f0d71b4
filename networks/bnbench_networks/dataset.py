"""A table, in the one memory layout that the kernels are compiled for."""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from bnbench_networks.errors import UserError, listing, unknown

if TYPE_CHECKING:
    import pandas as pd

DataKind = Literal["discrete", "gaussian", "mixed"]
DATA_KINDS: tuple[DataKind, ...] = ("discrete", "gaussian", "mixed")

MISSING = -1
MAX_STATES = 1_000
MAX_WHOLE_STATES = 10  # with more different whole numbers, a column is read as continuous
MAX_COLUMNS = 20_000
MAX_ROWS = 100_000_000
_GLANCE = 32


@dataclass(frozen=True, eq=False)
class Dataset:
    """Named columns, each categorical or continuous.

    `states[i]` holds the labels of column i, or None if it is continuous. `codes` has one row per
    categorical column (-1 is missing) and `values` one per continuous column (NaN is missing),
    both in column order. `ordered` names the categorical columns whose states are in rank order.
    `interventions` marks, for each manipulated column, the rows where it was set from outside.
    """

    names: tuple[str, ...]
    states: tuple[tuple[str, ...] | None, ...]
    codes: NDArray[np.int16]
    values: NDArray[np.float64]
    ordered: frozenset[str] = frozenset()
    interventions: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, dtype in (("codes", np.int16), ("values", np.float64)):
            cells = getattr(self, name)
            if not (type(cells) is np.ndarray and cells.dtype == dtype and cells.flags.carray):
                object.__setattr__(self, name, np.require(cells, dtype, ["C", "W", "A"]))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Dataset:
        """Take the dtypes as they are: numbers are continuous, and all else is categorical."""
        import pandas as pd

        names = tuple(str(name) for name in frame.columns)
        check_shape(names, len(frame))
        states: list[tuple[str, ...] | None] = []
        codes, values, ordered = [], [], set()
        for name, (_, column) in zip(names, frame.items(), strict=True):
            if column.dtype.kind in "iuf":
                values.append(column.to_numpy(np.float64, na_value=np.nan))
                states.append(None)
                if np.isinf(values[-1]).any():
                    row = int(np.isinf(values[-1]).argmax()) + 1
                    raise UserError(f"Column {name!r} is infinite in row {row}.")
                continue
            categorical = pd.Categorical(column)
            if len(categorical.categories) > MAX_STATES:
                raise UserError(
                    f"Column {name!r} has {len(categorical.categories):,} different labels, and "
                    f"the limit is {MAX_STATES:,}. Drop it, or group its labels."
                )
            codes.append(categorical.codes)
            states.append(tuple(str(label) for label in categorical.categories))
            if categorical.ordered:
                ordered.add(name)
        return cls(
            names,
            tuple(states),
            np.array(codes, np.int16).reshape(len(codes), len(frame)),
            np.array(values, np.float64).reshape(len(values), len(frame)),
            frozenset(ordered),
        )

    @classmethod
    def empty(cls) -> Dataset:
        return cls((), (), np.empty((0, 0), np.int16), np.empty((0, 0)))

    def to_frame(self) -> pd.DataFrame:
        """A fresh DataFrame, in which categorical columns have the category dtype.

        `attrs["continuous"]` names any columns that would otherwise not be read back as continuous.
        """
        import pandas as pd

        frame = pd.DataFrame(
            {
                name: self.column(i).copy()
                if states is None
                else pd.Categorical.from_codes(self.column(i), states, name in self.ordered)
                for i, (name, states) in enumerate(zip(self.names, self.states, strict=True))
            }
        )
        if doubtful := self._like_codes():
            frame.attrs["continuous"] = doubtful
        return frame

    def _like_codes(self) -> tuple[str, ...]:
        """The continuous columns whose whole numbers could pass for states or for identifiers."""
        start, found = self.values[:, :_GLANCE], []
        for slot in np.flatnonzero(~(np.floor(start) < start).any(axis=1)):
            levels = np.unique(self.values[slot])
            levels = levels[~np.isnan(levels)]
            if not (levels % 1).any() and not MAX_WHOLE_STATES < len(levels) < self.rows:
                found.append(self.names[np.flatnonzero(self.is_continuous)[slot]])
        return tuple(found)

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @property
    def kind(self) -> DataKind:
        if not len(self.values):
            return "discrete"
        return "mixed" if len(self.codes) else "gaussian"

    @cached_property
    def cardinalities(self) -> NDArray[np.int64]:
        """The number of states of each column; 0 for a continuous one."""
        return np.array([len(states or ()) for states in self.states], np.int64)

    @cached_property
    def code_states(self) -> NDArray[np.int64]:
        """The number of states of each row of `codes`."""
        return np.array([len(states) for states in self.states if states is not None], np.int64)

    @cached_property
    def is_continuous(self) -> NDArray[np.bool_]:
        return np.array([states is None for states in self.states], bool)

    @cached_property
    def slots(self) -> NDArray[np.int64]:
        """Where each column lies in `codes` or in `values`."""
        if self.kind != "mixed":
            return np.arange(len(self.names))
        continuous = self.is_continuous
        return np.where(continuous, continuous.cumsum(), (~continuous).cumsum()) - 1

    def column(self, i: int) -> np.ndarray:
        return (self.values if self.states[i] is None else self.codes)[self.slots[i]]

    def index(self, name: str) -> int:
        if name not in self._positions:
            raise unknown("column", name, self.names)
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    def missing(self, i: int) -> NDArray[np.bool_]:
        """The rows where column i has no value."""
        return np.isnan(self.column(i)) if self.states[i] is None else self.column(i) == MISSING

    @cached_property
    def missing_cells(self) -> int:
        """A complete table is known by its least code and value, which are quicker to find."""
        blank = np.count_nonzero(self.codes == MISSING) if _least(self.codes) < 0 else 0
        holed = math.isnan(_least(self.values))
        return int(blank + (np.count_nonzero(np.isnan(self.values)) if holed else 0))

    @cached_property
    def constants(self) -> tuple[str, ...]:
        """The columns that show at most one value. Most show two in their first rows."""
        codes, values = _unvaried(self.codes, _codes_vary), _unvaried(self.values, _values_vary)
        if not codes and not values:
            return ()
        columns = zip(self.names, self.states, self.slots.tolist(), strict=True)
        return tuple(name for name, own, at in columns if at in (values if own is None else codes))

    @cached_property
    def hidden(self) -> frozenset[str]:
        """The columns that show no value."""
        return frozenset(name for i, name in enumerate(self.names) if self.missing(i).all())

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a name, a label or a cell does."""
        manipulated = sorted(self.interventions)
        header = [self.names, self.states, sorted(self.ordered), manipulated]
        digest = hashlib.sha256(json.dumps(header).encode())
        for array in (self.codes, self.values, *(self.interventions[n] for n in manipulated)):
            digest.update(np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()[:16]

    def as_floats(self) -> NDArray[np.float64]:
        """[row, column]: states' numbers and values alike, with NaN for a missing cell."""
        cells = np.empty((self.rows, len(self.names)))
        discrete = ~self.is_continuous
        cells[:, discrete] = np.where(self.codes == MISSING, np.nan, self.codes).T
        cells[:, ~discrete] = self.values.T
        return cells

    def take(self, rows: np.ndarray) -> Dataset:
        """These rows, by position. Declared states are kept, whether or not they occur."""
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            values=self.values.take(rows, axis=1),
            interventions={name: marks[rows] for name, marks in self.interventions.items()},
        )

    def standardised(self) -> Dataset:
        """Each continuous column with mean 0 and, unless it is constant, variance 1."""
        centred = self.values - np.nanmean(self.values, axis=1, keepdims=True)
        spread = np.nanstd(centred, axis=1, keepdims=True)
        return replace(self, values=centred / np.where(spread > 0, spread, 1))

    def select(self, names: Iterable[str]) -> Dataset:
        """These columns, in this order."""
        chosen = [self.index(name) for name in names]
        kept = {self.names[i] for i in chosen}
        return Dataset(
            tuple(self.names[i] for i in chosen),
            tuple(self.states[i] for i in chosen),
            self.codes[[self.slots[i] for i in chosen if self.states[i] is not None]],
            self.values[[self.slots[i] for i in chosen if self.states[i] is None]],
            self.ordered & kept,
            {name: marks for name, marks in self.interventions.items() if name in kept},
        )


def _least(cells: np.ndarray) -> float:
    return float(np.minimum.reduce(cells, None)) if cells.size else 0.0


def _unvaried(cells: np.ndarray, vary: Callable[[np.ndarray], np.ndarray]) -> set[int]:
    """The columns that never show two values, by their rows in `cells`."""
    suspects = (~vary(cells[:, :_GLANCE])).nonzero()[0].tolist() if len(cells) else []
    for rows in (_GLANCE**2, None):
        if suspects:
            suspects = list(compress(suspects, ~vary(cells[suspects, :rows])))
    return set(suspects)


def _codes_vary(codes: np.ndarray) -> np.ndarray:
    least = np.minimum.reduce(codes.view(np.uint16), 1, initial=MAX_STATES)  # missing is greatest
    return np.asarray(np.maximum.reduce(codes, 1, initial=MISSING) > least)


def _values_vary(values: np.ndarray) -> np.ndarray:
    least = np.fmin.reduce(values, 1, initial=np.nan)
    return np.asarray(np.fmax.reduce(values, 1, initial=np.nan) > least)


def check_shape(names: Sequence[str], rows: int) -> None:
    """Refuse a table that is empty, too large, or repeats a column name."""
    if not names or not rows:
        raise UserError("The table has no rows of data.")
    if len(names) > MAX_COLUMNS or rows > MAX_ROWS:
        raise UserError(
            f"The table has {rows:,} rows and {len(names):,} columns. "
            f"The limits are {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns."
        )
    if len(set(names)) < len(names):
        repeated = [repr(name) for name, count in Counter(names).items() if count > 1]
        raise UserError(f"More than one column is named {listing(repeated)}. Rename them.")
