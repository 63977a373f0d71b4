"""Counting against plain pandas and SciPy, on shapes that take each route."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln

from bnbench import Dataset
from bnbench_algorithms.criteria.independence import DataTest
from bnbench_algorithms.criteria.scores import make_score
from support.simulate import with_holes


def uneven_table(rows, cards, seed):
    rng = np.random.default_rng(seed)
    columns = [
        pd.Categorical.from_codes(rng.choice(r, rows, p=rng.dirichlet([0.5] * r)), range(r))
        for r in cards
    ]
    return Dataset.from_frame(pd.DataFrame(dict(enumerate(columns))))


def n_log_n(codes):
    counts = np.unique(codes, axis=1, return_counts=True)[1] if len(codes) else codes.shape[1:]
    return np.sum(counts * np.log(counts))


def complete(data, columns):
    codes = data.codes[list(columns)]
    return codes[:, (codes >= 0).all(axis=0)]


@pytest.mark.parametrize("holes", [0, 0.05])
@pytest.mark.parametrize("rows", [63, 64, 700, 2048, 2100])
@pytest.mark.parametrize("depth", [0, 1, 2, 4, 7])
def test_counts(rows, depth, holes):
    data = with_holes(uneven_table(rows, [3, 2, 4, 40, 1, *[2, 3, 5] * 6], depth), holes, depth)
    score, test = make_score(data, "loglik"), DataTest(data, "mi")
    child, *given = np.random.default_rng(rows + depth).permutation(23)[: depth + 1].tolist()
    others = [c for c in range(23) if c != child]
    scores = score.toggled(child, np.array(given, np.int64), np.array(others))
    p_values = test.p_values(child, given, others)
    for i, candidate in enumerate(others):
        parents = set(given) ^ {candidate}
        family = complete(data, [child, *parents])
        expected = (n_log_n(family) - n_log_n(family[1:])) * rows / family.shape[1]
        assert [scores[i], score.local(child, parents)] == pytest.approx([expected] * 2, abs=1e-8)

        rest = [c for c in given if c != candidate]
        table = complete(data, [child, *rest, candidate])
        g = 2 * (n_log_n(table) - n_log_n(table[1:]) - n_log_n(table[:-1]) + n_log_n(table[1:-1]))
        cards = data.cardinalities
        freedom = cards[rest].prod() * (cards[child] - 1) * (cards[candidate] - 1)
        expected = stats.chi2.sf(g, freedom) if freedom else 1
        alone = test.p_values(child, rest, [candidate])[0]
        assert [p_values[i], alone] == pytest.approx([expected] * 2, rel=1e-6)


@pytest.mark.parametrize("holes", [0, 0.05])
def test_the_statistics_of_all_pairs(holes):
    data = with_holes(uneven_table(600, [3, 2, 40, 1, 5], 0), holes, 0)
    expected = np.zeros((5, 5))
    for x, y in permutations(range(5), 2):
        pair = complete(data, [x, y])
        margins = n_log_n(pair[:1]) + n_log_n(pair[1:])
        expected[x, y] = 2 * (n_log_n(pair) - margins + n_log_n(pair[:0]))
    assert DataTest(data, "mi").pairwise_statistics() == pytest.approx(expected, abs=1e-8)


def test_65_binary_conditioning_variables():
    half = uneven_table(50, [2] * 67, 0)
    data = half.take(np.arange(100) % 50)
    data.codes[0, 50:] ^= 1  # each configuration now shows both states of the child
    parents = range(2, 67)
    assert DataTest(data, "mi").p_values(0, parents, [1])[0] == 1
    assert make_score(data, "loglik").local(0, parents) == pytest.approx(100 * np.log(0.5))
    assert make_score(data, "bic").local(0, parents) == pytest.approx(-np.log(100) / 2 * 2.0**65)


def test_large_counts_in_a_dirichlet_score():
    data = uneven_table(70_000, [3, 4, 2], 1)
    counts = pd.crosstab([data.codes[1], data.codes[2]], data.codes[0]).to_numpy()
    a = 2.5 / 24
    expected = (gammaln(counts + a) - gammaln(a)).sum()
    expected -= (gammaln(counts.sum(1) + 3 * a) - gammaln(3 * a)).sum()
    assert make_score(data, "bdeu", iss=2.5).local(0, [1, 2]) == pytest.approx(expected, rel=1e-12)


def test_a_focus_on_distinct_rows_changes_no_p_value():
    data = uneven_table(9000, [2, 3, 2, 3, 2, 2, 3, 2], 4)
    focused = DataTest(data, "mi")
    focused.largest_p_values(0, range(1, 8), range(1, 8), range(7), [])
    assert focused._state.focused[0] == np.unique(data.codes, axis=1).shape[1]
    for size in range(7):
        given = range(1, size + 1)
        expected = [DataTest(data, "mi").p_values(0, given, [c])[0] for c in range(1, 8)]
        assert focused.p_values(0, given, range(1, 8)) == pytest.approx(expected, rel=1e-8)
