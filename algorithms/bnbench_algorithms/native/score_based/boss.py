"""Best order score search (Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld 2023).

Each node in turn moves to the place in the order where the graph that the order implies scores
best, until no move gains. We depart from the paper in six ways:

- The first order comes from the data, and random choices go by place in the order, so the order
  of the columns matters only through ties, where the lower column comes first.
- The search then goes on as an iterated local search: a few connected nodes are thrown to a random
  place, the nodes that this disturbs move again, and the result is kept unless it is worse.
- A node stops sliding once that has lost score and added more than a few arcs.
- After a move, only the nodes of the families that changed are tried again.
- Hill climbing finishes the graph, in place of the backward equivalence search.
- The learner then looks for parents that gain only together, and may answer with the most typical
  of some graphs drawn near the best.

The slide itself is in `kernels/search/order_moves.py`.
"""

import copy
import math
import random
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from bnbench_algorithms.criteria.score import Score
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.interface.options import MAX_PARENTS, SECONDS, START, Count, Option
from bnbench_algorithms.kernels.callbacks import raising
from bnbench_algorithms.kernels.search.node_sets import as_flags, has
from bnbench_algorithms.kernels.search.order_moves import Families, move, refresh
from bnbench_algorithms.native.learner import native_learner
from bnbench_algorithms.native.score_based.consensus import most_typical
from bnbench_algorithms.native.score_based.hill_climbing import hill_climbing
from bnbench_algorithms.native.score_based.joint_parents import with_joint_parents
from bnbench_algorithms.native.score_based.parent_trees import GrowShrinkTrees
from bnbench_algorithms.native.score_based.ties import best_first, first_best
from bnbench_networks.dataset import Dataset
from bnbench_networks.pdag import Pdag

ITERATIONS = Option(
    "iterations", Count | None, None, "the number of perturbations; by default 4 for each column"
)
RESTARTS = Option("restarts", Count, 0, "the further searches, each from a random order")
DRAWS = Option(
    "draws",
    Count | None,
    None,
    "the graphs drawn near the best, of which the most typical is returned; 0 returns the best",
)

_ITERATIONS_PER_NODE, _FEWEST_ITERATIONS, _MOST_ITERATIONS = 4, 80, 1000
_LARGEST_GROUP = 4
_PATIENCE = 4  # the arcs that a losing slide may add
_USUAL_DRAWS = 20
_TEMPERATURE = 1.5  # above 1, so that a few draws cross between peaks
_MOST_COLUMNS = 129  # beyond this, the last two steps would take longer than the search


@native_learner(
    "boss", "dag", (ITERATIONS, SECONDS, RESTARTS, DRAWS, MAX_PARENTS, START), preferred="adaptive"
)
def learn_by_boss(
    data: Dataset,
    criterion: str,
    score: Score,
    knowledge: Knowledge,
    seed: int,
    iterations: int | None,
    seconds: float | None,
    restarts: int,
    draws: int | None,
) -> Pdag:
    order = _best_order(score, knowledge, seed, iterations, seconds, restarts)
    best = hill_climbing(score, replace(knowledge, start=order.arcs()))
    thorough = iterations != 0 and knowledge.size <= _MOST_COLUMNS
    if thorough and (grown := with_joint_parents(best, score, knowledge, ~data.is_continuous)):
        # No order implies these families, so the draws would lose them.
        return hill_climbing(score, replace(knowledge, start=tuple(grown.arcs())))
    if draws is None:  # categories gain nothing, and whoever names a score wants its best graph
        usual = thorough and criterion == "adaptive" and data.kind == "gaussian"
        draws = _USUAL_DRAWS if usual else 0
    rng = np.random.default_rng(seed)
    return most_typical([order.draw(rng) for _ in range(draws)], best) if draws else best


def boss(
    score: Score,
    knowledge: Knowledge,
    seed: int,
    iterations: int | None,
    seconds: float | None,
    restarts: int,
) -> Pdag:
    """The search alone, for the methods that start from its graph."""
    order = _best_order(score, knowledge, seed, iterations, seconds, restarts)
    return hill_climbing(score, replace(knowledge, start=order.arcs()))


def _best_order(
    score: Score,
    knowledge: Knowledge,
    seed: int,
    iterations: int | None,
    seconds: float | None,
    restarts: int,
) -> "Order":
    """With `seconds` and no `iterations`, the searches share the time and use all of it."""
    started, rng, size = time.perf_counter(), random.Random(seed), knowledge.size
    if iterations is None and seconds is None:
        iterations = min(max(_ITERATIONS_PER_NODE * size, _FEWEST_ITERATIONS), _MOST_ITERATIONS)
    trees = GrowShrinkTrees(score, knowledge)
    # Causes that are independent of each other depend on little, so they come first.
    ranked = best_first(-trees.dependence, trees.tolerance)
    nodes = ranked[knowledge.allowed.sum(axis=0)[ranked].argsort(kind="stable")].tolist()
    found = []
    for search in range(1, restarts + 2):
        deadline = started + (seconds or math.inf) * search / (restarts + 1)
        order = Order(trees, _after_parents(nodes, knowledge.start), deadline)
        order.converge(rng)
        for _ in count() if iterations is None else range(iterations):
            if order.is_late():
                break
            trial = order.copy()
            trial.settle(trial.perturb(rng), rng)
            order = trial if trial.total() >= order.total() - order.tolerance else order
        found.append(order)
        rng.shuffle(nodes)
    return found[first_best(np.array([order.total() for order in found]), trees.tolerance)]


