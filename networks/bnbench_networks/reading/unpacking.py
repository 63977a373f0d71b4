"""Quick ways to a DataFrame's cells. On a small table, pandas' usual ones outlast the learning."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_FEW_COLUMNS = 16


class FloatBlock(NamedTuple):
    values: np.ndarray  # [column, row]; none is infinite
    holed: list[int]  # the columns that have NaN


def float_block(frame: pd.DataFrame) -> FloatBlock | None:
    """All cells with no Series for each column, if all are floats and no column is empty."""
    # Listing the dtypes is slow for categories, so the first column is asked first.
    if frame.shape[1] > _FEW_COLUMNS and not _is_float(next(frame.items())[1].dtype):
        return None
    if not all(map(_is_float, frame.dtypes.values)):
        return None
    values = frame.to_numpy().T
    if np.isfinite(np.einsum("ij->i", values)).all():
        return FloatBlock(values, [])
    blank = np.isnan(values)
    if np.isinf(values).any() or blank.all(axis=1).any():
        return None
    return FloatBlock(values, blank.any(axis=1).nonzero()[0].tolist())


def _is_float(dtype: Any) -> bool:
    return isinstance(dtype, np.dtypes.Float64DType) and dtype.isnative


def series_of(frame: pd.DataFrame) -> Iterator[pd.Series]:
    """The columns, perhaps renamed. pandas would look up each name, and copy `attrs` for each."""
    if frame.shape[1] > _FEW_COLUMNS or frame.attrs:
        frame = frame.copy(deep=False)
        frame.columns, frame.attrs = pd.RangeIndex(frame.shape[1]), {}
    return (series for _, series in frame.items())


def labels_of(index: pd.Index, spell: Callable[[Any], str] = str) -> list[str]:
    """`spell` must leave text as it is."""
    labels = index.array
    if isinstance(labels, pd.arrays.ArrowStringArray):
        texts: list[str] = labels.__arrow_array__().to_pylist()
        if None not in texts:
            return texts
    return list(map(spell, index.tolist()))
