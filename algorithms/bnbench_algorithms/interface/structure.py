"""The structure-learning task: a table in, a graph out."""

from collections.abc import Callable
from typing import Any, Literal

from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.adapter import Adapter, Problem, UnsupportedError
from bnbench_algorithms.interface.criteria import (
    ADDED,
    SCORES,
    TESTS,
    criterion,
    declare,
    default_test,
)
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.interface.options import CONSTRAINTS
from bnbench_networks.dataset import DataKind, Dataset
from bnbench_networks.graph import Graph

Approach = Literal["constraint-based", "score-based", "hybrid"]
FAMILIES: tuple[Approach, ...] = ("constraint-based", "score-based", "hybrid")


class StructureLearner(Adapter[Graph]):
    """The base class of a method that learns a graph. Pass an instance to `register`."""

    task = "structure"
    takes_added_criteria = False
    family: Approach | None = None  # by default its native namesake's, or what its criteria imply

    def declarations(self) -> dict[str, Any]:
        return super().declarations() | {"family": self._family()}

    def _family(self) -> Approach | None:
        namesake = registry.methods().get(f"native/{self.name.partition('/')[2]}")
        if self.family is None and isinstance(namesake, StructureLearner) and namesake is not self:
            return namesake._family()
        tests, scores = (any(c in known for c in self.criteria) for known in (TESTS, SCORES))
        if self.family or not (tests or scores):
            return self.family
        return "hybrid" if tests and scores else "constraint-based" if tests else "score-based"

    def __getstate__(self) -> dict[str, Any]:
        """Users' criteria travel to a worker with each method that can use them."""
        return vars(self) | {"_added": ADDED if self.takes_added_criteria and self.criteria else {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        declare(*state.pop("_added").values())
        vars(self).update(state)

    def check(self, problem: Problem) -> None:
        super().check(problem)
        data = problem.data
        score, test = score_name(problem), test_name(problem)
        for used in map(criterion, filter(None, (score, test))):
            if data.kind not in used.kinds:
                raise UnsupportedError(f"{used.name} is not defined for {data.kind} data.")
            if used.function and not self.takes_added_criteria:
                raise UnsupportedError(f"{self.name} cannot use the added criterion {used.name}.")
            if used.objection and (objection := used.objection(data)):
                raise UnsupportedError(f"{used.name} {objection}.")
        if data.interventions and test:
            raise UnsupportedError(f"The test {test} does not take interventional data.")
        if any(problem.options.get(option.name) for option in CONSTRAINTS):
            knowledge_of(problem)  # which refuses contradictions

    def takes_missing_values(self, problem: Problem) -> bool:
        score = score_name(problem)
        by_score = score is not None and criterion(score).compares_incomplete
        return self.missing_values or (by_score and not self.exact)


def score_name(problem: Problem) -> str | None:
    """The score in use. A hybrid has both a score and a test, and its criterion is either."""
    return problem.criterion if problem.criterion in SCORES else problem.options.get("score")


def test_name(problem: Problem, default: Callable[[DataKind], str] = default_test) -> str | None:
    if problem.criterion in TESTS:
        return problem.criterion
    if "test" in problem.options:
        return str(problem.options["test"] or default(problem.data.kind))
    return None


def knowledge_of(problem: Problem, data: Dataset | None = None) -> Knowledge:
    """What its options and its criterion allow; on `data`, if the steps have changed the table."""
    deciding = score_name(problem) or test_name(problem)
    any_direction = deciding is not None and criterion(deciding).any_direction
    return Knowledge.from_options(data or problem.data, problem.options, any_direction)
