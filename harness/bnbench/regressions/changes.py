"""What comparing two sweeps finds, and the thresholds that it goes by."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import isfinite
from typing import Any, Literal, get_args

from bnbench_networks.errors import UserError

Regression = Literal["broken", "less accurate", "slower"]
Kind = Literal[
    Regression, "within noise", "fixed", "more accurate", "faster", "new", "gone", "not compared"
]
REGRESSIONS: tuple[Kind, ...] = get_args(Regression)
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Thresholds:
    """A change must pass all that apply to it. `docs/regressions.md` explains each."""

    tolerance: float = 0.01  # as a share of the old figure
    allow: Mapping[str, float] = field(default_factory=dict)  # by metric, in its own units
    alpha: float = 0.001
    slowdown: float = 2.0
    min_seconds: float = 0.02

    def __post_init__(self) -> None:
        if not all(size >= 0 for size in (self.tolerance, self.min_seconds, *self.allow.values())):
            raise UserError("--tolerance, --allow and --min-seconds take numbers of 0 or more.")
        if not 0 < self.alpha <= 0.5:
            raise UserError("--alpha takes a number above 0, and at most 0.5.")
        if not self.slowdown > 1:
            raise UserError("--slowdown takes a factor above 1, such as 1.5.")


@dataclass(frozen=True, kw_only=True)
class Change:
    """Of one method, at one setting, on one dataset."""

    kind: Kind
    task: str
    method: str
    dataset: str
    criterion: str | None
    settings: str  # with any steps
    seeds: list[int]
    old_version: str | None  # of the library, and of the method's code
    new_version: str | None
    detail: str
    metric: str | None = None
    old: float | None = None  # the mean over the seeds; of a time, the median
    new: float | None = None


@dataclass(frozen=True)
class Diff:
    """What `diff` found between two sweeps: all the `changes`, and the `regressions` among them."""

    changes: list[Change]  # the regressions first
    compared: int  # pairs of runs
    versions: dict[str, dict[str, list[str]]]  # by library, and then "old" or "new"
    notes: list[str]

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.kind in REGRESSIONS]

    def to_json(self) -> dict[str, Any]:
        """JSON has no infinity, so an infinite figure is null."""
        content = asdict(self)
        for change in content["changes"]:
            change |= {k: None for k in ("old", "new") if change[k] and not isfinite(change[k])}
        return content | {"regressions": len(self.regressions)}
