"""Parents that gain only together, as those of a parity gate do.

A search that takes only steps that gain never reaches them. So each node takes a few more parents,
the best one each time even at a loss, and keeps the best family on the way.
"""

import numpy as np

from bnbench_algorithms.criteria.score import Score
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.native.score_based.ties import best_first, first_best, tie_tolerance
from bnbench_networks.pdag import Pdag

_MOST_ADDED = 6
_MOST_LOST = 30.0  # of score, on the way
_LEAST_GAIN = 3.0  # among so many families, a smaller gain is often chance


def with_joint_parents(
    dag: Pdag, score: Score, knowledge: Knowledge, among: np.ndarray
) -> Pdag | None:
    """The DAG with such parents, or None if it lacks none. `among` flags the nodes to try."""
    nodes, grown = among.nonzero()[0].tolist(), dag.copy()
    gains = np.array([_look_ahead(dag, score, knowledge, among, node)[0] for node in nodes])
    if not gains.any():
        return None
    # A child often looks like a parent, so the node that gains most chooses first.
    for at in best_first(gains, tie_tolerance(score))[: np.count_nonzero(gains)]:
        for parent in _look_ahead(grown, score, knowledge, among, nodes[at])[1]:
            grown.orient(parent, nodes[at])
    return grown


def _look_ahead(
    dag: Pdag, score: Score, knowledge: Knowledge, among: np.ndarray, child: int
) -> tuple[float, list[int]]:
    """What the best further parents gain, and which they are; or 0 and none."""
    parents = sorted(dag.parents[child])
    free = knowledge.allowed[:, child] & among
    free[[*parents, *_descendants(dag, child)]] = False
    candidates, own = free.nonzero()[0], score.local(child, parents)
    if own == -np.inf:
        return 0.0, []
    added: list[int] = []
    best, kept, tolerance = 0.0, 0, tie_tolerance(score, [own])
    for _ in range(min(_MOST_ADDED, knowledge.parent_limit - len(parents), len(candidates))):
        gains = score.toggled(child, np.array(parents + added, np.int64), candidates) - own
        at = int(first_best(gains, tolerance))
        if gains[at] < -_MOST_LOST:
            break
        added.append(int(candidates[at]))
        candidates = candidates[candidates != added[-1]]
        if gains[at] > max(best + tolerance, _LEAST_GAIN):
            best, kept = float(gains[at]), len(added)
    return best, added[:kept]


def _descendants(dag: Pdag, node: int) -> set[int]:
    found: set[int] = set()
    generation = dag.children[node]
    while generation:
        found |= generation
        generation = {child for each in generation for child in dag.children[each]} - found
    return found
