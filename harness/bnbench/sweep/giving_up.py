"""Skipping the runs that are all but sure to pass a limit, for an experiment that asks for it."""

import json
from collections import defaultdict
from collections.abc import Iterator

from bnbench.records.record import Ending, Record
from bnbench.sweep.experiment import Experiment
from bnbench.sweep.run import Run


class GivingUp:
    """With `give_up`, a method that passed a limit on a table is not run on a later one of its
    series that is at least as large. In the guide, a scenario's tables are a series. With
    `give_up_criteria`, it is not run on the same table with another criterion.
    """

    def __init__(self, settings: Experiment) -> None:
        self._settings = settings
        self._failures: dict[str, list[Record]] = defaultdict(list)

    def note(self, run: Run, record: Record) -> None:
        if record["status"] in ("timeout", "out-of-memory") and not record.get("skipped"):
            for group in self._groups(run):
                self._failures[group].append(record)

    def outcome(self, run: Run) -> Ending | None:
        table = run.record["dataset"]
        for failure in (own for group in self._groups(run) for own in self._failures[group]):
            failed = failure["dataset"]
            if table["rows"] >= failed["rows"] and table["columns"] >= failed["columns"]:
                place = f"{failed['name']}, seed {failure['seed']}"
                if failure["criterion"] != run.record["criterion"]:
                    place += f", with {failure['criterion']}"
                reason = f"It was not run, having passed the limit on {place}."
                return {"status": failure["status"], "reason": reason, "skipped": True}
        return None

    def _groups(self, run: Run) -> Iterator[str]:
        """Those of runs that share their fate."""
        record = run.record
        method = [record.get(key) for key in ("method", "settings", "time_limit")]
        if self._settings.give_up:
            series = record.get("probe") or run.source.entry.series
            yield json.dumps([method, series, record["criterion"]], sort_keys=True)
        if self._settings.give_up_criteria:
            problem = record["dataset"]["name"], record["seed"], record["options"]
            yield json.dumps([method, *problem], sort_keys=True)
