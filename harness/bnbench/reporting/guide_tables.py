"""Tables 13–15, with the thesis's own ticks beside ours."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bnbench.guide.choosing import Guide
from bnbench.guide.evidence import PASSED, VERDICTS, Evidence
from bnbench.guide.gathering import Gathered, gather
from bnbench.guide.ranking import RULE, Ranking
from bnbench.guide.scenarios import Scenario, published_guide
from bnbench.records.results import Result, grouped
from bnbench.reporting.formats import Cell, Linked, Panel, Table
from bnbench.reporting.guide_answers import answers
from bnbench.reporting.guide_evidence import evidence_table
from bnbench.reporting.guide_recommended import recommended_table
from bnbench.reporting.guide_words import SECTION, oddities, summary_of, tags_of
from bnbench.reporting.phrases import machine_note
from bnbench.sweep.probing import SIZES
from bnbench.tasks import TASKS

_TICK, _PART = "✓", "(✓)"
_HELP = {"knn": "imputed", "quantile": "discretised"}
_TABLES = {
    "13": "Structure learning and classifiers",
    "14": "Parameter learning",
    "15": "Inference",
}
_LEGEND = (
    f"{_TICK} means that one of the library's methods passed the check on every network of the "
    f"scenario, and {_PART} that one passed on some. Under the count stands the library's "
    "best-ranked method, with its own steps and count where they differ. The best-ranked method of "
    "the row is recommended. The column Thesis has the R packages that the thesis ticked."
)
_NOTES = {
    "imputed": "imputed: the tick needed our nearest-neighbour imputation.",
    "discretised": "discretised: the tick needed our cutting of numbers at their quantiles.",
    "unsupported": "unsupported: no method that bnbench wraps from the library takes the case.",
    "wrong": "wrong: an answer was invalid, or failed the check.",
    "timed out": "timed out: a method gave no answer within the time limit.",
    "skipped": "skipped: not tried, because the method had passed the limit on another table.",
    "tried": "not tried: a run was skipped after the method passed the limit on another table, or "
    "these records lack it. That is no measured failure, but a full tick needs every network.",
    "not run": "not run: the library has a method for the row, but these records have no run.",
    "unchecked": "unchecked: the table has no true graph to hold the answer against.",
    "unconfirmed": "unconfirmed: its answers are the standard, and no other engine agrees yet.",
}


def guide_tables(results: list[Result]) -> Iterator[Table]:
    if not (gathered := gather(results)):
        return
    areas: dict[str, set[str]] = defaultdict(set)
    by_scenario: dict[Scenario, Gathered] = defaultdict(dict)
    for evidence, runs in gathered.items():
        by_scenario[evidence.scenario][evidence] = runs
        areas[evidence.library].update(*(run.record["offers"]["areas"] for run in runs))
    areas = dict(sorted(areas.items(), key=lambda item: (item[0] != "native", item[0])))
    guide = Guide(gathered)
    recommended = recommended_table(guide, gathered, list(areas))
    first, *others = (_table(number, by_scenario, areas) for number in _TABLES)
    yield replace(recommended, answers=answers(guide, gathered))
    yield from (replace(first, findings=[_finding(gathered)]), *others)
    yield evidence_table(guide, gathered)


def _table(number: str, found: dict[Scenario, Gathered], areas: dict[str, set[str]]) -> Table:
    title = _TABLES[number]
    scenarios = [scenario for scenario in published_guide() if scenario.table == number]
    keys = [key for key in Scenario._fields[2:] if getattr(scenarios[0], key)]
    panels = []
    shown: set[str] = set()
    figures: list[Any] = [
        [
            *Scenario._fields[:-1],
            *areas,
            "recommended",
            "metric",
            "value",
            "cpu_seconds",
            "thesis",
            "networks",
        ]
    ]
    for area in dict.fromkeys(scenario.method for scenario in scenarios):
        body: list[list[Cell]] = []
        listed = [scenario for scenario in scenarios if scenario.method == area]
        for scenario in listed:
            own, thesis = found[scenario], " ".join(published_guide()[scenario])
            ranking = Ranking(own)
            cells = [_cell(name, own, area in offered, ranking) for name, offered in areas.items()]
            shown.update(verdict for verdict, _ in cells)
            best = next(iter(ranking.order), None)
            advice = summary_of(best, own[best]) if best else ""
            labels = [getattr(scenario, key) for key in keys]
            body.append([*labels, advice, thesis or "none", *(cell for _, cell in cells)])
            measured = [best.label, best.metric, best.value, best.cpu_seconds] if best else [""] * 4
            if best and best.is_reference:
                measured[1:3] = ["reference", ""]
            marks, networks = (verdict for verdict, _ in cells), {len(e.networks) for e in own}
            figures.append([*scenario[:-1], *marks, *measured, thesis, max(networks, default=0)])
        header = [key.split("_")[0].capitalize() for key in keys]
        heading = (area or "parameters").capitalize()
        panels.append(
            Panel(
                heading,
                [*header, "Recommended", "Thesis", *areas],
                body,
                list(map(tags_of, listed)),
            )
        )
    runs = [run for s in scenarios for behind in found[s].values() for run in behind]
    notes = [note for word, note in _NOTES.items() if any(word in verdict for verdict in shown)]
    notes += [RULE, *oddities([each for scenario in scenarios for each in found[scenario]])]
    notes += [f"Of the sizes, {SIZES}."] * ("size" in keys) + _provenance(runs)
    guided = filter(None, (task.guidance for task in TASKS.values()))
    legend = " ".join([_LEGEND, *(own.rule for own in guided if own.table == number)])
    return Table(
        f"guide{number}", f"Table {number}. {title}", legend, panels, notes, figures, SECTION
    )


def _cell(library: str, found: Gathered, offered: bool, ranking: Ranking) -> tuple[str, Cell]:
    """The verdict alone, and the cell that shows it."""
    own = [evidence for evidence in found if evidence.library == library]
    if not own:
        return (verdict := "not run" if offered else "unsupported"), verdict
    tried = [evidence for evidence in own if evidence.verdict != "unsupported"] or own
    if not (ranked := [evidence for evidence in ranking.order if evidence.library == library]):
        verdict = _verdicts(tried)
        return verdict, Linked(verdict, [run for evidence in tried for run in found[evidence]])
    best, surest = ranked[0], min(ranked, key=lambda e: (-e.passes, len(e.step_names)))
    helps = ", ".join(_HELP.get(step, step) for step in surest.step_names)
    whole = surest.verdict == PASSED
    mark = f"{_TICK if whole else _PART} {helps}".strip()
    counted = f"{mark}{',' * bool(helps)} {surest.tally}"
    name = best.method.partition("/")[2]
    name += (f" after {best.steps}" if best.steps else " unaided") * (best.steps != surest.steps)
    name += best.variant + f", {best.tally}" * (best.tally != surest.tally)
    parts = [counted, name, "on most rows" * best.rules_out_rows]
    runs = [run for evidence in dict.fromkeys((best, surest)) for run in found[evidence]]
    if with_less := [e for e in tried if len(e.step_names) < len(surest.step_names)]:
        parts.append(f"otherwise {_verdicts(with_less)}")
        runs += [run for evidence in with_less if evidence is not best for run in found[evidence]]
    return mark if whole else counted, Linked(parts, runs)


def _verdicts(failed: list[Evidence]) -> str:
    return ", ".join(sorted({evidence.verdict for evidence in failed}, key=VERDICTS.index))


def _provenance(runs: list[Result]) -> list[str]:
    if not runs:
        return ["These records hold no run for this table."]
    limits = " or ".join(
        f"{limit:g}" for limit in sorted({run.record["time_limit"] for run in runs})
    )
    undeclared = {r.method for r in runs if r.declared.get("family", "") is None}
    return [
        *(f"{name} declares no family, so it stands in all three." for name in sorted(undeclared)),
        f"Each run had {limits} s. Figures are means over the networks; close ones say little.",
        machine_note(runs),
    ]


def _finding(gathered: Gathered) -> str:
    published = [evidence for evidence in gathered if not evidence.scenario.condition]
    ticks = {}
    for (library,), own in grouped(published, "library").items():
        whole = {evidence.scenario for evidence in own if evidence.verdict == PASSED}
        ticks[library] = len(whole), len({e.scenario for e in own if e.passes} - whole)
    most_first = sorted(ticks.items(), key=lambda item: item[1], reverse=True)
    counts = ", ".join(f"{name} {whole} ({part})" for name, (whole, part) in most_first)
    probed = len({evidence.scenario for evidence in published})
    return (
        f"{probed} of the thesis's {len(published_guide())} scenarios were probed. A scenario is a "
        "job on a kind of table. The scenarios in which a library passed on every network, and in "
        f"brackets on only some: {counts or 'none'}."
    )
