"""What to use on a user's table, by the guide's measurements."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bnbench.advice.commands import Commands
from bnbench.api.classifying import check_class
from bnbench.api.inputs import DataSource, load_data
from bnbench.api.learning import pose
from bnbench.guide.choosing import Choice, Guide
from bnbench.guide.evidence import Evidence
from bnbench.guide.evidence_file import read_evidence
from bnbench.guide.gathering import gather
from bnbench.records.results import results_of
from bnbench.records.store import read_records
from bnbench.sweep.probing import ProbedTable, probed_table
from bnbench.tasks import TASKS
from bnbench_algorithms.criteria.scales import not_normal
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.adapter import UnsupportedError
from bnbench_experiments import GUIDE_EVIDENCE
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import UserError
from bnbench_networks.reading import ReadOptions

_LEADERS = 3
_FAR_WIDER = 140  # variables; most of the guide's large tables have half as many


@dataclass(frozen=True)
class Recommendation:
    task: str
    candidates: list[Evidence]  # best first: the leaders, and the best of each family and library
    command: str
    reason: str | None = None  # why the default is advised, whatever the guide's ranking
    sureness: str = ""  # how the advised method fared on the guide's networks
    condition: str = ""  # "few rows" or "far from normal", if it goes by tables like that

    @property
    def advised(self) -> Evidence | None:
        """None where `fit` or `query` is left to choose its method."""
        return None if self.reason and self.task != "structure" else self.candidates[0]

    @property
    def method(self) -> str | None:
        return self.advised.method if self.advised else None


@dataclass(frozen=True)
class Advice:
    """What `advise` recommends for a table: for each task, a method, its command and evidence."""

    scenario: ProbedTable
    target: str | None
    rows: int
    columns: int
    recommendations: list[Recommendation]
    notes: list[str]


def advise(
    data: DataSource,
    target: str | None = None,
    *,
    read: ReadOptions | None = None,
    guide: str | Path | None = None,
    fetch: bool = False,
) -> Advice:
    """Recommend an installed method for each task, or a classifier for the column `target`.

    `guide` is a folder of your own guide runs, in place of the shipped measurements.
    """
    table = load_data(data, read, fetch)
    if len(table.names) < 2:
        raise UserError("A network needs two columns or more, and the table has one.")
    if target is not None:
        check_class(table, target)
    evidence = (
        list(gather(results_of(read_records(Path(guide)).values())))
        if guide
        else read_evidence(GUIDE_EVIDENCE)
    )
    guided = {
        task.name: task.guidance
        for task in TASKS.values()
        if task.guidance and task.takes_target == (target is not None)
    }
    scenario = probed_table(table, next(iter(guided)), {"target": target})
    commands, recommendations, notes = Commands(data, read or ReadOptions(), target), [], []
    measured, odd = Guide(evidence), _not_normal(table)
    far_wider = len(table.names) > _FAR_WIDER
    for task, guidance in guided.items():
        choice = measured.choose(task, scenario, lambda item: _takes(item, table), odd, far_wider)
        advised, reason, ranking = choice.advised, choice.reason, choice.ranking
        if advised or reason:
            command = commands.of(guidance, None if reason else advised)
            sureness = ranking.sureness(advised) if advised in ranking.order and advised else []
            how = reason, " ".join(sureness), choice.case.condition
            recommendations.append(Recommendation(task, _shortlist(choice), command, *how))
        else:
            notes.append(f"No measured method for {task} takes this table.")
        notes += [] if reason else _caveats(choice)
    if far_wider:
        notes.append("The table is far wider than those measured, so a method may be much slower.")
    notes.append(
        "These figures are from a few simulated tables, too few to prove one method better. "
        "--race tries the candidates on yours."
    )
    return Advice(scenario, target, table.rows, len(table.names), recommendations, notes)


def _not_normal(table: Dataset) -> list[str]:
    names = [name for name, states in zip(table.names, table.states, strict=True) if not states]
    return [n for n, odd in zip(names, not_normal(table), strict=True) if odd] if names else []


def _takes(evidence: Evidence, table: Dataset) -> bool:
    if not (adapter := registry.methods().get(evidence.method)):
        return False
    if adapter.task != "structure":
        # `bnbench fit` has no steps.
        return adapter.installed and not (adapter.task == "parameters" and evidence.steps)
    try:
        pose(adapter, table, evidence.criterion or None, evidence.settings, 0, evidence.step_names)
    except UnsupportedError:
        return False
    return adapter.installed


def _caveats(choice: Choice) -> Iterator[str]:
    best = next((e for e in choice.ranking.order if e.method in registry.methods()), None)
    if best and not (adapter := registry.get(best.method)).installed:
        yield f"{best.label} did better ({best.quality}). {adapter.install_advice}"
    if choice.unmeasured and choice.advised:
        yield f"The guide has no such table with {choice.unmeasured}, so this goes by longer ones."


def _shortlist(choice: Choice) -> list[Evidence]:
    once: dict[tuple, Evidence] = {}
    for evidence in filter(None, (choice.advised, *choice.usable)):
        once.setdefault(evidence.call, evidence)
    usable = [evidence for evidence in choice.usable if evidence in once.values()]
    of_family = {e.scenario.method: e for e in reversed(usable)}
    of_library = {e.library: e for e in reversed(usable)}
    chosen = [choice.advised, *usable[:_LEADERS], *of_family.values(), *of_library.values()]
    return [evidence for evidence in once.values() if evidence in chosen]
