"""The choice of a method for a table, which `advise`, the page's form and the regret all share."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from bnbench.guide.defaults import default_learner, reason_for_default
from bnbench.guide.evidence import Evidence
from bnbench.guide.ranking import Ranking
from bnbench.guide.scenarios import Scenario, scenario_of
from bnbench.records.results import grouped
from bnbench.sweep.probing import ProbedTable
from bnbench.tasks import TASKS


class Choice(NamedTuple):
    case: Scenario  # whose measurements it goes by
    ranking: Ranking
    usable: list[Evidence]  # the ranked methods that take the table
    advised: Evidence | None  # None if there is none, or the command is left to choose
    reason: str | None  # why the default is advised, whatever the ranking
    unmeasured: str  # the table's condition, if the guide has no tables like that


class Guide:
    def __init__(self, evidence: Iterable[Evidence]) -> None:
        self.cases = {case: own for (case,), own in grouped(evidence, "scenario.case").items()}
        self._rankings: dict[Scenario, Ranking] = {}

    def ranking(self, case: Scenario) -> Ranking:
        if case not in self._rankings:
            self._rankings[case] = Ranking(self.cases.get(case, ()))
        return self._rankings[case]

    def choose(
        self,
        task: str,
        table: ProbedTable,
        takes: Callable[[Evidence], bool] = lambda evidence: True,
        not_normal: Sequence[str] = (),
        far_wider: bool = False,
    ) -> Choice:
        """`not_normal` names the table's columns that are far from normal.

        `far_wider` says that it has many more columns than the guide's tables.
        """
        guidance = TASKS[task].guidance
        assert guidance
        wanted = scenario_of(guidance, guidance.advised[0], table).case
        case = wanted if self.ranking(wanted).order else wanted._replace(condition="")
        ranking = self.ranking(case)
        usable = list(filter(takes, ranking.order))
        advised = next(iter(usable), None)
        if reason := reason_for_default(task, table, case, not_normal, far_wider):
            learns = task == "structure"
            advised = default_learner(table.kind, ranking.order, case) if learns else None
        return Choice(case, ranking, usable, advised, reason, wanted.condition * (case != wanted))
