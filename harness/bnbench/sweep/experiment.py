"""Experiment files."""

import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import pydantic
import tomli_w
from pydantic import Field, PositiveFloat, PositiveInt

import bnbench_experiments
from bnbench.api.measuring import MOST_REPEATS
from bnbench.sweep.dataset_entry import DatasetEntry, variants_of
from bnbench.sweep.sections import Section, combinations
from bnbench.tasks import all_metrics
from bnbench_networks import storage
from bnbench_networks.dataset import DATA_KINDS, DataKind
from bnbench_networks.errors import UserError, unknown

MOST_RUNS = 200_000
_DEEPEST = 20  # levels of lists and tables

Settings = Literal["matched", "default", "tuned"]


class Runs(Section):
    methods: list[str] = Field(min_length=1)
    without: list[str] = []
    tasks: list[str] = []
    criteria: dict[DataKind, list[str]] = {}
    datasets: list[str] = []
    steps: list[str] = []
    settings: list[Settings] = Field(default=["matched"], min_length=1)
    probe: bool = False  # the runs are the guide's evidence, and get the steps that they need
    time_limit: PositiveFloat | None = None
    options: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}

    def grid_points(self) -> list[dict[str, Any]]:
        return combinations(self.options | self.grid, self.grid)

    @pydantic.field_validator("settings", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @pydantic.field_validator("criteria", mode="before")
    @classmethod
    def _for_every_kind(cls, given: Any) -> Any:
        return (
            dict.fromkeys(DATA_KINDS, given) if given and isinstance(given, list) else given or {}
        )


Statistic = Literal["mean", "median"]
STATISTICS = get_args(Statistic)


class Outputs(Section):
    """The tables and curves for a paper. None leaves the choice to the report."""

    metrics: list[str] | None = None
    statistic: Statistic = "mean"
    against: list[str] | None = None  # the numbers along the curves' horizontal axes
    versus: str | None = None  # the method that the others are tested against; else the best
    regret: bool = False  # its probing runs test the guide's advice, and make no guide

    @pydantic.field_validator("metrics", "against", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @pydantic.field_validator("metrics")
    @classmethod
    def _are_declared(cls, keys: list[str] | None) -> list[str] | None:
        for key in (key for key in keys or () if key not in all_metrics()):
            raise unknown("metric", key, all_metrics())
        return keys


class Experiment(Section):
    description: str = ""
    plugins: list[str] = []
    datasets: list[DatasetEntry] = Field(min_length=1)
    tuning: list[DatasetEntry] = []  # on which the tuned methods choose their settings
    tune_by: str | None = None
    seeds: list[Annotated[int, Field(ge=0, lt=2**31)]] = Field([0], min_length=1)
    options: dict[str, Any] = {}
    time_limit: PositiveFloat = 10
    memory_limit: PositiveFloat = 4
    give_up: bool = False
    give_up_criteria: bool = False
    repeats: PositiveInt = MOST_REPEATS
    threads: PositiveInt = 1
    jobs: PositiveInt | None = None
    runs: list[Runs] = Field(min_length=1)
    report: Outputs = Outputs()
    commands: list[str] = []  # bnbench's arguments, to time as whole processes
    files: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str] = {}  # for them, by name

    @pydantic.field_validator("commands")
    @classmethod
    def _can_be_split(cls, commands: list[str]) -> list[str]:
        for command in commands:
            shlex.split(command)
        return commands

    def aimed_at(self, target: str | None) -> "Experiment":
        if target is None:
            return self
        aim = {"target": target}
        runs = [
            block.model_copy(update={"options": block.options | aim})
            if "target" in block.options
            else block
            for block in self.runs
        ]
        return self.model_copy(update={"options": self.options | aim, "runs": runs})

    @pydantic.field_validator("datasets", "tuning", mode="before")
    @classmethod
    def _expand_lists(cls, given: Any) -> Any:
        return (
            [v for entry in given for v in variants_of(entry)] if isinstance(given, list) else given
        )


def experiment_path(source: str | Path) -> Path:
    built_in = bnbench_experiments.sweeps()
    if source in built_in:
        return built_in[str(source)]
    if Path(source).is_file():
        return Path(source)
    if Path(source).suffix:
        raise UserError(f"There is no file {source}.")
    raise unknown("experiment", str(source), built_in)


def write_experiment(path: Path, settings: Mapping[str, Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    storage.write_text(path, tomli_w.dumps(settings))
    return path


def _parsed(path: Path) -> dict[str, Any]:
    too_deep = UserError(f"{path.name} nests lists or tables deeper than the limit of {_DEEPEST}.")
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path.name} is not valid UTF-8 TOML: {error}.") from None
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [content]
    for _ in range(_DEEPEST):
        inner = (item for own in level for item in (own.values() if isinstance(own, dict) else own))
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return content


def check_runs(count: int) -> None:
    if count > MOST_RUNS:
        raise UserError(
            f"The experiment has more than {MOST_RUNS:,} runs, which is the limit. Split it, or "
            "narrow it with --datasets, --methods or --seeds."
        )


def load_experiment(source: str | Path, **overrides: Any) -> Experiment:
    """A built-in experiment or a TOML file, with those of `overrides` that are not None."""
    path = experiment_path(source)
    given = {key: value for key, value in overrides.items() if value is not None}
    try:
        loaded = Experiment.model_validate(_parsed(path) | given)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        source_name = "Option" if place in given else path.name
        message = ": ".join(filter(None, (source_name, place, cause)))
        raise UserError(message if message.endswith("?") else f"{message}.") from None
    if "time_limit" in given:  # each run is to have that long
        loaded.give_up_criteria = False
        for block in loaded.runs:
            block.time_limit = None
    return loaded
