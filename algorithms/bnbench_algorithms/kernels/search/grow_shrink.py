"""The walk down a grow-shrink tree (Andrews et al. 2023), which grows where it is first walked.

A vertex is a child with a set of parents. Its steps are the nodes whose addition or removal gains,
best first. Paths that reach the same parents share a vertex, which a 64-bit hash finds.
"""

from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.callbacks import call_python
from bnbench_algorithms.kernels.criteria.arc_costs import charge
from bnbench_algorithms.kernels.jit import helper, inlined_helper
from bnbench_algorithms.kernels.search.node_sets import add, assign, has, list_members, toggle
from bnbench_algorithms.kernels.search.ranking import rank_few, settle_ties

VERTEX = np.dtype(
    [("score", "f8"), ("key", "i8"), ("first", "i4"), ("end", "i4"), ("same_bucket", "i4")], True
)
STEP = np.dtype([("node", "i4"), ("vertex", "i4")])
UNKNOWN = 0  # in place of a vertex
LONGEST_WALK = 2048  # there is always room for this many new vertices

# The entries of `Trees.status`. The last two tell `Trees.price` which family to score.
VERTICES, STEPS, FAILED, CHILD, PARENT_COUNT = range(5)


class Trees(NamedTuple):
    price: int  # the `id` of a Python function that fills `prices`
    tolerance: float
    arc_costs: np.ndarray  # [node]: all alike; `price` leaves them out
    required: np.ndarray  # [child]: a set of nodes
    candidates: np.ndarray  # [child, slot]: the child, its possible parents, and then -1
    keys: np.ndarray  # [node]: a family's key mixes its child's with those of its parents
    buckets: np.ndarray  # [low bits of a key]: the last vertex that has them
    vertices: np.ndarray
    steps: np.ndarray
    status: np.ndarray
    # Workspace.
    parents: np.ndarray
    prices: np.ndarray  # [slot]: the family's score with that candidate toggled
    ranks: np.ndarray  # [2, slot]


@helper
def best_family(
    trees: Trees, child: int, predecessors: np.ndarray, parents: np.ndarray, considered: np.ndarray
) -> float:
    """Take the best step that the predecessors allow, until none gains, and return the score.

    It fills `parents` and `considered`. The choice stands while none of the latter joins or leaves
    the predecessors.
    """
    vertices, steps = trees.vertices, trees.steps
    if not _has_room(trees, LONGEST_WALK):  # forgetting costs time, and changes no answer
        trees.status[VERTICES] = trees.status[STEPS] = 0
        for bucket in range(len(trees.buckets)):
            trees.buckets[bucket] = UNKNOWN
    assign(parents, trees.required[child])
    assign(considered, parents)
    here = vertices[_vertex(trees, child, parents, ~trees.keys[child] * 3)]
    if here["score"] == -np.inf:  # in every order alike, so it must not swamp the others' digits
        return 0.0
    at = here["first"]
    while at < here["end"]:
        step = steps[at]
        node, at = step["node"], at + 1
        add(considered, node)
        if has(predecessors, node):
            toggle(parents, node)
            if step["vertex"] == UNKNOWN:
                step["vertex"] = _vertex(trees, child, parents, here["key"] ^ trees.keys[node])
            there = vertices[step["vertex"]]
            if there["score"] > here["score"]:  # or rounding could lead in a circle
                here, at = there, there["first"]
            else:
                toggle(parents, node)
    return here["score"]


@inlined_helper
def _has_room(trees: Trees, more: int) -> bool:
    steps = trees.status[STEPS] + more * len(trees.prices)
    return (trees.status[VERTICES] + more < len(trees.vertices)) & (steps < len(trees.steps))


@inlined_helper
def _vertex(trees: Trees, child: int, parents: np.ndarray, key: int) -> int:
    """Find the family's vertex, or score the family and make one."""
    status, bucket = trees.status, key & (len(trees.buckets) - 1)
    found = trees.buckets[bucket]
    while found != UNKNOWN and trees.vertices[found]["key"] != key:
        found = trees.vertices[found]["same_bucket"]
    if found != UNKNOWN or status[FAILED] or not _has_room(trees, 1):
        return found
    status[CHILD], status[PARENT_COUNT] = child, list_members(parents, trees.parents)
    if not call_python(trees.price):
        status[FAILED] = 1
        return UNKNOWN
    members = trees.parents[: status[PARENT_COUNT]]
    charge(trees.arc_costs, child, members, trees.candidates[child], trees.prices)
    status[VERTICES] += 1
    new = trees.vertices[status[VERTICES]]
    new["score"], new["key"], new["first"] = trees.prices[0], key, status[STEPS]
    new["same_bucket"], trees.buckets[bucket] = trees.buckets[bucket], status[VERTICES]
    status[STEPS] += _list_steps(
        trees.candidates[child],
        trees.prices,
        trees.tolerance,
        trees.ranks,
        trees.steps[status[STEPS] :],
    )
    new["end"] = status[STEPS]
    return status[VERTICES]


@helper
def _list_steps(
    candidates: np.ndarray, prices: np.ndarray, tolerance: float, ranks: np.ndarray, out: np.ndarray
) -> int:
    """The candidates that gain, best first. Returns their number, and overwrites `prices`."""
    bar, count, gaining, order = prices[0] + tolerance, 0, ranks[0], ranks[1]
    for slot in range(1, len(candidates)):
        gaining[count], prices[count] = candidates[slot], prices[slot]
        count += (prices[slot] > bar) & (candidates[slot] >= 0)
    rank_few(prices[:count], order)
    settle_ties(prices[:count], order, tolerance)
    for i in range(count):
        out[i]["node"], out[i]["vertex"] = gaining[order[i]], UNKNOWN
    return count
