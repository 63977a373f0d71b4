"""Scores of a categorical child with categorical parents.

As in Heckerman, Geiger and Chickering (1995), the child has `r` states, and its parents have `q`
configurations.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bnbench_algorithms.kernels.counting.contingency import (
    NO_COLUMN,
    Partition,
    entropy_within,
    partition,
    sum_strata,
    tabulate,
)
from bnbench_algorithms.kernels.counting.counter import RISING_SLOTS, RISING_STEPS, Counter
from bnbench_algorithms.kernels.indices import contains
from bnbench_algorithms.kernels.jit import helper, inlined_helper, kernel

LIKELIHOOD, PREDICTIVE, BDEU, BDS, BDJ, K2, BDLA = range(7)
_BDLA_SIZES = (0.25, 0.5, 1.0, 2.0, 4.0)


@kernel
def toggled_scores(
    counter: Counter,
    form: int,
    setting: float,
    child: int,
    parents: np.ndarray,
    candidates: np.ndarray,
    out: np.ndarray,
) -> None:
    """The family's score with each candidate added or, if it is a parent, removed.

    The child as a candidate stands for the family as it is. `setting` is the penalty for each
    parameter of a likelihood, or the equivalent sample size of a Dirichlet prior.
    """
    target = child + len(counter.codes) // 2 if form == PREDICTIVE else child
    toggle_each(counter, _score, (counter, form, setting), child, target, parents, candidates, out)


@inlined_helper
def toggle_each(
    counter: Counter,
    score: Callable[..., float],
    model: Any,
    child: int,
    target: int,
    parents: np.ndarray,
    candidates: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count the `target` column in each toggled family, and `score` that table under `model`."""
    configurations = 1.0
    for parent in parents:
        configurations *= counter.cards[parent]
    # All additions share one partition of the rows.
    split = partition(counter, parents, NO_COLUMN, target, candidates, True)
    for i, candidate in enumerate(candidates):
        if not contains(parents, candidate):
            states = tabulate(counter, split, NO_COLUMN if candidate == child else candidate)
            out[i] = score(model, split, states, configurations * states, child)
    # Each removal needs its own.
    for i, candidate in enumerate(candidates):
        if contains(parents, candidate):
            split = partition(counter, parents, candidate, target, candidates[:0], True)
            states = tabulate(counter, split, NO_COLUMN)
            out[i] = score(model, split, states, configurations / counter.cards[candidate], child)


@inlined_helper
def _score(
    model: tuple[Counter, int, float], split: Partition, states: int, q: float, child: int
) -> float:
    """Score the table just counted, for a child whose parents have `q` configurations."""
    counter, form, setting = model
    r, strata, stride = counter.cards[child], split.strata, split.cells + 1
    sizes, total, available = counter.sums[0, :strata], 0.0, 0
    if form == BDS:
        q = 0.0
        for state in range(states):
            sum_strata(counter, strata, counter.table[state * stride :][: split.cells], sizes)
            for size in sizes:
                q += size > 0
    prior = 1.0 if form == K2 else 0.5 if form == BDJ else setting / (q * r)
    # As in bnlearn, a root's BDJ is normalised as if the prior were K2's.
    prior_sum = 1.0 * r if form == BDJ and q == 1 else prior * r

    for state in range(states):
        counts = counter.table[state * stride :][: split.cells]
        if form == LIKELIHOOD:
            total += entropy_within(counter, strata, counts)
            available += counter.running[split.cells]
        elif form == PREDICTIVE:
            total += _predictive(counter, strata, counts, r)
        else:
            sum_strata(counter, strata, counts, sizes)
            if form == BDLA:
                total += _locally_averaged(counter, counts, sizes, q, r)
            else:
                total += log_rising(counter, prior, counts) - log_rising(counter, prior_sum, sizes)
    if form != LIKELIHOOD:
        return total
    # With missing values: the mean over the family's complete rows, times the number of all rows.
    return total * (len(counter.keys) / available) - setting * q * (r - 1) if available else -np.inf


@helper
def _predictive(counter: Counter, strata: int, counts: np.ndarray, r: int) -> float:
    """The target's states are the child's, doubled: even in training rows, odd in held-out ones."""
    keys, total = counter.cell_key, 0.0
    for stratum in range(strata):
        first, last = counter.first_cell[stratum], counter.first_cell[stratum + 1]
        size = 0
        for cell in range(first, last):
            size += 0 if keys[cell] % 2 else counts[cell]
        for cell in range(first, last):
            if counts[cell] and keys[cell] % 2:
                seen = counts[cell - 1] if cell > first and keys[cell - 1] + 1 == keys[cell] else 0
                total += counts[cell] * np.log(seen / size if seen else 1 / (r * (size + 1)))
    return total


@helper
def _locally_averaged(
    counter: Counter, counts: np.ndarray, sizes: np.ndarray, q: float, r: int
) -> float:
    """Average each configuration's marginal likelihood over five prior sample sizes."""
    priors, terms, total = len(_BDLA_SIZES), counter.terms, 0.0
    for k in range(priors):
        known = counter.rising[_rising_slot(counter, _BDLA_SIZES[k] / q)]
        for stratum in range(len(sizes)):
            terms[stratum * priors + k] = -_look_up(known, sizes[stratum])
        known = counter.rising[_rising_slot(counter, _BDLA_SIZES[k] / (q * r))]
        stratum = 0
        for cell in range(len(counts)):
            stratum += cell == counter.first_cell[stratum + 1]
            terms[stratum * priors + k] += _look_up(known, counts[cell])
    for stratum in range(len(sizes)):
        own, largest, mean = terms[stratum * priors :][:priors], -np.inf, 0.0
        if sizes[stratum]:
            for term in own:
                largest = max(largest, term)
            for term in own:  # as in bnlearn, a root averages the logarithms
                mean += term if q == 1 else np.exp(term - largest)
            total += mean / priors if q == 1 else largest + np.log(mean / priors)
    return total


@inlined_helper
def log_rising(counter: Counter, prior: float, counts: np.ndarray) -> float:
    """Σ lgamma(prior + count) − lgamma(prior)."""
    known, total = counter.rising[_rising_slot(counter, prior)], 0.0
    for count in counts:
        total += _look_up(known, count)
    return total


@inlined_helper
def _rising_slot(counter: Counter, prior: float) -> int:
    """Where the small rising factorials of `prior` are kept. A search meets few priors."""
    slot = int(abs(np.log(prior)) * 1e6) % RISING_SLOTS
    known = counter.rising[slot]
    if known[0] != prior:
        known[0], known[1], known[2] = prior, math.lgamma(prior), 0.0
        for step in range(RISING_STEPS - 1):
            known[step + 3] = known[step + 2] + np.log(prior + step)
    return slot


@helper
def _look_up(known: np.ndarray, count: int) -> float:
    if count < RISING_STEPS:
        return known[np.uint64(count + 2)]
    return log_gamma(known[0] + count) - known[1]


@inlined_helper
def log_gamma(x: float) -> float:
    """Stirling's series, which is exact to rounding from about 100 on."""
    inverse = 1 / x
    series = inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 * (1 / 1260)))
    return (x - 0.5) * np.log(x) - x + 0.5 * np.log(2 * np.pi) + series
