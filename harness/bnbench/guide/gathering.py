"""From the guide's runs to its evidence."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from bnbench.guide.evidence import (
    NOT_RUN,
    OF_STATUS,
    PARTLY,
    PASSED,
    SKIPPED,
    VERDICTS,
    Evidence,
    mean_of,
)
from bnbench.guide.scenarios import Scenario, published_guide, scenario_of
from bnbench.records.record import ENTERED, LIBRARY_DEFAULTS
from bnbench.records.results import Result, grouped
from bnbench.sweep.probing import ProbedTable
from bnbench.tasks import TASKS
from bnbench.tasks.outcome import Check
from bnbench_algorithms.interface import registry

Gathered = dict[Evidence, list[Result]]


class _Table(NamedTuple):
    """One of a scenario's datasets."""

    name: str
    network: str
    seeds: int
    confirmed: bool  # some method other than the reference passed on it


def probes(results: Iterable[Result]) -> list[Result]:
    """The guide's runs, less those from before a method changed what it declares."""
    runs = [run for run in results if "probe" in run.record and run.library != "baseline"]
    latest = {r.method: r.declared for r in sorted(runs, key=lambda r: r.record["finished"])}
    return [run for run in runs if run.declared == latest[run.method]]


def network_of(run: Result) -> str:
    """Its dataset's name, up to the number of rows."""
    named = re.match(rf"(.+)-{run.data.get('rows')}(?=-|$)", run.dataset)
    return named[1] if named else run.dataset


def settings_of(run: Result) -> dict[str, Any]:
    """The options of the method that the experiment, its library or tuning chose."""
    posed = {option.name for option in TASKS[run.task].options}
    chosen = dict(run.record["settings"])
    if "tuned" in run.record:
        chosen |= run.record["tuned"]["tried"][0]["setting"]
    elif run.entered == LIBRARY_DEFAULTS and (adapter := registry.methods().get(run.method)):
        names = {name for own in adapter.library_defaults.values() for name in own}
        chosen |= {name: run.options[name] for name in names & run.options.keys()}
    return {
        key: chosen[key] for key in sorted(chosen.keys() - {"steps", "criterion", ENTERED} - posed)
    }


def gather(results: Iterable[Result]) -> Gathered:
    """The evidence of the guide's runs, each with the runs behind it."""
    by_scenario: dict[Scenario, list[Result]] = defaultdict(list)
    rivals: dict[tuple, list[Result]] = defaultdict(list)  # all that met a scenario's tables
    for run in probes(results):
        table, soft = ProbedTable(**run.record["probe"]), bool(run.options.get("soft"))
        if guidance := TASKS[run.task].guidance:
            for area in guidance.areas(run.declared):
                by_scenario[scenario := scenario_of(guidance, area, table, soft)].append(run)
                rivals[run.task, scenario._replace(method="")].append(run)
    tables = {key: _tables(runs) for key, runs in rivals.items()}
    ordered = (
        s._replace(condition=c)
        for c in sorted({s.condition for s in by_scenario})
        for s in published_guide()
    )
    return {
        _summary(scenario, own, tables[own[0].task, scenario._replace(method="")]): own
        for scenario in ordered
        for own in grouped(
            by_scenario[scenario], "method", "criterion", "steps", "own_settings"
        ).values()
    }


def _tables(runs: list[Result]) -> list[_Table]:
    """The narrowest first."""
    by_dataset = grouped(runs, "dataset").values()
    return [
        _Table(
            *(own[0].dataset, network_of(own[0]), len({run.seed for run in own})),
            confirmed=any(not _is_reference(r) and _verdict(r, False) == PASSED for r in own),
        )
        for own in sorted(by_dataset, key=lambda own: own[0].data.get("columns", 0))
    ]


def _check(run: Result) -> Check | None:
    guidance = TASKS[run.task].guidance
    return guidance.check(run) if guidance and run.ok else None


def _is_reference(run: Result) -> bool:
    return run.method == TASKS[run.task].reference


def _verdict(run: Result, confirmed: bool) -> str:
    if not run.ok:
        return SKIPPED if run.record.get("skipped") else OF_STATUS[run.status]
    if (checked := _check(run)) is None:
        return "unchecked"
    if checked.passed and _is_reference(run) and not confirmed:
        return "unconfirmed"  # its answers are the standard, so another engine must agree
    return PASSED if checked.passed else "wrong"


def _on_table(runs: list[Result], table: _Table, key: str) -> tuple[str, float, float, float]:
    """The verdict, and the means over the seeds of the figure, its baseline and the time."""
    verdicts = [_verdict(run, table.confirmed) for run in runs]
    verdict = max(verdicts + [NOT_RUN] * (len(runs) < table.seeds), key=VERDICTS.index)
    figures = [(r[key], c.baseline, r["cpu_seconds"]) for r in runs if (c := _check(r))]
    if len(figures) < table.seeds or any(figure is None for figure, *_ in figures):
        return verdict, math.nan, math.nan, math.nan
    value, baseline, time = map(mean_of, zip(*figures, strict=True))
    return verdict, value, baseline, time


def _summary(scenario: Scenario, runs: list[Result], tables: list[_Table]) -> Evidence:
    first, by_dataset = runs[0], grouped(runs, "dataset")
    key = next((checked.metric for checked in map(_check, runs) if checked), "")
    verdicts, values, baselines, times = zip(
        *(_on_table(by_dataset[table.name,], table, key) for table in tables), strict=True
    )
    verdict = max(verdicts, key=VERDICTS.index)
    return Evidence(
        *(scenario, first.method, first.criterion or "", first.steps),
        entered=first.record["settings"].get(ENTERED, ""),
        settings=settings_of(first),
        verdict=PARTLY if verdict != PASSED and PASSED in verdicts else verdict,
        metric=key and TASKS[first.task].metric(key).label,
        value=mean_of(values),
        baseline=mean_of(baselines),
        cpu_seconds=mean_of(times),
        runs=len(runs),
        verdicts=verdicts,
        values=values,
        baselines=baselines,
        networks=tuple(table.network for table in tables),
        datasets=", ".join(table.name for table in tables),
        machine="; ".join(dict.fromkeys(map(_machine, runs))),
    )


def _machine(run: Result) -> str:
    return "{cpu}, {cores} cores, {memory_gb} GB, Python {python}".format_map(run.record["machine"])
