"""What a method did on each network of a scenario."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any

from bnbench.guide.scenarios import Scenario
from bnbench.metrics.metric import Metric
from bnbench.records.results import settings_text
from bnbench.tasks import TASKS
from bnbench.wording import counted, seconds

PASSED, PARTLY = "passed", "partly passed"
NOT_RUN, SKIPPED = "not run", "skipped"
OF_STATUS = {
    "invalid": "wrong",
    "timeout": "timed out",
    "out-of-memory": "out of memory",
    "error": "error",
    "not-installed": "not installed",
    "no-data": "no data",
    "unsupported": "unsupported",
}
# Runs that differ get the last of their verdicts.
VERDICTS = (PASSED, PARTLY, NOT_RUN, SKIPPED, "unconfirmed", "unchecked", *OF_STATUS.values())
UNTRIED = (NOT_RUN, SKIPPED, "not installed", "no data")


@dataclass(frozen=True, eq=False)
class Evidence:
    """One method in one scenario. Its tuples follow `networks`, which all methods there share."""

    scenario: Scenario
    method: str
    criterion: str
    steps: str
    entered: str  # "tuned" or "library defaults", if its settings are not the matched ones
    settings: dict[str, Any]  # the options that a command needs to repeat it
    verdict: str  # PASSED needs every network
    metric: str = ""  # its label
    value: float = math.nan  # the mean over the networks where it has one, like the next two
    baseline: float = math.nan
    cpu_seconds: float = math.nan
    runs: int = 0
    verdicts: tuple[str, ...] = ()
    values: tuple[float, ...] = ()  # NaN where it gave no answer
    baselines: tuple[float, ...] = ()
    networks: tuple[str, ...] = ()
    datasets: str = ""
    machine: str = ""

    @property
    def library(self) -> str:
        return self.method.partition("/")[0]

    @property
    def step_names(self) -> list[str]:
        return self.steps.split(", ") if self.steps else []

    @property
    def assignments(self) -> list[str]:
        return assignments(self.settings)

    @property
    def call(self) -> tuple[str, ...]:
        """Entries with the same call do the same, as when tuning kept the defaults."""
        return self.method, self.criterion, self.steps, *self.assignments

    @property
    def variant(self) -> str:
        marks = self.entered or ", ".join(self.assignments)
        return f" ({marks})" if marks else ""

    @property
    def label(self) -> str:
        criterion = f" with {self.criterion}" if self.criterion else ""
        steps = f" after {self.steps}" if self.steps else ""
        return self.method + criterion + steps + self.variant

    @property
    def passes(self) -> int:
        return self.verdicts.count(PASSED)

    @property
    def tried(self) -> int:
        return sum(verdict not in UNTRIED for verdict in self.verdicts)

    @property
    def tally(self) -> str:
        """On how many networks it passed."""
        untried = len(self.verdicts) - self.tried
        return f"{self.passes} of {self.tried}" + f" tried, {untried} not tried" * bool(untried)

    @property
    def answered(self) -> int:
        return sum(not math.isnan(value) for value in self.values)

    @property
    def is_reference(self) -> bool:
        return any(self.method == task.reference for task in TASKS.values())

    @property
    def rules_out_rows(self) -> bool:
        """Whether one of its networks calls some held-out row impossible."""
        return self.value == -math.inf

    @property
    def quality(self) -> str:
        if self.is_reference:
            return "the reference for errors"
        if self.rules_out_rows:
            return "some held-out rows impossible"
        fewer = self.answered < len(self.networks)
        where = f" on only {counted(self.answered, 'network')}" * fewer
        return f"{self.metric} {figure_text(self.value)}{where}"

    @property
    def time(self) -> str:
        return seconds(self.cpu_seconds)

    @property
    def measure(self) -> Metric:
        return by_label()[self.metric]


def assignments(settings: dict[str, Any]) -> list[str]:
    """Each as `--set` takes it."""
    return [settings_text(settings, [key]) for key in sorted(settings)]


def figure_text(value: float) -> str:
    return f"{value:.{5 if abs(value) > 1 else 3}g}"


def mean_of(figures: tuple[float, ...]) -> float:
    """Of those that are there."""
    return fmean([figure for figure in figures if not math.isnan(figure)] or [math.nan])


@cache
def by_label() -> dict[str, Metric]:
    return {metric.label: metric for task in TASKS.values() for metric in task.metrics}
