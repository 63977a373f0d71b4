"""The answers of the page's form, to a reader who describes their table."""

from collections.abc import Iterator
from itertools import product
from typing import get_args

from bnbench.guide.choosing import Choice, Guide
from bnbench.guide.evidence import Evidence
from bnbench.guide.gathering import Gathered
from bnbench.records.record import TUNED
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
    advised, first, ranking = choice.advised, choice.usable[0], choice.ranking
    said = [f"This is the default. {choice.reason}"] if choice.reason else []
    if advised and advised in gathered:
        best = summary_of(advised, gathered[advised])
        said += ranking.sureness(advised)
    else:
        best = advised.label if advised else "Leave out --method"
    if advised is not first:
        said.append(f"On the guide's simulated tables, {first.label} ranks first.")
    like = f" ({choice.case.condition})" if choice.case.condition else ""
    details = [*_meanings(advised or first), f"Means over {', '.join(first.networks)}{like}."]
    if choice.unmeasured:
        details.append(f"“{choice.unmeasured}” was not measured on such tables.")
    libraries = [summary_of(e, gathered[e]) for e in ranking.of_libraries().values()]
    return Answer(
        *(tags, task.title, best, " ".join(said), " ".join(details), libraries),
        *(EVIDENCE_TABLE, f"{task.name} {_filter(choice)}"),
    )


def _filter(choice: Choice) -> str:
    words = words_of(choice.case).removeprefix("structure ")
    return words + " ordinary" * (not choice.case.condition)


def _meanings(best: Evidence) -> Iterator[str]:
    names = [(best.method.partition("/")[2], ALGORITHMS), (best.criterion, CRITERIA)]
    names += [(step, OTHERS) for step in best.step_names]
    yield from (f"“{name}” – {known[name]}" for name, known in names if name in known)
    if best.entered == TUNED:
        settings = ", ".join(best.assignments) or "no further option"
        yield f"“{TUNED}” – With the settings that did best on other networks: {settings}."
    if best.metric and not best.is_reference:
        yield f"“{best.metric}” – {best.measure.meaning}"
