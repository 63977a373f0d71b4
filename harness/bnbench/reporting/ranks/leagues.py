"""Leagues: methods that all ran on the same tables, and their ranks."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

import pandas as pd

from bnbench.metrics.metric import Metric
from bnbench.records.results import Result
from bnbench.reporting.ranks import statistics
from bnbench.reporting.ranks.coverage import divisions, taken
from bnbench.reporting.ranks.entries import APART, Entry, Trial, entries_of, usual
from bnbench.tasks import TASKS
from bnbench_networks.errors import listing


@dataclass
class League:
    task: str
    metric: Metric
    scope: str
    runs: dict[str, dict[Trial, Result]]  # by method; each has the same trials
    left_out: dict[str, list[str]]  # by reason
    kind: str = ""  # of data; none if it spans several
    narrow: bool = False  # it is for methods that decline some datasets of their kind

    def __post_init__(self) -> None:
        self.left_out = {reason: names for reason, names in self.left_out.items() if names}

    @cached_property
    def trials(self) -> list[Trial]:
        return sorted(next(iter(self.runs.values())))

    @property
    def networks(self) -> int:
        return len({trial.network for trial in self.trials})

    @property
    def datasets(self) -> list[str]:
        return sorted({trial.dataset for trial in self.trials})

    @property
    def title(self) -> str:
        return f"{self.metric.label} on {self.scope}"

    @property
    def extent(self) -> str:
        datasets, seeds = self.datasets, len({trial.seed for trial in self.trials})
        text = f"{len(datasets)} datasets" if datasets[1:] else datasets[0]
        if self.networks != len(datasets):
            text += f" from {self.networks} network{'s' * (self.networks > 1)}"
        return text + (f", {seeds} seeds" if seeds > 1 else "")

    @property
    def libraries(self) -> set[str]:
        return set(map(self.library, self.runs))

    def library(self, method: str) -> str:
        return str(self.runs[method][self.trials[0]].library)

    def failed(self, method: str) -> list[Result]:
        return [run for run in self.runs[method].values() if not run.ok]

    def values(self, key: str) -> pd.DataFrame:
        """By trial and method; NaN where the run failed."""
        columns = {
            method: [runs[t][key] if runs[t].ok else None for t in self.trials]
            for method, runs in self.runs.items()
        }
        index = pd.MultiIndex.from_tuples(self.trials, names=Trial._fields)
        return pd.DataFrame(columns, index, dtype=float)

    @cached_property
    def _places(self) -> pd.DataFrame:
        return statistics.places(self.values(self.metric.key), self.metric)

    @cached_property
    def by_network(self) -> pd.DataFrame:
        return self._places.groupby(["network", "dataset"]).mean().groupby("network").mean()

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        """Empty, unless every dataset has the same seeds."""
        means = self._places.groupby(["seed", "network"]).mean().groupby("seed").mean()
        return means if len(means) * len(self.datasets) == len(self.trials) else means[:0]

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """The best first."""
        return self.by_network.mean().round(statistics.DECIMALS).sort_values(kind="stable")

    @property
    def summary_name(self) -> str:
        name = self.metric.label
        return f"total {name}" if self.metric.additive else f"mean {name}"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`quality` and `seconds` over the datasets, for the methods that finished every run."""
        quality, time = (
            self.values(key).dropna(axis=1).groupby("dataset").mean()
            for key in (self.metric.key, "cpu_seconds")
        )
        overall = quality.sum() if self.metric.additive else quality.mean()
        return pd.DataFrame({"quality": overall, "seconds": time.sum()}).dropna()


def all_leagues(results: list[Result]) -> list[League]:
    """Those that are drawn."""
    drawn = (pair for pair in ranked_metrics() if pair[1].plotted)
    return [
        league
        for task, metric in drawn
        for league in leagues(results, task, metric)
        if not league.narrow
    ]


def ranked_metrics() -> list[tuple[str, Metric]]:
    """With their tasks. Those that are drawn come first."""
    pairs = ((task.name, m) for task in TASKS.values() for m in task.metrics if m.ranked)
    return sorted(pairs, key=lambda pair: not pair[1].plotted)


def leagues(results: list[Result], task: str, metric: Metric) -> list[League]:
    """One for each kind of data, and one over the complete kinds. The most datasets come first.

    After them come the leagues of the methods that decline some datasets of a kind.
    """
    return list(_leagues_once(tuple(results), task, metric))


