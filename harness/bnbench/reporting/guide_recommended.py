"""One recommendation for each job and kind of table, and the best method of each library."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bnbench.guide.choosing import Guide
from bnbench.guide.evidence import PASSED, Evidence
from bnbench.guide.gathering import Gathered
from bnbench.guide.ranking import RULE, Ranking
from bnbench.guide.scenarios import FAR, FEW, Scenario
from bnbench.records.results import grouped
from bnbench.reporting.formats import ABSENT, PEER_WINS, Cell, Linked, Panel, Table, Valued
from bnbench.reporting.guide_words import (
    SECTION,
    comparable_value,
    oddities,
    summary_of,
    tags_of,
    words_of,
)
from bnbench.sweep.probing import FEW_ROWS, SIZES
from bnbench.tasks import TASKS

_LEGEND = (
    "The best-ranked method for each job and kind of table, and then that of each library. "
    "Structure learners of all three families are ranked together. Figures are means over the "
    "networks. So few networks cannot prove one method better than another, so the counts say how "
    f"the recommended one fared. {ABSENT} means that no method of the library passed on any."
)
_NOTES = [
    RULE,
    f"Of the sizes, {SIZES}.",
    f"{FEW}: under {FEW_ROWS} for each column. {FAR}: over a quarter of the columns are clearly "
    "skewed or heavy-tailed. The thesis has no such scenarios.",
    "On a mixed or incomplete table, bnbench advise keeps to the defaults, for reasons that these "
    "simulations cannot show.",
]
_COLUMNS = [
    *("task", "family", *Scenario._fields[2:], "library", "recommended", "method", "criterion"),
    *("steps", "entered", "settings", "metric", "value", "cpu_seconds", "shortfall", "networks"),
    *("tried", "passed", "best_or_near", "sureness"),
]


def recommended_table(guide: Guide, gathered: Gathered, libraries: Sequence[str]) -> Table:
    panels, wins = [], Counter[str]()
    figures: list[Sequence[Any]] = [_COLUMNS]
    cases = [case for case in guide.cases if guide.ranking(case).order]
    for (task,), own in grouped(cases, lambda c: gathered[guide.cases[c][0]][0].task).items():
        rankings = [guide.ranking(case) for case in own]
        present = [name for name in libraries if any(name in r.of_libraries() for r in rankings)]
        rows: list[list[Cell]] = []
        for case, ranking in zip(own, rankings, strict=True):
            best, bests = ranking.order[0], ranking.of_libraries()
            wins[best.library] += 1
            beaten = best.library != "native" and "native" in bests
            table = words_of(case if task == "inference" else case._replace(method=""))
            rows.append(
                [
                    *(table, summary_of(best, gathered[best], PEER_WINS * beaten)),
                    ranking.sureness(best),
                    *(_cell(bests[n], gathered) if n in bests else ABSENT for n in present),
                    ", ".join(best.networks),
                ]
            )
            figures += ([task, *_figures(e, ranking)] for e in bests.values())
        header = ["Table", "Recommended", "How sure", *present, "Networks"]
        panels.append(Panel(TASKS[task].title, header, rows, list(map(tags_of, own))))
    counts = ", ".join(f"{name} in {count}" for name, count in wins.most_common())
    finding = (
        f"The guide recommends one method for each job on each kind of table, {wins.total()} in "
        f"all. It comes from {counts}."
    )
    notes = [
        *_NOTES,
        *oddities([e for c in cases for e in guide.ranking(c).of_libraries().values()]),
    ]
    title = "What to use, and the best of each library"
    return Table(
        "guide-recommended", title, _LEGEND, panels, notes, figures, SECTION, [finding] * bool(wins)
    )


def _cell(best: Evidence, gathered: Gathered) -> Cell:
    quality = Valued(best.quality, {"quality": comparable_value(best), "time": best.cpu_seconds})
    partly = f"passed on {best.tally}" * (best.verdict != PASSED)
    return Linked([best.label.partition("/")[2], quality, partly], gathered[best])


def _figures(e: Evidence, ranking: Ranking) -> list[Any]:
    measured = ("reference", "") if e.is_reference else (e.metric, round(e.value, 6))
    first = e is ranking.order[0]
    return [
        *(*e.scenario[1:], e.library, first, e.method, e.criterion, e.steps, e.entered),
        *(", ".join(e.assignments), *measured, round(e.cpu_seconds, 6)),
        *(round(ranking.shortfall[e], 4), len(e.networks), e.tried, e.passes, ranking.leads(e)),
        " ".join(ranking.sureness(e)) * first,
    ]
