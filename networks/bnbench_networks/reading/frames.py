"""DataFrames and Parquet files, whose columns may come with a type."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from bnbench_networks.dataset import MAX_STATES, Dataset, check_shape
from bnbench_networks.errors import UserError
from bnbench_networks.reading import verbatim
from bnbench_networks.reading.cells import to_text
from bnbench_networks.reading.columns import Column, too_many_labels
from bnbench_networks.reading.limits import check_expansion, check_size
from bnbench_networks.reading.numerals import Numerals
from bnbench_networks.reading.options import ReadOptions
from bnbench_networks.reading.spellings import Spellings
from bnbench_networks.reading.table import Table
from bnbench_networks.reading.unpacking import float_block, labels_of, series_of
from bnbench_networks.reading.variables import Variable

_GLANCE = 32


def read_parquet(path: Path, options: ReadOptions) -> tuple[Dataset, list[str]]:
    """The table, and notes on how it was read."""
    import pyarrow.parquet

    try:
        with path.open("rb") as binary, pyarrow.parquet.ParquetFile(binary) as file:
            check_shape(file.schema_arrow.names, file.metadata.num_rows)
            check_size(file.metadata.num_rows, len(file.schema_arrow))
            cells = file.metadata.num_rows * len(file.schema_arrow)
            check_expansion(path, 2 * cells, "pass it as a DataFrame, or save it as CSV")
            frame = file.read().to_pandas(integer_object_nulls=bool(options.nodes))  # as typed
    except UserError:
        raise
    # Damage to the part that pandas wrote shows as any of the built-in errors.
    except (pyarrow.ArrowException, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} can't be read as Parquet: {error}") from None
    data, notes = read_frame(frame, options)
    return data, ["Parquet", *notes]


def read_frame(
    frame: pd.DataFrame, options: ReadOptions, markers: Mapping[str, Sequence[str]] | None = None
) -> tuple[Dataset, list[str]]:
    """`markers` says, by column, what stood in a file where the frame has its missing cells."""
    height, width = frame.shape
    if not height or not width:
        raise UserError("The table has no rows of data.")
    check_size(height, width)
    rows: Sequence[int] = range(1, height + 1)
    if options.skip_row:
        options.check_skipped(rows)
        kept = np.setdiff1d(rows, options.skip_row)
        frame, rows = frame.iloc[kept - 1], kept.tolist()
    verbatim.keep_frame(frame)
    header = labels_of(frame.columns)
    # `Dataset.to_frame` names the continuous columns that could be taken for something else.
    named = set(frame.attrs.get("continuous", ())) - options.declared
    if meant := named and named.intersection(frame.select_dtypes("floating").columns):
        options = replace(options, continuous=[*options.continuous, *meant])
    table = Table(header, rows, options, Numerals(options.decimal))
    declared = options.declared
    # Nothing was said of these, so numbers with fractions are continuous and need no collector.
    sure = set() if options.missing is not None else set(table.names.values()) - declared
    if not _add_block(frame, table, sure):
        for at, series in enumerate(series_of(frame)):
            if at in table.names:
                _add_column(series, at, table, table.names[at] in declared, table.names[at] in sure)
    if markers:
        for at in (at for at in table.names if header[at] in markers):
            (found := _markers_of(table, at)).discard("")
            found.update(markers[header[at]])
    data, notes = table.finish()
    if len(table.finished) == len(table.names) and not table.markers_found:
        vars(data)["missing_cells"] = 0  # which spares a second look at every cell
    return data, notes


def _add_block(frame: pd.DataFrame, table: Table, sure: set[str]) -> bool:
    """Whether all columns are plain floats, which are taken without a slow Series for each."""
    if len(table.names) < frame.shape[1] or table.options.special:
        return False
    if (block := float_block(frame)) is None:
        return False
    start = block.values[:, :_GLANCE]
    fractional = (np.floor(start) < start).any(axis=1).tolist()
    plain = [fractional[at] and name in sure for at, name in table.names.items()]
    others = {at: cast(Column, table.collector(at)) for at in table.names if not plain[at]}
    if any(column.declared_categorical for column in others.values()):
        return False
    for at, values in enumerate(block.values):
        if plain[at]:
            table.finished[at] = Variable(values)
        else:
            others[at].add_values(values)
    for at in block.holed:
        _markers_of(table, at).add("")
    return True


def _add_column(series: pd.Series, at: int, table: Table, is_declared: bool, is_sure: bool) -> None:
    """Cells are taken as they are if that can be done, and otherwise go the way of text."""
    dtype, column = series.dtype, table.collector(at) if is_declared else None
    if column is None or isinstance(column, Column):
        if isinstance(dtype, pd.CategoricalDtype):
            overruled = column and (column.declared_continuous or column.order)
            if not overruled and _add_categories(series.array, dtype, at, table):
                return
        elif dtype.kind in "iuf" and not (column and column.declared_categorical):
            cells = series.values if isinstance(dtype, np.dtype) else series.array
            if _add_numbers(np.asarray(cells, np.float64), at, table, is_sure):
                return
    _add_texts(series, table.collector(at), table.options.decimal)


def _add_numbers(values: np.ndarray, at: int, table: Table, is_sure: bool) -> bool:
    # Empty and infinite columns go the way of text, which explains what is wrong.
    holed = np.count_nonzero(np.isfinite(values)) < len(values)
    if holed and (np.isinf(values).any() or np.isnan(values).all()):
        return False
    if is_sure and len(values) and values.item(0) % 1 > 0:
        table.finished[at] = Variable(values)
    else:
        cast(Column, table.collector(at)).add_values(values)
    if holed:
        _markers_of(table, at).add("")
    return True


def _add_categories(
    cells: pd.Categorical, dtype: pd.CategoricalDtype, at: int, table: Table
) -> bool:
    labels, codes = labels_of(dtype.categories), cells.codes
    states = tuple(labels)
    # A declared state gives way to the user's markers, but not to the default ones.
    if table.options.missing is not None:
        markers = table.options.markers
        states = tuple(label for label in labels if label not in markers)
    if len(states) > MAX_STATES:
        raise too_many_labels(table.names[at])
    if not states or len(set(states)) < len(states):
        return False
    # -1 has this byte, which is far quicker to look for than the least code.
    found = {""} if b"\xff" in codes.tobytes() and codes.min() < 0 else set()
    if len(states) < len(labels):
        found.update(set(labels) - set(states))
        codes = np.append(pd.Index(states).get_indexer(labels), -1)[codes]
    table.finished[at] = Variable(codes, states, bool(dtype.ordered), None, True)
    if found:
        table.markers_found[at] = found
    return True


def _markers_of(table: Table, at: int) -> set[str]:
    """Those that were found in a column. A column that is no variable keeps none."""
    if at in table.finished:
        return table.markers_found.setdefault(at, set())
    column = table.collector(at)
    return column.markers_found if isinstance(column, Column) else set()


def _add_texts(series: pd.Series, column: Spellings, decimal: str | None) -> None:
    try:
        codes, uniques = series.array.factorize()
    except (TypeError, NotImplementedError):
        name = column.name
        raise UserError(f"Column {name!r} holds lists or records. Use --drop {name!r}.") from None
    # A missing cell has the code -1, and so takes the last text.
    blank = [""] * bool(codes.min(initial=0) < 0)
    column.add_coded([*(to_text(value, decimal) for value in uniques.tolist()), *blank], codes)
