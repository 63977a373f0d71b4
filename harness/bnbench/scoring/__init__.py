"""Check a user's methods, and rank them among the others."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bnbench.api.inputs import is_built_in
from bnbench.plugins.loading import load_plugin
from bnbench.records.results import Result
from bnbench.reporting.formats import write_table
from bnbench.reporting.ranks.paired import Comparison
from bnbench.scoring import field
from bnbench.scoring.cache import run_with_cache
from bnbench.scoring.ranking import Standing, compare, entrant, rank, ranking_table, widest
from bnbench.sweep.experiment import check_runs, write_experiment
from bnbench.tasks import TASKS
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.adapter import Adapter
from bnbench_algorithms.interface.criteria import ADDED
from bnbench_networks import catalogue, standard
from bnbench_networks.errors import UserError, unknown

log = logging.getLogger("bnbench")

TIME_LIMIT = 20.0
SEEDS = 3
_MOST_SEEDS = 1000
_CHECK_LIMIT = 10.0
_TINY_ROWS = 80


@dataclass(frozen=True)
class Failure:
    method: str
    dataset: str
    status: str
    reason: str


@dataclass(frozen=True)
class Scored:
    """What `score` found: every method's rank, and how yours compare with each library's best."""

    methods: list[str]  # the file's own
    standings: list[Standing]  # everyone's, on all the datasets that each takes
    failures: list[Failure]  # of the file's own
    rejected: list[str]  # those that failed on every tiny table, and so ran no further
    report: Path
    rankings: Sequence[Standing] = ()  # those, and the places on the fewer datasets of others
    comparisons: Sequence[Comparison] = ()  # of the file's own with each library's best


@dataclass(frozen=True)
class _Entry:
    adapter: Adapter
    criterion: str | None = None

    @property
    def name(self) -> str:
        return entrant(self.adapter.name, self.criterion)

    def block(self, datasets: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
        own = {o.name: options[o.name] for o in self.adapter.options if o.name in options}
        criteria = [self.criterion] if self.criterion else []
        block = {"methods": [self.adapter.name], "criteria": criteria, "options": own}
        return block | {"task": self.adapter.task, "datasets": datasets}


def score(
    file: str | Path,
    datasets: Sequence[str] = (),
    out: str | Path | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
    fetch: bool = False,
) -> Scored:
    """Rank the methods and criteria that `file` registers. `options` go to those alone.

    `seeds` is how many times each method runs on each dataset.
    """
    seeds = SEEDS if seeds is None else seeds
    if not isinstance(seeds, int) or not 1 <= seeds <= _MOST_SEEDS:
        raise UserError(f"The number of seeds must be from 1 to {_MOST_SEEDS}.")
    file, options = Path(file).resolve(), options or {}
    folder = Path(out or Path("out", f"score-{file.stem}"))
    entries = _entries(file, options)
    chosen = [_locate(name) for name in ([datasets] if isinstance(datasets, str) else datasets)]
    limit = TIME_LIMIT if time_limit is None else time_limit

    log.info("Checking %s on tiny tables.", ", ".join(entry.name for entry in entries))
    blocks = [entry.block(TASKS[entry.adapter.task].field.tiny, options) for entry in entries]
    check_limit = _CHECK_LIMIT if time_limit is None else limit
    path = _write_experiment(folder / "check", file, blocks, check_limit, rows=_TINY_ROWS)
    checked = run_with_cache(path, jobs, fetch, [])
    rejected = [e.name for e in entries if _is_broken([r for r in checked if _name(r) == e.name])]
    failures = _failures(
        [r for r in checked if _name(r) in rejected and r.status != "unsupported"], file
    )
    names = [entry.name for entry in entries]
    if len(rejected) == len(entries):
        return Scored(names, [], failures, rejected, path.parent / "runs.csv")

    tables = {
        task: chosen or TASKS[task].field.datasets
        for task in (entry.adapter.task for entry in entries if entry.name not in rejected)
    }
    rivals = {task: [n for n in field.rivals(task) if n not in names] for task in tables}
    blocks = [e.block(tables[e.adapter.task], options) for e in entries if e.name not in rejected]
    blocks += [{"task": t, "methods": rivals[t], "datasets": tables[t]} for t in tables]
    log.info("Running the field. Results that are stored are reused.")
    path = _write_experiment(folder, file, blocks, limit, seeds)
    results = run_with_cache(
        path, jobs, fetch, [name for listed in rivals.values() for name in listed]
    )
    rankings, comparisons = rank(results), compare(results, names)
    failures += _failures([result for result in results if _name(result) in names], file)
    shown = results + [result for result in checked if _name(result) in rejected]
    report = write_table(ranking_table(rankings, comparisons, shown, names), folder / "tables")
    return Scored(names, widest(rankings), failures, rejected, report, rankings, comparisons)


def _entries(file: Path, options: Mapping[str, Any]) -> list[_Entry]:
    """A score enters through hill climbing, and a test through PC."""
    plugin = load_plugin(file)
    entries = [_Entry(adapter) for adapter in plugin.methods]
    entries += [
        _Entry(registry.get("pc" if ADDED[c].sort == "test" else "hc"), c) for c in plugin.criteria
    ]
    if not entries:
        raise UserError(
            f"{file.name} registers no method. "
            'Put @bnbench.structure_learner("mine/NAME") above a function; see docs/adding.md.'
        )
    known = {option.name for entry in entries for option in entry.adapter.options}
    for name in sorted(options.keys() - known):
        raise unknown("option", name, sorted(known))
    return entries


def _locate(dataset: str) -> str:
    if is_built_in(dataset):
        return dataset
    if not Path(dataset).is_file():
        raise unknown("dataset or file", dataset, [*catalogue.DATASETS, *standard.names()])
    return str(Path(dataset).resolve())


def _name(result: Result) -> str:
    return entrant(result.method, result.criterion)


def _is_broken(checks: list[Result]) -> bool:
    statuses = {check.status for check in checks} - {"unsupported"}
    return bool(statuses) and "ok" not in statuses


def _write_experiment(
    folder: Path,
    file: Path,
    blocks: list[dict[str, Any]],
    limit: float,
    seeds: int = 1,
    rows: int | None = None,
) -> Path:
    def label(dataset: str) -> str:
        return Path(dataset).name + (f"-{rows}" if rows else "")

    check_runs(seeds)
    runs = []
    for block in blocks:
        for dataset in block["datasets"]:
            options = block.get("options", {}) | TASKS[block["task"]].field.options.get(dataset, {})
            kept = {key: block[key] for key in ("methods", "criteria") if block.get(key)}
            runs.append(kept | {"datasets": [label(dataset)], "options": options})
    datasets = dict.fromkeys(dataset for block in blocks for dataset in block["datasets"])
    settings = {
        "plugins": [str(file)],
        "time_limit": limit,
        "seeds": list(range(seeds)),
        "datasets": [{"data": name} | ({"rows": rows} if rows else {}) for name in datasets],
        "runs": runs,
    }
    return write_experiment(folder / "score-experiment.toml", settings)


def _failures(results: list[Result], file: Path) -> list[Failure]:
    """One that several seeds share is given once."""
    failed = (result for result in results if not result.ok)
    return list(
        dict.fromkeys(Failure(_name(r), r.dataset, r.status, _explain(r, file)) for r in failed)
    )


def _explain(result: Result, file: Path) -> str:
    """The reason, with the line at fault, or else the line where the method starts."""
    reason: str = result.reason.removeprefix("MethodError: ")
    if f"{file.name}, line" in reason or result.status in ("unsupported", "no-data"):
        return reason
    trace = result.record.get("traceback", "")
    if lines := re.findall(rf'{re.escape(str(file))}", line (\d+)', trace):
        return (
            f"{file.name}, line {lines[0 if 'most recent call first' in trace else -1]}: {reason}"
        )
    owner = ADDED.get(result.criterion or "") or registry.get(result.method)
    code = getattr(getattr(owner, "function", None), "__code__", None)
    if code is None:
        return reason
    return f"{Path(code.co_filename).name}, function at line {code.co_firstlineno}: {reason}"
