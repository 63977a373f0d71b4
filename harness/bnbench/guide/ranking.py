"""Which method the guide recommends in a scenario, and how sure it is."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean

from bnbench.guide.evidence import PASSED, UNTRIED, Evidence, by_label
from bnbench.wording import counted

RULE = (
    "Methods are ranked by their mean shortfall over the same networks. On each network, the "
    "shortfall runs from 0 for the best answer to 1 for none. It is the distance from the best "
    "figure as a share of the check's baseline, such as the empty graph's SHD, or for parameters "
    "the share of a row's likelihood that is lost. A tie goes to the method that passed more "
    "often, and then to the quicker."
)
_TIE = 0.001  # of the mean shortfall


class Ranking:
    """The methods that met the same networks, and passed on at least one."""

    def __init__(self, evidence: Iterable[Evidence]) -> None:
        once = {e.label: e for e in evidence}  # a learner of no family stands in all three
        passing = [e for e in once.values() if e.passes and e.metric]
        self._least: dict[str, list[float]] = {}  # by metric, the best loss on each network
        for metric in {e.metric for e in passing}:
            losses = (_losses(e) for e in passing if e.metric == metric)
            self._least[metric] = [min(own) for own in zip(*losses, strict=True)]
        self.shortfall = {e: fmean(self._shortfalls(e)) for e in passing}
        self._ties = list(self._tied(passing))
        self.order = [e for tie in self._ties for e in tie]

    def _shortfalls(self, evidence: Evidence) -> Iterator[float]:
        figures = _losses(evidence), self._least[evidence.metric], evidence.baselines
        for loss, least, baseline in zip(*figures, strict=True):
            if loss == math.inf:
                yield 1.0
            elif evidence.measure.near == math.inf:
                yield 0.0
            elif math.isnan(baseline):  # a log-likelihood
                yield -math.expm1(least - loss)
            else:
                yield min(1.0, (loss - least) / baseline) if baseline else float(loss > least)

    def _tied(self, passing: list[Evidence]) -> Iterator[list[Evidence]]:
        """A metric that its task lists first goes first, as a graph with directions does."""
        places = list(by_label())
        rest = sorted(passing, key=lambda e: (places.index(e.metric), self.shortfall[e]))
        while rest:
            bar = self.shortfall[rest[0]] + _TIE
            tie = [e for e in rest if e.metric == rest[0].metric and self.shortfall[e] <= bar]
            yield sorted(tie, key=lambda e: (-e.passes, e.cpu_seconds, e.label))
            rest = rest[len(tie) :]

    def of_libraries(self) -> dict[str, Evidence]:
        """The best method of each, the best library first."""
        best: dict[str, Evidence] = {}
        for evidence in self.order:
            best.setdefault(evidence.library, evidence)
        return best

    def leads(self, evidence: Evidence) -> int:
        """On how many networks it was the best, or about as good."""
        pairs = zip(_losses(evidence), self._least[evidence.metric], strict=True)
        return sum(loss < math.inf and _is_near(evidence, loss, least) for loss, least in pairs)

    def rival(self, evidence: Evidence) -> Evidence | None:
        """The best method of another library, or else the best other method."""
        others = [e for e in self.order if e.metric == evidence.metric and e.call != evidence.call]
        return min(others, key=lambda e: e.library == evidence.library, default=None)

    def sureness(self, evidence: Evidence) -> list[str]:
        """Counts in plain words. A scenario has too few networks for a test."""
        networks = counted(len(evidence.networks), "network")
        said = [f"Passed on {evidence.tally}."] * (evidence.verdict != PASSED)
        if len(self.order) == 1:
            return [*said, f"No other method passed on the {networks}."]
        said.append(f"Best or about as good on {self.leads(evidence)} of {networks}.")
        if rival := self.rival(evidence):
            other = "library" if rival.library != evidence.library else "method"
            record = ", ".join(f"{word} on {n}" for word, n in _record(evidence, rival).items())
            said.append(f"Against the best other {other}, {rival.label}: {record}.")
        equals = {e.call for e in self._ties[0] if e.passes == evidence.passes}
        if evidence is self.order[0] and (tied := len(equals) - 1):
            said.append(f"It ties with {counted(tied, 'other')}, and time decided.")
        return said


def _losses(evidence: Evidence) -> list[float]:
    """Infinite where there is no answer. Where only passing counts, also for one that failed."""
    metric = evidence.measure
    return [
        math.inf
        if math.isnan(value) or (metric.near == math.inf and verdict != PASSED)
        else metric.sign * value
        for value, verdict in zip(evidence.values, evidence.verdicts, strict=True)
    ]


def _is_near(evidence: Evidence, loss: float, least: float) -> bool:
    metric = evidence.measure
    if math.inf in (loss, least):
        return loss <= least
    return loss <= least + metric.near + metric.near_share * abs(least)  # one sample's noise


def _record(ours: Evidence, theirs: Evidence) -> dict[str, int]:
    counts = Counter(dict.fromkeys(("better", "about as good", "worse", "not compared"), 0))
    for a, b, *verdicts in zip(
        _losses(ours), _losses(theirs), ours.verdicts, theirs.verdicts, strict=True
    ):
        if any(verdict in UNTRIED for verdict in verdicts) or a == b == math.inf:
            counts["not compared"] += 1
        elif _is_near(ours, max(a, b), min(a, b)):
            counts["about as good"] += 1
        else:
            counts["better" if a < b else "worse"] += 1
    return +counts
