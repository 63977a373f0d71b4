"""Race the advised candidates on the table itself."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bnbench.advice import Advice
from bnbench.api.inputs import DataSource, is_built_in
from bnbench.guide.evidence import assignments
from bnbench.guide.gathering import settings_of
from bnbench.records.results import results_of
from bnbench.reporting.build import report
from bnbench.sweep.experiment import load_experiment, write_experiment
from bnbench.sweep.plan import Plan
from bnbench.sweep.runner import sweeping
from bnbench.tasks import TASKS
from bnbench_networks import storage
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import UserError
from bnbench_networks.reading import ReadOptions


@dataclass(frozen=True)
class Entrant:
    method: str
    criterion: str | None
    steps: str
    status: str
    metric: str
    value: float | None
    cpu_seconds: float | None
    settings: str = ""


def race(
    data: DataSource,
    advice: Advice,
    out: str | Path | None = None,
    *,
    read: ReadOptions | None = None,
    time_limit: float | None = None,
) -> list[Entrant]:
    """Cross-validate the candidates, as a sweep in `out`, and return them best first."""
    metrics = {t.name: t.guidance.raced_by for t in TASKS.values() if t.guidance}
    raced = [advised for advised in advice.recommendations if metrics[advised.task]]
    if not raced:
        raise UserError("There is no candidate to race.")
    task, folder = raced[0].task, Path(out or "out/race")
    options: dict[str, Any] = {"target": advice.target} if advice.target else {"bootstraps": 0}
    runs = [
        {
            "methods": [e.method],
            "criteria": [e.criterion] * bool(e.criterion),
            "steps": e.step_names,
            "options": e.settings,
        }
        for e in raced[0].candidates
    ]
    entry = {"data": _as_file(data, folder), "read": (read or ReadOptions()).given()}
    settings = {"datasets": [entry | {"validate": True}], "options": options, "runs": runs}
    path = write_experiment(folder / "race-experiment.toml", settings)
    experiment = load_experiment(path, time_limit=time_limit)
    with sweeping(Plan(experiment, folder).runs(), experiment, folder) as records:
        report(folder)
    metric = TASKS[task].metric(str(metrics[task]))
    entrants = (
        Entrant(
            *(r.method, r.criterion, r.steps, r.status),
            *(metric.key, r[metric.key], r["cpu_seconds"]),
            settings=", ".join(assignments(settings_of(r))),
        )
        for r in results_of(records)
    )
    return sorted(
        entrants,
        key=lambda e: (
            math.inf if e.value is None else metric.sign * round(e.value, 9),
            e.cpu_seconds or math.inf,
        ),
    )


def _as_file(data: DataSource, folder: Path) -> str:
    if isinstance(data, str | Path):
        return data if isinstance(data, str) and is_built_in(data) else str(Path(data).resolve())
    from bnbench_networks.reading.objects import as_frame

    folder.mkdir(parents=True, exist_ok=True)
    path = (folder / "race-table.parquet").resolve()
    with storage.replacing(path) as draft:
        (data.to_frame() if isinstance(data, Dataset) else as_frame(data)).to_parquet(draft)
    return str(path)
