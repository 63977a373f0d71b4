"""The guide's evidence: every method in every scenario, network by network."""

import math

from bnbench.guide.choosing import Guide
from bnbench.guide.evidence import PASSED, Evidence, figure_text
from bnbench.guide.evidence_file import as_rows
from bnbench.guide.gathering import Gathered
from bnbench.guide.ranking import RULE
from bnbench.reporting.formats import Cell, Linked, Panel, Table, Valued, figure, timed
from bnbench.reporting.guide_words import (
    EVIDENCE_TABLE,
    comparable_value,
    oddities,
    tags_of,
    words_of,
)
from bnbench.reporting.phrases import machine_note

_LEGEND = (
    "Every method in every scenario, the best-ranked first. Quality and CPU time are means over "
    "the networks, which come in the order that “What to use” lists. "
    f"{RULE} bnbench advise reads this table."
)
_HEADER = ["Scenario", "Method", "Verdict", "Shortfall", "Quality", "Time", "On each network"]


def evidence_table(guide: Guide, gathered: Gathered) -> Table:
    body: list[list[Cell]] = []
    tags = []
    for case, own in guide.cases.items():
        ranking = guide.ranking(case)
        ranked = {evidence.label for evidence in ranking.order}
        for e in (*ranking.order, *(e for e in own if e.label not in ranked)):
            verdict = f"passed on {e.tally}" if e.passes else e.verdict
            parts = [verdict, "on most rows" * (e.passes > 0 and e.rules_out_rows)]
            means = Valued(e.quality, comparable_value(e)), timed(e.cpu_seconds)
            body.append(
                [
                    *(words_of(e.scenario), e.label, Linked(parts, gathered[e])),
                    figure(ranking.shortfall.get(e), "{:.3f}"),
                    *(means if e.answered else ("", "")),
                    _on_each(e),
                ]
            )
            tags.append(f"{gathered[e][0].task} {tags_of(e.scenario)}")
    runs = [run for own in gathered.values() for run in own]
    notes = [*oddities(list(gathered)), machine_note(runs)]
    panels = [Panel("By scenario", _HEADER, body, tags)]
    return Table(EVIDENCE_TABLE, "The guide's evidence", _LEGEND, panels, notes, as_rows(gathered))


def _on_each(evidence: Evidence) -> str:
    def text(value: float, verdict: str) -> str:
        if evidence.is_reference or math.isnan(value):
            return verdict
        shown = figure_text(value) if math.isfinite(value) else "impossible rows"
        return shown if verdict == PASSED else f"{shown} ({verdict})"

    if not evidence.answered and len(set(evidence.verdicts)) == 1:
        return ""
    return ", ".join(map(text, evidence.values, evidence.verdicts))
