"""Skipping the runs that are all but sure to pass a limit, for an experiment that asks for it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from bnbench.records.record import Ending, Record
from bnbench.sweep.experiment import Experiment
from bnbench.sweep.run import Run


class _Group(NamedTuple):
    """Runs that share their fate."""

    key: str
    widening: int  # how many times as wide as a failure's table a skipped one must be


class GivingUp:
    """With `give_up`, a method that passed a limit on a table is not run on a later one of its
    series that is at least as large. In the guide, a scenario's tables are a series, and so are
    those of a larger scenario that are twice as wide. With `give_up_criteria`, the method is not
    run on the same table with another criterion.
    """

    def __init__(self, settings: Experiment) -> None:
        self._settings = settings
        self._failures: dict[_Group, list[Record]] = defaultdict(list)

    def note(self, run: Run, record: Record) -> None:
        if record["status"] in ("timeout", "out-of-memory") and not record.get("skipped"):
            for group in self._groups(run):
                self._failures[group].append(record)

    def outcome(self, run: Run) -> Ending | None:
        table = run.record["dataset"]
        for group, failure in ((g, own) for g in self._groups(run) for own in self._failures[g]):
            failed = failure["dataset"]
            wide = table["columns"] >= group.widening * failed["columns"]
            if wide and table["rows"] >= failed["rows"]:
                place = f"{failed['name']}, seed {failure['seed']}"
                if failure["criterion"] != run.record["criterion"]:
                    place += f", with {failure['criterion']}"
                reason = f"It was not run, having passed the limit on {place}."
                return {"status": failure["status"], "reason": reason, "skipped": True}
        return None

    def _groups(self, run: Run) -> Iterator[_Group]:
        record = run.record
        method = [record.get(key) for key in ("method", "settings", "time_limit")]

        def group(*shared: Any, widening: int = 1) -> _Group:
            return _Group(json.dumps([method, *shared], sort_keys=True), widening)

        if self._settings.give_up and (probe := record.get("probe")):
            yield group(probe, record["criterion"])
            yield group({**probe, "size": None}, record["criterion"], widening=2)
        elif self._settings.give_up:
            yield group(run.source.entry.series, record["criterion"])
        if self._settings.give_up_criteria:
            yield group(record["dataset"]["name"], record["seed"], record["options"])
