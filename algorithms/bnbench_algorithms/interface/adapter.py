"""The one interface between the harness and every method, native or wrapped."""

from __future__ import annotations

import inspect
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from bnbench_algorithms.interface import sources
from bnbench_algorithms.interface.criteria import TESTS, classical_test, default_test
from bnbench_algorithms.interface.options import Option
from bnbench_networks.dataset import DATA_KINDS, DataKind, Dataset
from bnbench_networks.errors import UserError


class UnsupportedError(UserError):
    """The method cannot take this problem. An adapter may raise it at any step."""


class InvalidAnswerError(ValueError):
    """A method's answer is not one of its task."""


@dataclass(frozen=True)
class Problem:
    """What every task gives a method. A task that needs more, such as a graph, subclasses this."""

    data: Dataset
    criterion: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # every option that the method has
    seed: int = 0
    steps: tuple[str, ...] = ()  # the harness applies these, so a method sees none

    @property
    def kind(self) -> DataKind:
        return self.data.kind

    @property
    def fingerprint(self) -> str:
        """Of what is asked, whichever method is asked and however it is set."""
        return self.data.fingerprint

    def afresh(self) -> Self:
        """With tables that have forgotten what was found in them, such as their constants."""
        tables: dict[str, Any] = {k: v for k, v in vars(self).items() if isinstance(v, Dataset)}
        return replace(self, **{name: replace(table) for name, table in tables.items()})


class Timing(NamedTuple):
    cpu_seconds: float
    wall_seconds: float


def clocks() -> Timing:
    """CPU time includes the child processes that have ended."""
    times = os.times()
    children = times.children_user + times.children_system
    return Timing(time.process_time() + children, time.perf_counter())


def clocked(work: Callable[[], Any]) -> tuple[Any, Timing]:
    start = clocks()
    result = work()
    end = clocks()
    return result, Timing(end[0] - start[0], end[1] - start[1])


def thread_limits(threads: int) -> dict[str, str]:
    """The environment that holds a new process's numerical libraries to this many threads."""
    libraries = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
    names = [*(f"{library}_NUM_THREADS" for library in libraries), "VECLIB_MAXIMUM_THREADS"]
    return dict.fromkeys(names, str(threads))


@dataclass(frozen=True)
class Requirement:
    """A Python distribution that a method needs."""

    name: str
    install_command: str

    def version(self) -> str | None:
        """The installed version, or None."""
        return _distribution_version(self.name)


@cache
def _distribution_version(name: str) -> str | None:
    import importlib.metadata

    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return None


Answer = TypeVar("Answer")
Setting = Mapping[str, Any]  # values of options, and perhaps a "criterion"


