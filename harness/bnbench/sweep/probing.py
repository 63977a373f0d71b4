"""How a method is put to a scenario of the guide."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bnbench.tasks import TASKS
from bnbench_algorithms.criteria.scales import not_normal
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.adapter import Adapter, Problem
from bnbench_algorithms.interface.options import resolve
from bnbench_networks.dataset import DataKind, Dataset

SIZES = "small is under 20 variables, medium 20 to 50, and large over 50"

FEWEST_COLUMNS = {"small": 0, "medium": 20, "large": 51}
FEW_ROWS = 10  # for each column
_MOST_NOT_NORMAL = 1 / 4  # the share of the columns


class ProbedTable(NamedTuple):
    kind: DataKind  # of the predictors, for a classifier
    size: str
    complete: bool
    few_rows: bool = False
    far_from_normal: bool = False  # never a table with categories, which make numbers mixtures


def probed_table(data: Dataset, task: str, options: Mapping[str, Any]) -> ProbedTable:
    size = [size for size, fewest in FEWEST_COLUMNS.items() if len(data.names) >= fewest][-1]
    complete, few_rows = not data.missing_cells, data.rows < FEW_ROWS * len(data.names)
    far_from_normal = data.kind == "gaussian" and not_normal(data).mean() > _MOST_NOT_NORMAL
    if TASKS[task].takes_target:
        target = data.index(options.get("target") or data.names[-1])
        data = data.select(name for i, name in enumerate(data.names) if i != target)
    return ProbedTable(data.kind, size, complete, few_rows, bool(far_from_normal))


def areas_of(task: str, declared: Mapping[str, Any]) -> Sequence[str]:
    """The kinds of method, in the guide's rows, that a method answers to."""
    guidance = TASKS[task].guidance
    return guidance.areas(declared) if guidance else []


def offers_of(library: str) -> dict[str, Any]:
    """With this, a partial sweep's records tell what a library lacks from what was not run."""
    own = [a for name, a in registry.methods().items() if name.startswith(f"{library}/")]
    own = [adapter for adapter in own if areas_of(adapter.task, adapter.declarations())]
    areas = {area for adapter in own for area in areas_of(adapter.task, adapter.declarations())}
    return {"methods": len(own), "areas": sorted(areas)}


def steps_needed(
    adapter: Adapter, data: Dataset, kind: DataKind, criteria: Sequence[str] = ()
) -> list[str]:
    """The imputation and discretisation without which the method would decline the table."""
    criterion = criteria[0] if criteria else adapter.default_criterion(kind)
    posed = Problem(data, criterion, resolve(adapter.options, {}))
    needed = {
        "knn": data.missing_cells and not adapter.takes_missing_values(posed),
        "quantile": kind not in adapter.data_kinds and "discrete" in adapter.data_kinds,
    }
    guidance = TASKS[adapter.task].guidance
    return [step for step in guidance.steps if needed[step]] if guidance else []
