"""A node's parents among its predecessors, by the grow-shrink trees of Andrews et al. (2023).

The paper grows until nothing gains, and then shrinks. We take the best step of either kind each
time, because one call to the score prices both. Of steps that tie, the lowest column wins.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from bnbench_algorithms.criteria.score import KernelScore, Score, WithArcCost
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.kernels.search.grow_shrink import (
    CHILD,
    LONGEST_WALK,
    STEP,
    UNKNOWN,
    VERTEX,
    Trees,
)
from bnbench_algorithms.kernels.search.node_sets import as_sets
from bnbench_algorithms.native.score_based.ties import best_first, tie_tolerance

_MOST_CANDIDATES = 128  # of a node, so that a family's cost does not grow with a wide table
_MOST_KEPT = 2_000_000  # families, of about 100 bytes each


class GrowShrinkTrees:
    """A kernel walks the `state`, and calls back here for each family that it has not yet met."""

    def __init__(self, score: Score, knowledge: Knowledge) -> None:
        size = knowledge.size
        self.required = knowledge.required
        free = knowledge.allowed.T & ~knowledge.must_be_adjacent()
        alone, gains = _single_parents(score, free)
        # Ten times a single move's, since a node's slide sums many gains.
        self.tolerance = 10 * tie_tolerance(score, alone.tolist())
        self.dependence = gains.sum(axis=1, where=gains > 0)
        candidates = [_shortlist(c, free[c], gains[c], self.tolerance) for c in range(size)]
        screen, arc_cost = _screening(score)
        width = max(map(len, candidates), default=1)
        padded, required = np.full((size, width), -1), np.zeros((size, size), bool)
        for child, own in enumerate(candidates):
            padded[child, : len(own)] = own
        for parent, child in knowledge.required:
            required[child, parent] = True
        kept = min(_MOST_KEPT, 200 * size**2)
        vertices = np.empty(kept + LONGEST_WALK + 1, VERTEX)
        vertices[UNKNOWN] = -np.inf, 0, 0, 0, UNKNOWN
        state = Trees(
            price=0,
            tolerance=self.tolerance,
            arc_costs=np.full(size, arc_cost),
            required=as_sets(required),
            candidates=padded,
            keys=np.random.default_rng(0).integers(2**63, size=size),
            buckets=np.zeros(1 << (kept // 16).bit_length(), np.int32),
            vertices=vertices,
            steps=np.empty(8 * kept + LONGEST_WALK * width + 1, STEP),
            status=np.zeros(5, np.int64),
            parents=np.empty(size, np.int64),
            prices=np.empty(width),
            ranks=np.empty((2, width), np.int64),
        )
        self._price = _pricing(screen, candidates, knowledge.parent_limit, state)
        self.state = state._replace(price=id(self._price))


def _shortlist(child: int, free: np.ndarray, gains: np.ndarray, tolerance: float) -> np.ndarray:
    """The child itself, and then its possible parents."""
    others = free.nonzero()[0]
    if len(others) > _MOST_CANDIDATES:
        others = np.sort(others[best_first(gains[others], tolerance)[:_MOST_CANDIDATES]])
    return np.concatenate(([child], others))


def _single_parents(score: Score, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each child's score without parents, and `[child, parent]`: what that one would gain."""
    scores, none = np.full(free.shape, -np.inf), np.empty(0, np.int64)
    for child, row in enumerate(free | np.eye(len(free), dtype=bool)):
        scores[child][row] = score.screened(child, none, row.nonzero()[0])
    alone = scores.diagonal().copy()
    scores -= np.where(alone > -np.inf, alone, np.inf)[:, None]
    return alone, scores


def _screening(score: Score) -> tuple[Callable[..., None], float]:
    """`screened`, writing to its last argument, and the cost of an arc, which that leaves out.

    A Gaussian family is scored in a microsecond or two, so each layer of Python on the way counts.
    """
    inner, cost = (score.score, score.cost) if type(score) is WithArcCost else (score, 0.0)
    if type(inner) is KernelScore:
        return partial(inner.kernel, inner.state, inner.form, inner.setting), cost

    def screen(child: int, parents: np.ndarray, candidates: np.ndarray, out: np.ndarray) -> None:
        out[...] = inner.screened(child, parents, candidates, cost)

    return screen, cost


def _pricing(
    screen: Callable[..., None], candidates: list[np.ndarray], limit: int, trees: Trees
) -> Callable[[], None]:
    """The function that scores the family which the kernel asks for, and each step from it."""
    asked, families = trees.status[CHILD:], [trees.parents[:count] for count in range(limit + 1)]
    prices = [trees.prices[: len(own)] for own in candidates]

    def price() -> None:
        child, count = asked.tolist()
        own, out = candidates[child], prices[child]
        if count < limit:
            screen(child, families[count], own, out)
        else:
            possible = np.isin(own, [child, *families[count]])
            screen(child, families[count], own[possible], scores := np.empty(possible.sum()))
            out[...] = -np.inf
            out[possible] = scores

    return price