@lru_cache(maxsize=16)  # tables, findings and figures share them, and their ranks
def _leagues_once(results: tuple[Result, ...], task: str, metric: Metric) -> list[League]:
    kinds = defaultdict(list)
    for entry in entries_of(results, task):
        kinds[entry.kind].append(entry)
    found = [overall] if (overall := _overall(kinds, metric)) else []
    for kind, own in kinds.items():
        if main := _leagues(own, metric, kind):
            found += main
            # A library that ran only on the small datasets still meets the others there.
            widest = _leagues(own, metric, f"{kind}, most methods", most_methods=True)
            if widest and widest[0].libraries.difference(*(x.libraries for x in main)):
                found.append(widest[0])
    return sorted(
        found,
        key=lambda x: (x.narrow, -len(x.datasets), x.scope.startswith(APART), -len(x.runs)),
    )


def _leagues(
    entries: list[Entry], metric: Metric, scope: str, most_methods: bool = False
) -> list[League]:
    """One for each set of datasets that some method takes, the largest first."""
    measured = {e.trial.dataset for e in entries if e.run[metric.key] is not None}
    runs: dict[str, dict[Trial, Result]] = {e.name: {} for e in entries}
    for entry in (e for e in entries if e.trial.dataset in measured and e.ran):
        runs[entry.name][entry.trial] = entry.run
    absent = {e.name for e in entries if not e.ran}
    left_out: dict[str, list[str]] = defaultdict(list)
    for name, own in list(runs.items()):
        if not own and name in absent:
            reason = "Not installed"
        elif own and all(run.status == "unsupported" for run in own.values()):
            reason = "Not made for this data"
        elif any(run.ok and run[metric.key] is None for run in own.values()):
            reason = f"No {metric.label} is defined for the answer of"
        else:
            continue
        left_out[reason].append(name)
        del runs[name]

    shared = _largest_common([frozenset(own) for own in runs.values()], most_methods)
    ranked = {n: {t: own[t] for t in shared} for n, own in runs.items() if shared <= own.keys()}
    left_out["Not run on all of these datasets"] = [name for name in runs if name not in ranked]
    unshared = {e.trial for e in entries if e.trial.dataset in measured} - shared
    left_out["Datasets left out, for some seeds or all, as not every method ran there"] = sorted(
        {trial.dataset for trial in unshared}
    )
    found: list[League] = []
    for members in divisions(ranked):
        if len(members) < 2 or not any(r.ok for own in members.values() for r in own.values()):
            continue
        size = len(next(iter(members.values())))
        owners = [name for name in members if len(taken(ranked[name])) == size]
        own_scope = scope if size == len(shared) else f"{scope} taken by {listing(owners, 2)}"
        decline = {"Decline some of these datasets": [n for n in ranked if n not in members]}
        notes = decline if found else left_out | decline
        task, kind = entries[0].run.task, entries[0].kind
        found.append(League(task, metric, own_scope, members, notes, kind, narrow=bool(found)))
    return found


def _largest_common(coverages: list[frozenset[Trial]], most_methods: bool) -> frozenset[Trial]:
    """Of the methods' sets of trials, the one that two or more share, with most runs or methods."""

    def kept(trials: frozenset[Trial]) -> int:
        methods = sum(trials <= other for other in coverages)
        return methods * (1 if most_methods else len(trials)) if methods > 1 else 0

    best = max(dict.fromkeys(coverages), key=lambda t: (kept(t), len(t)), default=frozenset())
    return best if kept(best) else frozenset()


def _overall(kinds: dict[str, list[Entry]], metric: Metric) -> League | None:
    """Only methods that take every kind of complete data, so none is last for want of one."""
    complete = [kind for kind in kinds if not kind.startswith(APART)]
    parts = [part for kind in complete for part in _leagues(usual(kinds[kind]), metric, kind)[:1]]
    names = sorted({name for part in parts for name in part.runs})
    runs = {
        name: {trial: run for part in parts for trial, run in part.runs[name].items()}
        for name in names
        if all(name in part.runs for part in parts)
    }
    if len(parts) < 2 or len(runs) < 2:
        return None
    left_out = {"Ranked only on some kinds of data": [name for name in names if name not in runs]}
    for part in parts:
        for reason, listed in part.left_out.items():
            others = {name for name in listed if name not in names}
            left_out[reason] = sorted(others.union(left_out.get(reason, ())))
    scope = " and ".join(sorted(part.kind.removesuffix(" data") for part in parts))
    scope = scope.replace(" and ", ", ", len(parts) - 2)
    return League(parts[0].task, metric, f"{scope} data", runs, left_out)
