"""A copy of records that is fit to share: small, and without folders or users' rows."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from bnbench.records import store
from bnbench.records.command_times import read_command_times, write_command_times
from bnbench.records.record import Record, TableFacts
from bnbench.records.results import results_of
from bnbench.reporting.conformance import compared
from bnbench.tasks import TASKS
from bnbench_networks import catalogue
from bnbench_networks.errors import UserError

# Up to an installed or a bnbench package, or else up to the file's own name.
_FOLDERS = re.compile(
    r"(?<![\w./:])/(?:[^\n\":]*/(?:site-packages/|(?=bnbench(?:_algorithms|_networks)?/))"
    r"|[^\n\":/]+/[^\n\":]*/)"
)


def without_users_rows(records: Sequence[Record]) -> list[Record]:
    """The records, less whatever they say of single rows of a user's table.

    So too of the guide's tables: no figure needs those rows, and they would be most of the file.
    """
    references = {id(c.run.answer): [c.reference.answer] for c in compared(results_of(records))}

    def shareable(record: Record) -> Record:
        strip, answer = TASKS[record["task"]].without_rows, record.get("answer")
        if not strip or not answer or (_is_public(record["dataset"]) and "probe" not in record):
            return record
        return record | {"answer": strip(answer, references.get(id(answer), []))}

    return list(map(shareable, records))


def _is_public(table: TableFacts) -> bool:
    """Whether it is built in, or simulated. One that an old record does not describe is not."""
    source = table.get("parameters", {})
    return table["built_in"] or "network" in source or source.get("data") in catalogue.DATASETS


def pack_records(folders: Sequence[Path], records: Sequence[Record], target: Path) -> None:
    timed = list(filter(None, map(read_command_times, folders)))
    if len({store.cell_of(record) for record in records}) < len(records) or timed[1:]:
        raise UserError(
            "These sweeps repeat a run on another machine, or commands. Pack each alone."
        )
    store.write_packed(target, (cast(Record, _portable(record)) for record in records))
    for times in timed:
        write_command_times(target, times | {"commands": list(map(_portable, times["commands"]))})


def _portable(record: Mapping[str, Any]) -> dict[str, Any]:
    texts = {key: _FOLDERS.sub("", record[key]) for key in ("reason", "traceback") if key in record}
    return {key: value for key, value in {**record, **texts}.items() if key != "machine_label"}
