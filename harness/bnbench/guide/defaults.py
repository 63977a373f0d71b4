"""Where advice keeps to the defaults, because the simulated tables are unlike the one in hand."""

from collections.abc import Iterable, Sequence

from bnbench.api.learning import DEFAULT_METHOD
from bnbench.guide.evidence import Evidence
from bnbench.guide.scenarios import FAR, Scenario
from bnbench.sweep.probing import ProbedTable
from bnbench_algorithms.interface import registry
from bnbench_networks.dataset import DataKind
from bnbench_networks.errors import listing


def reason_for_default(
    task: str, table: ProbedTable, measured: Scenario, not_normal: Sequence[str], far_wider: bool
) -> str | None:
    """Why the task's default is advised; None if the ranking in the `measured` scenario decides."""
    mixed, incomplete = table.kind == "mixed", not table.complete
    # The guide has no tables with only a few such columns, and next to none with few rows too.
    covered = measured.condition == FAR and not table.few_rows
    named = f" ({listing(not_normal)})" if not_normal else ""
    reasons = {
        "structure": [
            (mixed, "It lets a continuous column cause a categorical one, which most forbid."),
            (incomplete, "It takes missing cells as they are, with no imputing step."),
            (
                (table.far_from_normal or bool(not_normal)) and not covered,
                f"It allows for columns that are far from normal{named}, between which other "
                "criteria can invent arcs.",
            ),
            (far_wider, "It stays quick, and keeps out chance arcs, on so wide a table."),
        ],
        "parameters": [
            (mixed, "It can fit a categorical node that has continuous parents."),
            (incomplete, "It uses the incomplete rows too."),
        ],
        "inference": [(mixed, "It picks an engine that can answer in the fitted network.")],
    }
    return " ".join(text for holds, text in reasons.get(task, []) if holds) or None


def default_learner(kind: DataKind, measured: Iterable[Evidence], scenario: Scenario) -> Evidence:
    """The guide's evidence for it, or an entry without figures if there is none."""
    criterion = registry.get(DEFAULT_METHOD).default_criterion(kind) or ""
    bare = Evidence(scenario, DEFAULT_METHOD, criterion, "", "", {}, "unchecked")
    return next((item for item in measured if item.call == bare.call), bare)
