"""Batches of independence tests, written once for every kind of data."""

from typing import Any, NamedTuple

import numpy as np

from bnbench_algorithms.kernels.counting.cell_moments import Mixed
from bnbench_algorithms.kernels.counting.counter import Counter
from bnbench_algorithms.kernels.counting.focus import focus_on
from bnbench_algorithms.kernels.criteria.discrete_tests import discrete_statistics
from bnbench_algorithms.kernels.criteria.distributions import p_value
from bnbench_algorithms.kernels.criteria.gaussian import Scatter
from bnbench_algorithms.kernels.criteria.gaussian_tests import gaussian_statistics
from bnbench_algorithms.kernels.criteria.mixed import mixed_statistics
from bnbench_algorithms.kernels.criteria.one_hot_tests import OneHot, one_hot_statistics
from bnbench_algorithms.kernels.indices import contains
from bnbench_algorithms.kernels.jit import generic, helper, kernel

# statistics(state, form, target, given, candidates, out) writes to `out[i]` the statistic and the
# degrees of freedom of the target against candidate i, given the other columns of `given`. Unless
# `given` is empty, an upper bound may stand for a statistic whose p-value is surely 1.
statistics = generic(
    {
        Counter: discrete_statistics,
        Scatter: gaussian_statistics,
        Mixed: mixed_statistics,
        OneHot: one_hot_statistics,
    }
)


def _nothing(state: Any, columns: np.ndarray, tests: float, depth: int) -> None:
    pass


expect_tests = generic({Counter: focus_on, Scatter: _nothing, Mixed: _nothing, OneHot: _nothing})


class Workspace(NamedTuple):
    chosen: np.ndarray  # the current subset, as positions in the pool
    given: np.ndarray
    batch: np.ndarray  # the candidates tested given that subset
    places: np.ndarray  # their positions among all the candidates
    results: np.ndarray
    weakest: np.ndarray  # [candidate]: the statistic and degrees of freedom last looked up


def make_workspace(columns: int) -> Workspace:
    chosen, given, batch, places = np.empty((4, columns + 1), np.int64)
    return Workspace(chosen, given, batch, places, *np.empty((2, columns + 1, 2)))


@kernel
def search_subsets(
    state: Any,
    work: Workspace,
    form: int,
    alpha: float,
    target: int,
    candidates: np.ndarray,
    fixed: np.ndarray,
    pool: np.ndarray,
    smallest: int,
    largest: int,
    tried: np.ndarray,
    p_values: np.ndarray,
    witnesses: np.ndarray,
) -> None:
    """The kernel of `IndependenceTest.separate`, which describes it."""
    waiting = len(candidates)
    for i in range(waiting):
        p_values[i], work.weakest[i, 1] = -1.0, -1.0
    for i in range(len(fixed)):
        work.given[i] = fixed[i]
    for size in range(smallest, min(largest, len(pool)) + 1):
        if waiting and len(fixed) + size >= 2:
            _announce(state, work.batch, target, candidates, fixed, pool, size)
        chosen, given = work.chosen[:size], work.given[: len(fixed) + size]
        subset = given[len(fixed) :]
        for i in range(size):
            chosen[i] = i
        while waiting:
            for i in range(size):
                subset[i] = pool[chosen[i]]
            count = 0
            for i, candidate in enumerate(candidates):
                if p_values[i] <= alpha and _is_new(candidate, subset, target, tried):
                    work.batch[count], work.places[count] = candidate, i
                    count += 1
            if count:
                statistics(state, form, target, given, work.batch[:count], work.results)
            for j in range(count):
                i, statistic, freedom = work.places[j], work.results[j, 0], work.results[j, 1]
                # At equal degrees of freedom, a larger statistic cannot raise the p-value.
                if freedom == work.weakest[i, 1] and statistic >= work.weakest[i, 0]:
                    continue
                work.weakest[i, 0], work.weakest[i, 1] = statistic, freedom
                p_values[i] = max(p_values[i], p_value(form, statistic, freedom))
                if p_values[i] > alpha:
                    waiting -= 1
                    for k in range(witnesses.shape[1]):
                        witnesses[i, k] = subset[k] if k < size else -1
            if not _advance(chosen, len(pool)):
                break


@kernel
def pair_statistics(state: Any, work: Workspace, form: int, out: np.ndarray) -> None:
    """The statistic of every pair given nothing; 0 on the diagonal."""
    for x in range(len(out)):
        work.batch[x], out[x, x] = x, 0.0
        if x:
            statistics(state, form, x, work.given[:0], work.batch[:x], work.results)
        for y in range(x):
            out[x, y] = out[y, x] = work.results[y, 0]


@helper
def _announce(
    state: Any,
    columns: np.ndarray,
    target: int,
    candidates: np.ndarray,
    fixed: np.ndarray,
    pool: np.ndarray,
    size: int,
) -> None:
    """Tell the state which columns the search stays among, and the tests at this `size`."""
    if len(candidates) + len(fixed) + len(pool) > 64:
        return
    columns[0], count = target, 1
    for group in (candidates, fixed, pool):
        for column in group:
            if not contains(columns[:count], column):
                columns[count], count = column, count + 1
    # Candidates share the work of a subset, unless each is left out of it in turn. Those tests are
    # sure to be made, so they count double.
    shrinking = len(candidates) > 0 and contains(fixed, candidates[0])
    tests = 2.0 * len(candidates) if shrinking else min(len(candidates), 6)
    for chosen in range(size):
        tests *= (len(pool) - chosen) / (chosen + 1)
    expect_tests(state, columns[:count], tests, len(fixed) + size - shrinking)


@helper
def _is_new(candidate: int, subset: np.ndarray, target: int, tried: np.ndarray) -> bool:
    if contains(subset, candidate):
        return False
    if candidate > target or len(tried) == 0:
        return True
    new = False
    for column in subset:
        new |= not tried[candidate, column]
    return new


@helper
def _advance(chosen: np.ndarray, count: int) -> bool:
    """Step to the next combination in lexicographic order; False after the last."""
    size = len(chosen)
    for i in range(size - 1, -1, -1):
        if chosen[i] < count - size + i:
            chosen[i] += 1
            for j in range(i + 1, size):
                chosen[j] = chosen[j - 1] + 1
            return True
    return False
