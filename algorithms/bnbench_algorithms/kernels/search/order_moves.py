"""The move of best order score search (Andrews et al. 2023): a node goes to its best place."""

from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.jit import helper, inlined_helper, kernel
from bnbench_algorithms.kernels.search.grow_shrink import Trees, best_family
from bnbench_algorithms.kernels.search.node_sets import add, assign, has, size_of, toggle


class Families(NamedTuple):
    """An order of the nodes, with each one's best family among its predecessors."""

    nodes: np.ndarray  # [place]
    scores: np.ndarray  # [node]
    predecessors: np.ndarray  # [node]: a set of nodes, like the next two
    parents: np.ndarray
    considered: np.ndarray
    work: np.ndarray  # five sets


@kernel
def move(order: Families, trees: Trees, node: int, patience: int, bonus: np.ndarray) -> bool:
    """Put the node at its best place, and say whether that is a new one. If so, the last set of
    `order.work` holds the nodes disturbed."""
    start, best = _best_place(order, trees, node, patience, bonus)
    if best == start:
        return False
    step = 1 if best > start else -1
    for place in range(start, best, step):
        order.nodes[place] = order.nodes[place + step]
    order.nodes[best] = node
    refresh(order, trees, order.work[-1])
    return True


@helper
def _best_place(
    order: Families, trees: Trees, node: int, patience: int, bonus: np.ndarray
) -> tuple[int, int]:
    """The node's place, and the one where the order's score plus the place's `bonus` is highest,
    as the node slides each way in turn.

    When the node passes another, only those two have new predecessors. Each chooses its parents
    again only if it had considered the other. A slide ends once it has lost score and has added
    more than `patience` arcs.
    """
    nodes, work = order.nodes, order.work
    before_node, own_considered, before_other = work[0], work[1], work[2]
    parents, unused = work[3], work[4]
    start = best = size_of(order.predecessors[node])
    best_gain = bonus[start] + trees.tolerance
    for direction in range(-1, 2, 2):
        assign(before_node, order.predecessors[node])
        assign(own_considered, order.considered[node])
        own_score, own_arcs = order.scores[node], size_of(order.parents[node])
        gain, arcs, place = 0.0, 0, start + direction
        while 0 <= place < len(nodes) and (arcs <= patience or gain > 0):
            other = nodes[place]
            toggle(before_node, other)
            if has(order.considered[other], node):
                if has(trees.required[other], node):
                    break
                assign(before_other, order.predecessors[other])
                toggle(before_other, node)
                gain += (
                    best_family(trees, other, before_other, parents, unused) - order.scores[other]
                )
                arcs += size_of(parents) - size_of(order.parents[other])
            if has(own_considered, other):
                if has(trees.required[node], other):
                    break
                gain, arcs = gain - own_score, arcs - own_arcs
                own_score = best_family(trees, node, before_node, parents, own_considered)
                own_arcs = size_of(parents)
                gain, arcs = gain + own_score, arcs + own_arcs
            if gain + bonus[place] > best_gain:
                best_gain, best = gain + bonus[place] + trees.tolerance, place
            place += direction
    return start, best


@kernel
def refresh(order: Families, trees: Trees, disturbed: np.ndarray) -> None:
    """Follow a change of `order.nodes`. Each child and parent of a changed arc is `disturbed`."""
    before, old = order.work[0], order.work[1]
    for word in range(len(before)):
        before[word] = disturbed[word] = 0
    for place in range(len(order.nodes)):
        node = order.nodes[place]
        parents, considered = order.parents[node], order.considered[node]
        if _differ_within(order.predecessors[node], before, considered):
            assign(old, parents)
            order.scores[node] = best_family(trees, node, before, parents, considered)
            for word in range(len(old)):
                if old[word] != parents[word]:
                    disturbed[word] |= old[word] ^ parents[word]
                    add(disturbed, node)
        assign(order.predecessors[node], before)
        add(before, node)


@inlined_helper
def _differ_within(one: np.ndarray, other: np.ndarray, within: np.ndarray) -> bool:
    differences = 0
    for word in range(len(one)):
        differences |= (one[word] ^ other[word]) & within[word]
    return differences != 0
