"""The adaptive score of a categorical child with categorical parents.

Each row of the child's table has a Dirichlet prior that leans towards the child's common states.
The marginal likelihood is averaged over three strengths of that prior, because real tables range
from logical gates to weak tendencies. Unlike BDeu's, the prior does not thin out as a table grows.
"""

import math
from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.counting.contingency import Partition, sum_strata
from bnbench_algorithms.kernels.counting.counter import Counter
from bnbench_algorithms.kernels.criteria.discrete_scores import log_gamma, toggle_each
from bnbench_algorithms.kernels.jit import inlined_helper, kernel

STRENGTHS = (0.03, 0.3, 3.0)  # imaginary rows for each configuration
LEANING = 1 / 3  # the power of a state's share to which its prior is proportional
_LISTED = 128  # counts below this are looked up
_NEGLIGIBLE = -40.0  # exp of this is lost in rounding beside 1


class Tables(NamedTuple):
    """A column has a slot for each of its states, and then one for their sum."""

    counter: Counter
    first_slot: np.ndarray  # [column]
    priors: np.ndarray  # [slot, strength]
    rising: np.ndarray  # [slot, count, strength]: lgamma(prior + count) − lgamma(prior)


def make_tables(counter: Counter, scale: float) -> Tables:
    first_slot = np.r_[0, (counter.cards + 1).cumsum()]
    priors = np.zeros((first_slot[-1], len(STRENGTHS)))
    rising = np.empty((len(priors), _LISTED + 1, len(STRENGTHS)))
    tables = Tables(counter, first_slot, priors, rising)
    _fill_priors(tables, scale)
    return tables


@kernel
def _fill_priors(tables: Tables, scale: float) -> None:
    """The entry after the listed counts holds lgamma(prior)."""
    counter, priors, rising = tables.counter, tables.priors, tables.rising
    for column in range(len(counter.cards)):
        first, states = tables.first_slot[column], counter.cards[column]
        shares = priors[first : first + states + 1, 0]
        if counter.first_bitset[column] >= 0:
            for state in range(states):
                shares[state] = counter.totals[counter.first_bitset[column] + state]
        else:
            for code in counter.codes[column]:
                shares[code] += 1
        total = 0.0
        for state in range(states):
            shares[state] = (shares[state] + 0.5) ** LEANING
            total += shares[state]
        shares[states] = total
        for slot in range(first, first + states + 1):
            share = priors[slot, 0] / total
            for k in range(len(STRENGTHS)):
                prior = priors[slot, k] = scale * STRENGTHS[k] * share
                rising[slot, 0, k], rising[slot, _LISTED, k] = 0.0, math.lgamma(prior)
                for count in range(1, _LISTED):
                    rising[slot, count, k] = rising[slot, count - 1, k] + np.log(prior + count - 1)


@kernel
def toggled_scores(
    tables: Tables,
    form: int,
    setting: float,
    child: int,
    parents: np.ndarray,
    candidates: np.ndarray,
    out: np.ndarray,
) -> None:
    """As the kernel of this name in `discrete_scores`."""
    toggle_each(tables.counter, _score, tables, child, child, parents, candidates, out)


@inlined_helper
def _score(tables: Tables, split: Partition, states: int, q: float, child: int) -> float:
    """Of the table just counted."""
    counter, first, r = tables.counter, tables.first_slot[child], tables.counter.cards[child]
    slots, sizes = counter.scratch[: split.cells], counter.sums[0, : split.strata]
    for cell in range(len(slots)):
        slots[cell] = first + counter.cell_key[cell] % np.uint32(r)
    weak = middle = strong = 0.0
    for state in range(states):
        counts = counter.table[state * (split.cells + 1) :][: split.cells]
        for cell in range(len(counts)):
            a, b, c = _log_rising(tables, slots[cell], counts[cell])
            weak, middle, strong = weak + a, middle + b, strong + c
        sum_strata(counter, split.strata, counts, sizes)
        for size in sizes:
            a, b, c = _log_rising(tables, first + r, size)
            weak, middle, strong = weak - a, middle - b, strong - c
    return _log_mean_exp(weak, middle, strong)


@inlined_helper
def _log_rising(tables: Tables, slot: int, count: int) -> tuple[float, float, float]:
    priors, rising, at = tables.priors, tables.rising, np.uint64(slot)
    if count < _LISTED:
        row = np.uint64(count)
        return rising[at, row, 0], rising[at, row, 1], rising[at, row, 2]
    return (
        log_gamma(priors[at, 0] + count) - rising[at, _LISTED, 0],
        log_gamma(priors[at, 1] + count) - rising[at, _LISTED, 1],
        log_gamma(priors[at, 2] + count) - rising[at, _LISTED, 2],
    )


@inlined_helper
def _log_mean_exp(a: float, b: float, c: float) -> float:
    top, second, third = max(a, b, c), max(min(a, b), min(max(a, b), c)), min(a, b, c)
    total = 1.0
    for gap in (second - top, third - top):
        if gap > _NEGLIGIBLE:
            total += np.exp(gap)
    return top + np.log(total / 3)
