"""Which runs are the same method, which are the same problem, and which are independent."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from bnbench.records.results import Result

USUAL_CRITERIA = "a method that ran with several criteria has its default, or else the first"

APART = ("incomplete", "interventional")  # few methods take these, so no overall rank has them
_NEVER_RAN = ("not-installed", "no-data")
_KINDS = {"gaussian": "Gaussian"}


class Trial(NamedTuple):
    network: int  # tables that share a true graph share this number
    dataset: str  # with the task's own settings, such as a classifier's target
    seed: int


class Entry(NamedTuple):
    variant: str  # the method, with its steps and settings
    name: str  # and with its criterion, where it ran under several
    trial: Trial
    kind: str  # of data
    run: Result

    @property
    def ran(self) -> bool:
        return self.run.status not in _NEVER_RAN


def entries_of(results: Iterable[Result], task: str) -> list[Entry]:
    return list(_entries_once(tuple(results), task))


@lru_cache(maxsize=8)  # a report's tables and figures ask dozens of times
def _entries_once(results: tuple[Result, ...], task: str) -> list[Entry]:
    networks: dict[object, int] = {}
    by_table: dict[tuple[str, int], int] = {}  # a random network may be new for each seed
    entries = []
    for run in (r for r in results if r.task == task and r.status != "no-data"):
        variant = f"{run.library}/{run.labelled(run.own_settings)}"
        dataset = run.question
        if (table := (dataset, run.seed)) not in by_table:
            by_table[table] = networks.setdefault(_origin(run), len(networks))
        special = "incomplete " if run.data.get("missing_cells") else ""
        special += "interventional " if run.data.get("interventional") else ""
        kind = f"{special}{_KINDS.get(run.data['kind'], run.data['kind'])} data"
        trial = Trial(by_table[table], dataset, run.seed)
        entries.append(Entry(variant, variant, trial, kind, run))
    counts = Counter((entry.variant, entry.trial) for entry in entries)
    several = {variant for (variant, _), count in counts.items() if count > 1}
    return [
        e._replace(name=f"{e.variant} · {e.run.criterion}") if e.variant in several else e
        for e in entries
    ]


def usual(entries: Iterable[Entry]) -> list[Entry]:
    """One criterion for each method and trial, chosen without a look at the answers."""

    def preference(entry: Entry) -> tuple[bool, str]:
        criterion, default = entry.run.criterion, entry.run.record.get("default_criterion")
        return criterion not in ([default] if default else ("bic", "mi", "cor")), criterion or ""

    chosen: dict[tuple[str, Trial], Entry] = {}
    for entry in sorted(entries, key=preference):
        chosen.setdefault((entry.variant, entry.trial), entry._replace(name=entry.variant))
    return sorted(chosen.values(), key=lambda entry: entry.name)


def _origin(run: Result) -> object:
    truth, given = run.data["truth"], run.data.get("parameters", {})
    if "graph" in given:  # a random one: hidden nodes change its truth, but make no new network
        return given["graph"], given["nodes"], given["degree"], given.get("network_seed", run.seed)
    return frozenset(map(tuple, truth["edges"])) if truth else run.dataset
