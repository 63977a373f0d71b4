"""Read a user's table. Each format's library is imported only when it is needed."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from bnbench_networks.errors import UserError, listing
from bnbench_networks.reading.options import ReadOptions

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from bnbench_networks.dataset import Dataset

__all__ = ["ReadOptions", "TableSource", "read_table"]


class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableSource: TypeAlias = (
    "str | Path | pd.DataFrame | np.ndarray | Mapping[str, Any] | Sequence[Any] | _ArrowTable"
)

_DEFAULTS = ReadOptions()
_MOST_SUMMARY_ROWS = 4

log = logging.getLogger("bnbench")


def read_table(source: TableSource, options: ReadOptions = _DEFAULTS) -> Dataset:
    """Read a file, a DataFrame, an array, columns or records, and log how a file was read.

    Raises UserError, naming the option that settles it, for whatever is ambiguous.
    """
    if not isinstance(source, str | os.PathLike):
        from bnbench_networks.reading.frames import read_frame
        from bnbench_networks.reading.objects import as_frame

        data, notes, left_out = _observations(partial(read_frame, as_frame(source)), options)
        level = logging.WARNING if left_out else logging.INFO
        if (notes or left_out) and log.isEnabledFor(level):
            log.log(level, "Read the table: %s.", "; ".join([*_describe(data), *notes, *left_out]))
        return data
    path = Path(source)
    try:
        data, notes, left_out = _observations(partial(_read_file, path), options)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror or error}.") from None
    level = logging.WARNING if left_out else logging.INFO
    log.log(level, "Read %s: %s.", path.name, "; ".join([*_describe(data), *notes, *left_out]))
    return data


def _observations(
    read: Callable[[ReadOptions], tuple[Dataset, list[str]]], options: ReadOptions
) -> tuple[Dataset, list[str], list[str]]:
    """The table, the notes on it, and a note on each row that was found to be no observation."""
    from bnbench_networks.reading.summaries import SummaryRow

    left_out: list[str] = []
    while True:
        try:
            return *read(options), left_out
        except SummaryRow as found:
            if len(left_out) == _MOST_SUMMARY_ROWS:
                raise
            row = found.row
            left_out.append(f"row {row} left out, as it holds {found.holds} (see --keep-row)")
            options = replace(options, skip_row=[*options.skip_row, row])


def _read_file(path: Path, options: ReadOptions) -> tuple[Dataset, list[str]]:
    match path.suffix.lower():
        case ".parquet" | ".pq":
            from bnbench_networks.reading.frames import read_parquet

            return read_parquet(path, options)
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            from bnbench_networks.reading.workbooks import read_workbook

            return read_workbook(path, options)
        case ".sav" | ".zsav" | ".dta":
            from bnbench_networks.reading.labelled import read_labelled

            return read_labelled(path, options)
        case _ if path.name.lower().endswith((".arff", ".arff.gz")):
            from bnbench_networks.reading.weka import read_arff

            return read_arff(path, options)
        case _:
            from bnbench_networks.reading.delimited import read_delimited

            return read_delimited(path, options)


def _describe(data: Dataset) -> list[str]:
    columns = list(zip(data.names, data.states, strict=True))
    groups = {
        "categorical": [name for name, states in columns if states is not None],
        "continuous": [name for name, states in columns if states is None],
        "constant": list(data.constants),
        "manipulated": list(data.interventions),
    }
    parts = [f"{data.rows:,} row{'s' * (data.rows != 1)}"]
    for kind, names in groups.items():
        if names:
            parts.append(f"{len(names):,} {kind} ({listing([repr(name) for name in names], 4)})")
    if data.missing_cells:
        parts.append(f"missing cells: {data.missing_cells:,}")
    return parts