def _after_parents(nodes: list[int], arcs: Iterable[tuple[int, int]]) -> list[int]:
    """The nearest order that the arcs agree with."""
    if not arcs:
        return nodes.copy()
    import networkx as nx

    graph = nx.DiGraph(list(arcs))
    graph.add_nodes_from(nodes)
    place = {node: at for at, node in enumerate(nodes)}
    return list(nx.lexicographical_topological_sort(graph, place.__getitem__))


class Order:
    """An order of the nodes, with each one's best family among its predecessors."""

    def __init__(self, trees: GrowShrinkTrees, nodes: list[int], deadline: float) -> None:
        self._trees, self._deadline, self.tolerance = trees, deadline, trees.tolerance
        size, words = trees.state.required.shape
        before, parents, considered = np.full((3, size, words), -1)  # every family is out of date
        work = np.empty((5, words), np.int64)
        self._families = Families(
            np.array(nodes, np.int64), np.zeros(size), before, parents, considered, work
        )
        self._no_bonus = np.zeros(size)
        self._refresh()

    def copy(self) -> "Order":
        other = copy.copy(self)
        other._families = Families(*[array.copy() for array in self._families])
        return other

    @property
    def nodes(self) -> np.ndarray:
        return self._families.nodes

    def total(self) -> float:
        return float(self._families.scores.sum())

    def arcs(self) -> tuple[tuple[int, int], ...]:
        children, parents = as_flags(self._families.parents, len(self.nodes)).nonzero()
        return tuple(zip(parents.tolist(), children.tolist(), strict=True))

    def is_late(self) -> bool:
        return time.perf_counter() > self._deadline

    def converge(self, rng: random.Random) -> None:
        """The paper's main loop: move every node, until a whole round gains nothing."""
        before = -math.inf
        while self.total() > before + self.tolerance:
            before = self.total()
            self.settle(self.nodes.tolist(), rng)

    def settle(self, nodes: list[int], rng: random.Random) -> None:
        """Move each of these nodes, and then those that a move disturbs."""
        rng.shuffle(nodes)
        waiting, unsettled = deque(nodes), set(nodes)
        while waiting and not self.is_late():
            node = waiting.popleft()
            if disturbed := self._best_move(node):
                waiting.extend([other for other in disturbed if other not in unsettled])
                unsettled.update(disturbed)
            unsettled.remove(node)

    def perturb(self, rng: random.Random) -> list[int]:
        """Put a random connected group at a random place, and return the nodes disturbed."""
        nodes = self.nodes.tolist()
        group, size = [rng.choice(nodes)], rng.randint(2, _LARGEST_GROUP)
        near = np.zeros(len(nodes), bool)
        while len(group) < size:
            near |= self._neighbours(group[-1])
            near[group] = False
            if not (choices := self._in_order(near)):
                break
            group.append(rng.choice(choices))
        for node in group:
            nodes.remove(node)
        at = rng.randint(0, len(nodes))
        nodes[at:at] = group
        self.nodes[:] = _after_parents(nodes, self._trees.required)
        return self._refresh()

    def draw(self, rng: np.random.Generator) -> Pdag:
        """Move each node to a place drawn with odds of exp(score / temperature): a Gibbs sweep.

        The place with the best score plus Gumbel noise is such a draw.
        """
        size = len(self.nodes)
        noise = rng.gumbel(scale=_TEMPERATURE, size=(size, size))
        for node, bonus in zip(self.nodes.tolist(), noise, strict=True):
            raising(move, self._families, self._trees.state, node, _PATIENCE, bonus)
        return Pdag(size, self.arcs())

    def _best_move(self, node: int) -> list[int]:
        """Put the node at the place where the order scores best, and return the nodes disturbed."""
        moved = raising(move, self._families, self._trees.state, node, _PATIENCE, self._no_bonus)
        return self._disturbed() if moved else []

    def _refresh(self) -> list[int]:
        """Let the families follow a change of the order, and return the nodes disturbed."""
        raising(refresh, self._families, self._trees.state, self._families.work[-1])
        return self._disturbed()

    def _disturbed(self) -> list[int]:
        return self._in_order(as_flags(self._families.work[-1], len(self.nodes)))

    def _neighbours(self, node: int) -> np.ndarray:
        parents = self._families.parents
        return as_flags(parents[node], len(parents)) | has(parents.T, node)

    def _in_order(self, chosen: np.ndarray) -> list[int]:
        return self.nodes[chosen[self.nodes]].tolist()