class Adapter(ABC, Generic[Answer]):
    """A method. The attributes declare what it handles; only `run` is timed."""

    task: ClassVar[str]
    name: str  # library/algorithm
    data_kinds: tuple[DataKind, ...] = DATA_KINDS
    criteria: Mapping[str, tuple[DataKind, ...]] = {}  # in order of preference
    options: tuple[Option, ...] = ()
    missing_values: bool = False
    interventions: bool = False
    exact: bool = False  # whether the answer is the optimum or the true value
    requirement: Requirement | None = None
    compiled: bool = False  # whether the algorithm runs as machine code, as in C++ or Rust
    # The options' defaults are matched across libraries. By kind of data, these are the settings
    # that the library itself starts from, where they differ, and the few to tune it over.
    library_defaults: Mapping[DataKind, Setting] = {}
    grid: Mapping[DataKind, Sequence[Setting]] = {}

    @abstractmethod
    def prepare(self, problem: Problem) -> Any:
        """Import the library and convert the input to its types. Compute nothing from the data."""

    @abstractmethod
    def run(self, prepared: Any) -> Any:
        """Do all the work. Nothing computed here may serve a later run."""

    @abstractmethod
    def decode(self, result: Any, problem: Problem) -> Answer:
        """Translate the library's result to the task's answer, without repairing it."""

    def timed_run(self, prepared: Any) -> tuple[Any, Timing]:
        """A method that runs in another process overrides this to use that process's clocks."""
        before = self._cpu_of_descendants()
        result, (cpu, wall) = clocked(lambda: self.run(prepared))
        return result, Timing(cpu + self._cpu_of_descendants() - before, wall)

    def _cpu_of_descendants(self) -> float:
        """Of the living ones, such as a pool's: `clocks` sees only those that have ended."""
        if not self.starts_processes:
            return 0.0
        import psutil

        total = 0.0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    @property
    def starts_processes(self) -> bool:
        """Looking for them takes a millisecond, so it is skipped for our own adapters."""
        return not sources.is_ours(type(self).__module__)

    def notes(self, problem: Problem) -> list[str]:
        """The settings that this library cannot match with the others'."""
        return []

    def other_work(self, problem: Problem) -> str | None:
        """How its work here differs from its native namesake's, so that times cannot compare."""
        return None

    def version(self) -> str:
        """Changes whenever the method's own code does, so that its runs are redone."""
        classes = (base for base in type(self).__mro__ if issubclass(base, Adapter))
        methods = (f for base in classes for f in vars(base).values() if inspect.isfunction(f))
        return sources.digest(*sorted({sources.version_of(f).encode() for f in methods}))

    def version_with(self, options: Mapping[str, Any]) -> str:
        """`version`, and that of any method which these options make it call."""
        return self.version()

    def declarations(self) -> dict[str, Any]:
        """What the method claims to handle, in JSON's types. Every record keeps this."""
        return {
            "data_kinds": list(self.data_kinds),
            "criteria": list(self.criteria),
            "constraints": [option.name for option in self.options if option.constraint],
            "missing_values": self.missing_values,
            "interventions": self.interventions,
            "exact": self.exact,
            "compiled": self.compiled,
        }

    def default_criterion(self, kind: DataKind) -> str | None:
        usable = [name for name, kinds in self.criteria.items() if kind in kinds]
        if usable and usable[0] in TESTS:
            usable.sort(key=lambda name: (name != default_test(kind), name != classical_test(kind)))
        return usable[0] if usable else None

    def check(self, problem: Problem) -> None:
        """Raise `UnsupportedError` if the declarations rule the problem out."""
        data, criterion = problem.data, problem.criterion
        if problem.kind not in self.data_kinds or (self.criteria and criterion is None):
            raise UnsupportedError(f"{self.name} does not take {problem.kind} data.")
        if criterion and problem.kind not in self.criteria.get(criterion, ()):
            usable = ", ".join(c for c, kinds in self.criteria.items() if problem.kind in kinds)
            raise UnsupportedError(
                f"{self.name} has no {criterion} for {problem.kind} data. "
                f"It has: {usable or 'none'}." + " Choose one with --criterion." * bool(usable)
            )
        if data.missing_cells and not self.takes_missing_values(problem):
            takers = (
                f"Use --criterion {name}, impute"
                for name in ("adaptive", "pnal")
                if problem.kind in self.criteria.get(name, ())
                and self.takes_missing_values(replace(problem, criterion=name))
            )
            raise UnsupportedError(
                f"{self.name} needs complete data here, and {data.missing_cells:,} cells are "
                f"missing. {next(takers, 'Impute')} them with --step knn, or choose a --method "
                "that takes them."
            )
        if data.interventions and not self.interventions:
            raise UnsupportedError(f"{self.name} does not take interventional data.")

    def takes_missing_values(self, problem: Problem) -> bool:
        return self.missing_values

    @property
    def is_native(self) -> bool:
        return self.name.startswith("native/")

    @property
    def installed(self) -> bool:
        return self.requirement is None or self.requirement.version() is not None

    @property
    def install_advice(self) -> str:
        needed = self.requirement
        return f"{needed.name} is not installed. Run {needed.install_command}." if needed else ""
