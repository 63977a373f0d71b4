"""The answers of the page's form, to a reader who describes their table."""

from collections.abc import Iterator
from itertools import product
from typing import get_args

from bnbench.guide.choosing import Choice, Guide
from bnbench.guide.evidence import Evidence
from bnbench.guide.gathering import Gathered
from bnbench.records.results import grouped
from bnbench.reporting.formats import Answer
from bnbench.reporting.guide_words import EVIDENCE_TABLE, span_of, summary_of, words_of
from bnbench.reporting.meanings import ALGORITHMS, CRITERIA, OTHERS
from bnbench.sweep.probing import FEWEST_COLUMNS, ProbedTable
from bnbench.tasks import TASKS
from bnbench.tasks.task import Task
from bnbench_networks.dataset import DataKind


def answers(guide: Guide, gathered: Gathered) -> list[Answer]:
    """One for each task and each set of tables that get the same choice."""
    found = []
    for task in (task for task in TASKS.values() if task.guidance):
        choices = {table: guide.choose(task.name, table) for table in _tables()}
        alike = grouped(
            choices.items(), lambda pair: (pair[1].case, pair[1].reason, pair[1].unmeasured)
        )
        for own in alike.values():
            tags = dict.fromkeys(tag for table, _ in own for tag in _tags(table))
            if (choice := own[0][1]).usable:
                found.append(_answer(" ".join(tags), task, choice, gathered))
    return found


def _tables() -> Iterator[ProbedTable]:
    for kind, size, complete, few, far in product(
        get_args(DataKind), FEWEST_COLUMNS, *[(True, False)] * 3
    ):
        if kind == "gaussian" or not far:
            yield ProbedTable(kind, size, complete, few, far)


def _tags(table: ProbedTable) -> list[str]:
    """The words that the form makes of a reader's entries."""
    return [
        "continuous" if table.kind == "gaussian" else table.kind,
        span_of(table.size),
        "complete" if table.complete else "incomplete",
        "few" if table.few_rows else "many",
        "far" if table.far_from_normal else "normal",
    ]


def _answer(tags: str, task: Task, choice: Choice, gathered: Gathered) -> Answer:
    best, case = choice.usable[0], choice.case
    sureness = choice.ranking.sureness(best)
    if choice.reason:
        default = f", {choice.advised.label}" if choice.advised else ""
        lead = (
            "This is also the default"
            if choice.advised is best
            else "On a real table, prefer the default"
        )
        sureness.append(f"{lead}{default * (choice.advised is not best)}. {choice.reason}")
    settings = f"Its settings: {', '.join(best.assignments)}. " * bool(best.settings)
    like = f" ({case.condition})" if case.condition else ""
    unlike = f" No such table was measured with the condition “{choice.unmeasured}”." * bool(
        choice.unmeasured
    )
    measured = f"Means over {', '.join(best.networks)}{like}.{unlike}"
    libraries = [summary_of(e, gathered[e]) for e in choice.ranking.of_libraries().values()]
    return Answer(
        *(tags, task.title, " ".join(sureness)),
        *(f"{_meaning(best)} {settings}{measured}", libraries),
        *(EVIDENCE_TABLE, f"{task.name} {_filter(choice)}"),
    )


def _filter(choice: Choice) -> str:
    words = words_of(choice.case).removeprefix("structure ")
    return words + " ordinary" * (not choice.case.condition)


def _meaning(best: Evidence) -> str:
    names = [(best.method.partition("/")[2], ALGORITHMS), (best.criterion, CRITERIA)]
    names += [(step, OTHERS) for step in best.step_names]
    return " ".join(f"“{name}” – {known[name]}" for name, known in names if name in known)
