"""Regret: the SHD of the advised structure learner, over that of the best one in hindsight."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bnbench.guide.choosing import Guide
from bnbench.guide.evidence import Evidence, assignments
from bnbench.guide.gathering import network_of, probes, settings_of
from bnbench.guide.scenarios import FAR, FEW
from bnbench.records.record import NOT_STARTED
from bnbench.records.results import Result, grouped
from bnbench.reporting.formats import Cell, Linked, Panel, Table, Valued, figure
from bnbench.reporting.guide_words import SECTION
from bnbench.reporting.phrases import machine_note
from bnbench.reporting.ranks.statistics import FEWEST_NETWORKS, Estimate, ratio_of_totals
from bnbench.sweep.probing import ProbedTable
from bnbench.wording import counted
from bnbench_networks.errors import listing

TARGET = 1.1
_LEGEND = (
    "Regret is the total SHD of the structure learners that bnbench advise recommends, over the "
    f"total SHD of the best ones in hindsight. The target is at most {TARGET}. The best for each "
    "table is picked afresh on every table, so it profits from luck, and no method need come near "
    "it. The best for the case is the one method with the least total over the case's tables. In "
    f"brackets is a 95% jackknife interval over the networks, if there are {FEWEST_NETWORKS} or "
    "more. A run that failed counts as the empty graph."
)
_UNSEEN = (
    "The records say whether a table is far from normal, but not whether a few of its columns are. "
    "On such a table bnbench advise keeps to the default, while this follows the guide's ranking."
)
_COLUMNS = [
    *("case", "dataset", "seed", "tables", "networks", "advised", "advised_shd"),
    *("best_for_table", "best_for_table_shd", "best_for_case", "best_for_case_shd"),
    *(f"regret_by_{by}{end}" for by in ("table", "case") for end in ("", "_low", "_high")),
]

Call = tuple[str, ...]


class _Trial(NamedTuple):
    """One table, with a run of each method."""

    case: str
    network: frozenset  # its true edges, whatever the table's name
    runs: dict[Call, Result]
    advised: Result
    empty: int  # the SHD of the empty graph

    def shd(self, call: Call) -> int:
        run = self.runs.get(call)
        return self.empty if run is None or run["shd"] is None else run["shd"]

    @property
    def best(self) -> Call:
        return min(self.runs, key=lambda call: (self.shd(call), call != _call(self.advised)))


def regret_table(results: list[Result], evidence: Sequence[Evidence]) -> Iterator[Table]:
    seen, guide = {name for item in evidence for name in item.networks}, Guide(evidence)
    learned = [run for run in probes(results) if run.task == "structure" and run.truth]
    trials: list[_Trial] = []
    left_out: dict[str, list[str]] = defaultdict(list)
    for (dataset, _), runs in grouped(learned, "dataset", "seed").items():
        if network_of(runs[0]) in seen:
            left_out["the guide saw their networks"].append(dataset)
        elif isinstance(trial := _trial(runs, guide), str):
            left_out[f"the advised {trial} has no run"].append(dataset)
        else:
            trials.append(trial)
    notes = [
        f"Left out, because {why}: {counted(len(names), 'table')} ({listing(names, 3)})."
        for why, names in left_out.items()
    ]
    if learned:
        yield _table(trials, [*notes, _UNSEEN, machine_note(learned)])


def _call(run: Result) -> Call:
    return run.method, run.criterion or "", run.steps, *assignments(settings_of(run))


def _trial(runs: list[Result], guide: Guide) -> _Trial | str:
    """Or else the name of the advised method, if it was not run."""
    table = ProbedTable(**runs[0].record["probe"])
    by_call = {_call(run): run for run in sorted(runs, key=lambda r: r.entered == "matched")}
    declined = {call for call, run in by_call.items() if run.status in NOT_STARTED}
    advised = guide.choose("structure", table, lambda item: item.call not in declined).advised
    if not advised or advised.call not in by_call:
        return advised.label if advised else "method"
    condition = FAR if table.far_from_normal else FEW if table.few_rows else ""
    kind = "continuous" if table.kind == "gaussian" else table.kind
    case = ", ".join(filter(None, (kind, condition if table.complete else "incomplete")))
    edges = frozenset(map(tuple, (runs[0].truth or {})["edges"]))
    started = {call: run for call, run in by_call.items() if call not in declined}
    return _Trial(case, edges, started, by_call[advised.call], len(edges))


def _name(run: Result) -> str:
    return f"{run.library}/{run.label}"


def _table(trials: list[_Trial], notes: list[str]) -> Table:
    cases = {case: own for (case,), own in sorted(grouped(trials, "case").items())}
    singles = {case: _best_single(own) for case, own in cases.items()}

    def shds(trial: _Trial) -> list[int]:
        calls = _call(trial.advised), trial.best, _call(singles[trial.case])
        return list(map(trial.shd, calls))

    summary: list[list[Cell]] = []
    figures: list[Sequence[Any]] = [_COLUMNS]
    for case, own in ({"all": trials} | cases).items() if trials else ():
        networks = grouped(own, "network").values()
        totals = np.array([np.sum(list(map(shds, alike)), axis=0) for alike in networks])
        ratios = [ratio_of_totals(totals[:, [0, column]]) for column in (1, 2)]
        advised, by_table, by_case = totals.sum(axis=0).tolist()
        names = "" if case == "all" else ", ".join(sorted({_name(t.advised) for t in own}))
        single = "" if case == "all" else _name(singles[case])
        sizes, sums = (len(own), len(networks)), (advised, by_table, by_case)
        numbers = (figure(number, "{:,}") for number in (*sizes, *sums))
        summary.append([case, *map(_ratio, ratios), *numbers, names, single])
        bounds = (bound for ratio in ratios for bound in ratio or [None] * 3)
        figures.append(
            [case, "", "", *sizes, names, advised, "", by_table, single, by_case, *bounds]
        )
    each: list[list[Cell]] = []
    for trial in trials:
        run, best, (ours, least, single_shd) = trial.advised, trial.runs[trial.best], shds(trial)
        cells = ((Linked(_name(r), [r]), figure(n, "{}")) for r, n in ((run, ours), (best, least)))
        each.append([run.dataset, trial.case, *(cell for pair in cells for cell in pair)])
        compared = _name(run), ours, _name(best), least, _name(singles[trial.case]), single_shd
        figures.append([trial.case, run.dataset, run.seed, 1, 1, *compared, *[None] * 6])
    header = [
        *("Case", "Regret against the best for each table", "Regret against the best for the case"),
        *("Tables", "Networks", "Advised SHD", "SHD of the best for each table"),
        *("SHD of the best for the case", "Advised", "Best for the case"),
    ]
    panels = [
        Panel("By case", header, summary),
        Panel("By table", ["Table", "Case", "Advised", "SHD", "Best", "Its SHD"], each),
    ]
    findings = [_finding(row) for row in summary[:1]]
    title = "The regret of the advice"
    return Table("regret", title, _LEGEND, panels, notes, figures, SECTION, findings)


def _best_single(trials: list[_Trial]) -> Result:
    runs = {call: run for trial in trials for call, run in trial.runs.items()}
    return runs[min(runs, key=lambda call: sum(trial.shd(call) for trial in trials))]


def _ratio(ratio: Estimate | None) -> str:
    if ratio is None:
        return "undefined"
    interval = "" if ratio.low is None else f" ({ratio.low:.2f} to {ratio.high:.2f})"
    return Valued(f"{ratio.value:.2f}{interval}", ratio.value)


def _finding(overall: list[Cell]) -> str:
    _, by_table, by_case, tables, networks, *_ = overall
    return (
        f"On {tables} tables from {networks} networks that the guide never saw, the advised "
        f"learners' total SHD is {by_table} times that of the best method for each table, and "
        f"{by_case} times that of the best single method for each kind of case. The target is "
        f"{TARGET}."
    )
