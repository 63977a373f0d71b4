"""The command that follows each piece of advice, quoted for a shell."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bnbench.api.inputs import DataSource
from bnbench.guide.evidence import Evidence
from bnbench.tasks.task import Guidance
from bnbench_networks.reading import ReadOptions


@dataclass(frozen=True)
class Commands:
    data: DataSource
    read: ReadOptions
    target: str | None

    def of(self, guidance: Guidance, best: Evidence | None = None) -> str:
        """Without `best`, the command uses its defaults."""
        data = str(self.data) if isinstance(self.data, str | Path) else "DATA"
        table = ["./" * data.startswith("-") + data, *_flags(self.read)]
        words = guidance.command(table, _method_flags(best) if best else [], self.target)
        return shlex.join(["bnbench", *words])


def _method_flags(best: Evidence) -> list[str]:
    criterion = ["--criterion", best.criterion] if best.criterion else []
    steps = [word for step in best.step_names for word in ("--step", step)]
    settings = [word for assignment in best.assignments for word in ("--set", assignment)]
    return ["--method", best.method, *criterion, *steps, *settings]


def _flags(read: ReadOptions) -> Iterator[str]:
    for name, value in read.given().items():
        if isinstance(value, Mapping):
            value = [f"{column}={','.join(labels)}" for column, labels in value.items()]
        for item in [value] if isinstance(value, str | int) else value:
            yield from (f"--{name.replace('_', '-')}", str(item))
