"""From pandas' columns to a table's cells, with no DataFrame in between."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from bnbench_networks.dataset import MAX_STATES, MAX_WHOLE_STATES, Dataset
from bnbench_networks.errors import UserError
from bnbench_networks.reading.cells import spell
from bnbench_networks.reading.unpacking import float_block, labels_of, series_of

Coded = tuple[np.ndarray, list[str] | None]  # codes and their states, or numbers and None


class Column:
    """A Series, or floats of which none is infinite."""

    def __init__(self, cells: pd.Series | np.ndarray) -> None:
        self._cells, self._dtype = cells, cells.dtype
        if isinstance(cells, pd.Series) and isinstance(self._dtype, np.dtypes.ObjectDType):
            self._cells = cells.infer_objects()
            self._dtype = self._cells.dtype
        self.is_numeric = self._dtype.kind in "iuf"
        self._labelled: tuple[np.ndarray, list[str]] | None = None

    def labelled(self) -> tuple[np.ndarray, list[str]]:
        """Codes, and their labels, among which are the states that the dtype declares."""
        if self._labelled is None:
            cells: Any = self._cells
            if isinstance(self._dtype, pd.CategoricalDtype):
                cells = cells.array
            elif isinstance(self._dtype, np.dtypes.ObjectDType):
                cells = pd.Categorical(cells.map(label_of, "ignore"))
            else:
                cells = pd.Categorical(cells)
            self._labelled = cells.codes, labels_of(cells.dtype.categories, label_of)
        return self._labelled

    def numbers(self, name: str) -> np.ndarray:
        if isinstance(cells := self._cells, np.ndarray):
            return cells
        try:
            is_plain = self._dtype == np.float64
            numbers = cells.values if is_plain else cells.to_numpy(np.float64, na_value=np.nan)
        except ValueError as error:
            raise UserError(f"Column {name!r} is continuous: {error}.") from None
        if (infinite := np.isinf(numbers)).any():
            raise UserError(f"Column {name!r} is infinite in row {infinite.argmax() + 1}.")
        return np.asarray(numbers)

    def has_few_whole_numbers(self) -> bool:
        if not self.is_numeric:
            return False
        if isinstance(self._cells, np.ndarray) and self._cells.item(0) % 1 > 0:
            return False
        values = pd.Series(self._cells, copy=False).dropna().unique()
        return len(values) <= MAX_WHOLE_STATES and all(float(x).is_integer() for x in values)


Columns = Mapping[str, Column]


def columns_of(frame: pd.DataFrame) -> list[Column]:
    block = float_block(frame)
    return list(map(Column, series_of(frame) if block is None else block.values))


def classes_of(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's. Sorting text is slow, so repeats are set aside first."""
    if isinstance(y, pd.Series) and y.dtype.kind in "Obiu":
        rows, seen = y.array.factorize(use_na_sentinel=False)
        labels = np.asarray(seen)
        are_whole = labels.dtype.kind in "biu"  # scikit-learn turns some such Series into floats
        # Its slow checks have nothing against a few texts or whole numbers.
        are_plain = are_whole or all(isinstance(label, str) for label in labels)
        if are_plain and 0 < 2 * len(labels) <= len(rows):
            order = labels.argsort()
            return labels[order], order.argsort()[rows]
        labels = labels if are_whole else column_or_1d(pd.Series(seen, dtype=y.dtype))
    else:
        labels = column_or_1d(y, warn=True)
        rows = np.arange(len(labels))
    if (missing := pd.isna(labels)).any():
        raise UserError(f"The class is missing (NaN) in row {missing[rows].argmax() + 1}.")
    # scikit-learn warns if there are over half as many classes as rows.
    check_classification_targets(labels.repeat(2) if 2 * len(labels) <= len(rows) else labels[rows])
    classes, codes = np.unique(labels, return_inverse=True)
    return classes, codes[rows]


def label_of(value: Any) -> str:
    """2 and 2.0 are one state, since one missing cell turns a column of integers into floats."""
    is_float = not isinstance(value, str | Integral) and isinstance(value, Real)
    return spell(float(value)) if is_float else str(value)


def table_of(columns: Mapping[str, Coded]) -> Dataset:
    codes, values, rows = list[np.ndarray](), list[np.ndarray](), 0
    for name, (cells, states) in columns.items():
        (values if states is None else codes).append(cells)
        rows = len(cells)
        if states and len(states) > MAX_STATES:
            raise UserError(
                f"Column {name!r} has {len(states):,} different labels, and "
                f"the limit is {MAX_STATES:,}. Drop it, or group its labels."
            )
        if states and len(set(states)) < len(states):
            raise UserError(f"Column {name!r} has two categories that are spelled alike.")
    return Dataset(
        tuple(columns),
        tuple(None if states is None else tuple(states) for _, states in columns.values()),
        np.array(codes, np.int16).reshape(len(codes), rows),
        np.array(values, np.float64).reshape(len(values), rows),
    )
