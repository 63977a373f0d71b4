"""One graph for a sample of DAGs: that whose equivalence class is nearest to theirs on average."""

import math
from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from bnbench_algorithms.criteria.score import Score
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_networks.pdag import Pair, Pdag

_TIE_BREAK = 1e-4  # within a class, the likelier directions are preferred
_STARTS = 20
_CLEAR_GAIN = 1.0  # wrong edges


class ExpectedDistance:
    """The mean structural Hamming distance from a DAG's CPDAG to those of the sample."""

    def __init__(self, dags: Sequence[Pdag]) -> None:
        size = len(dags[0].nodes)
        self._directed, self._arcs, self._lines = shares = np.zeros((3, size, size))
        for dag in dags:
            cpdag = dag.cpdag()
            for counts, edges in zip(
                shares, (dag.arcs(), cpdag.arcs(), cpdag.lines()), strict=True
            ):
                counts[_index(edges)] += 1
        shares /= len(dags)
        self._lines += self._lines.T
        self.absent = 1 - self._directed - self._directed.T
        self._of_empty = float(self._directed.sum())

    def __call__(self, dag: Pdag) -> float:
        cpdag, arcs = dag.cpdag(), _index(dag.arcs())
        right = self._arcs[_index(cpdag.arcs())].sum() + self._lines[_index(cpdag.lines())].sum()
        distance = self._of_empty + self.absent[arcs].sum() - right
        return float(distance - _TIE_BREAK * self._directed[arcs].sum())

    def trimmed(self, dag: Pdag) -> Pdag:
        """Without the edges that most of the sample lacks."""
        return Pdag(len(dag.nodes), (arc for arc in dag.arcs() if self.absent[arc] <= 0.5))

    def doubtful(self, dag: Pdag) -> list[Pair]:
        """The pairs that the DAG or its class marks otherwise than most of the sample does."""
        cpdag, own = dag.cpdag(), self.absent.copy()
        for shares, edges in ((self._arcs, cpdag.arcs()), (self._lines, cpdag.lines())):
            own[_index(edges)] = own.T[_index(edges)] = shares[_index(edges)]
        outvoted = own < np.maximum.reduce([self.absent, self._arcs, self._arcs.T, self._lines])
        outvoted[_index(dag.arcs())] |= (self._directed < self._directed.T)[_index(dag.arcs())]
        return [(a, b) for a, b in np.argwhere(np.triu(outvoted | outvoted.T)).tolist()]


def _index(pairs: list[Pair]) -> tuple[np.ndarray, np.ndarray]:
    tails, heads = np.array(pairs, np.int64).reshape(-1, 2).T
    return tails, heads


def most_typical(dags: Sequence[Pdag], favourite: Pdag) -> Pdag:
    """The DAG, less its rare edges, that is nearest to all, if it clearly beats the `favourite`."""
    distance = ExpectedDistance(dags)
    distinct = {tuple(dag.arcs()): dag for dag in map(distance.trimmed, dags)}.values()
    # Rounded, or the order of the columns would settle a tie through the order of a sum.
    least, best = min(((round(distance(dag), 9), dag) for dag in distinct), key=itemgetter(0))
    return best if least < distance(favourite) - _CLEAR_GAIN else favourite


def consensus(dags: Sequence[Pdag], score: Score, knowledge: Knowledge) -> Pdag:
    """Take the best of a few of the DAGs, less their rare edges, and mend it pair by pair."""
    distance = ExpectedDistance(dags)
    best = min(map(distance.trimmed, dags[:: math.ceil(len(dags) / _STARTS)]), key=distance)
    least, before = distance(best), math.inf
    while least < before:
        before = least
        for pair in distance.doubtful(best):
            for changed in _changes(best, pair, score, knowledge):
                if (found := distance(changed)) < least - 1e-9:
                    best, least = changed, found
    return best


def _changes(dag: Pdag, pair: Pair, score: Score, knowledge: Knowledge) -> Iterator[Pdag]:
    """The other DAGs that the knowledge and the score allow, and that differ only in this pair."""
    if pair in knowledge.required or pair[::-1] in knowledge.required:
        return
    without = dag.copy()
    without.remove(*pair)
    if pair[0] in dag.adjacent[pair[1]]:
        yield without
    for parent, child in (pair, pair[::-1]):
        family = without.parents[child] | {parent}
        if (
            parent not in dag.parents[child]
            and knowledge.allowed[parent, child]
            and len(family) <= knowledge.parent_limit
            and not without.reaches(child, parent)
            and math.isfinite(score.local(child, family))
        ):
            joined = without.copy()
            joined.orient(parent, child)
            yield joined
