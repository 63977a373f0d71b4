"""What the guide's tables share: a scenario in words, and a method's cell."""

from collections.abc import Sequence

from bnbench.guide.evidence import Evidence
from bnbench.guide.scenarios import Scenario
from bnbench.records.results import Result
from bnbench.reporting.formats import Cell, Linked, Valued
from bnbench.sweep.probing import FEWEST_COLUMNS

SECTION = "Guide"
EVIDENCE_TABLE = "guide-evidence"

_COMPLETENESS = {"yes": "complete", "no": "incomplete", "": ""}
_SYNONYMS = {
    "discrete": "categorical categories",
    "continuous": "gaussian numeric numbers",
    "no": "missing",
}
_IMPOSSIBLE = (
    "on most rows, or some held-out rows impossible: a fitted network gives some held-out row no "
    "probability, as maximum likelihood does to a case that it never saw. It can pass the check, "
    "but on that network it ranks as if it had given no answer."
)
_REFERENCE = (
    "the reference for errors: the other engines' errors are measured against its answers, so it "
    "has no error of its own to show. It passes on a network when another engine agrees with it."
)


def words_of(scenario: Scenario) -> str:
    named = scenario._replace(complete_data=_COMPLETENESS[scenario.complete_data])
    return " ".join(filter(None, named[1:]))


def span_of(size: str) -> str:
    """Its numbers of columns, such as `20..50`, for the page's filter."""
    fewest = FEWEST_COLUMNS.get(size, 0)
    above = [str(n - 1) for n in FEWEST_COLUMNS.values() if size and n > fewest]
    return f"{fewest}..{above[0] if above else 'any'}"


def tags_of(scenario: Scenario) -> str:
    """Further words that find it. What it does not depend on, it takes in all."""
    words = [
        scenario.data,
        span_of(scenario.size),
        _COMPLETENESS[scenario.complete_data] or "complete incomplete",
        scenario.condition or "ordinary",
        *(_SYNONYMS[word] for word in (scenario.data, scenario.complete_data) if word in _SYNONYMS),
    ]
    return " ".join(words)


def comparable_value(evidence: Evidence) -> float | None:
    """A mean over fewer networks is not to be sorted among the others."""
    whole = evidence.answered == len(evidence.networks)
    return evidence.value if whole and not evidence.is_reference else None


def summary_of(best: Evidence, runs: list[Result], *more: str) -> Cell:
    values = {"quality": comparable_value(best), "time": best.cpu_seconds}
    return Linked([best.label, Valued(f"{best.quality}, {best.time}", values), *more], runs)


def oddities(evidence: Sequence[Evidence]) -> list[str]:
    """Notes on the figures that are not numbers."""
    notes = [_IMPOSSIBLE] * any(each.rules_out_rows for each in evidence)
    return notes + [_REFERENCE] * any(each.is_reference for each in evidence)
