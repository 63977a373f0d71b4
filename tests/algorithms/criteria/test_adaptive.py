"""The default score: its parts against other libraries' fits, and its graphs on awkward tables."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln, logsumexp
from sklearn.linear_model import LogisticRegression

import bnbench
from bnbench_algorithms.criteria import softmax_score
from bnbench_algorithms.criteria.adaptive import adaptive_score
from bnbench_algorithms.criteria.scales import linearised, normal_scores
from bnbench_algorithms.criteria.scores import make_score
from bnbench_algorithms.kernels.criteria import table_scores
from bnbench_algorithms.kernels.criteria.shapes import shapes
from bnbench_networks.dataset import Dataset
from support.paths import TESTS


def mixed(seed, rows=600):
    return bnbench.random_simulator(8, "mixed", mixing="softmax", degree=3, seed=seed).sample(rows)


def columns(data):
    return np.flatnonzero(~data.is_continuous), np.flatnonzero(data.is_continuous)


@pytest.mark.parametrize("seed", range(4))
def test_continuous_parents_gain_what_a_logistic_regression_does(seed, monkeypatch):
    data = mixed(seed)
    (child, group, *_), (x, y, *_) = columns(data)
    score, labels = adaptive_score(data, 0.0, 1.0), data.column(child)

    def log_likelihood(*numbers):
        design = np.column_stack([np.eye(3)[data.column(group)], *map(data.column, numbers)])
        fit = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-9, max_iter=2000)
        return fit.fit(design, labels).predict_log_proba(design)[np.arange(data.rows), labels].sum()

    gain = score.local(child, [group, x, y]) - score.local(child, [group])
    expected = log_likelihood(x, y) - log_likelihood()
    assert gain == pytest.approx(expected, abs=softmax_score._TOLERANCE)  # where it stops
    for name in ("_TOLERANCE", "_RIDGE"):
        monkeypatch.setattr(softmax_score, name, 1e-8)
    score = adaptive_score(data, 0.0, 1.0)
    gain = score.local(child, [group, x, y]) - score.local(child, [group])
    assert gain == pytest.approx(expected, abs=1e-4)


def test_shared_slopes_score_as_a_least_squares_fit_does():
    rng = np.random.default_rng(0)
    group, x = rng.integers(3, size=500), rng.normal(size=500)
    y = group + x + rng.normal(size=500)
    data = Dataset.from_frame(pd.DataFrame({"g": group.astype(str), "x": x, "y": y}))
    squares = np.linalg.lstsq(np.column_stack([np.eye(3)[group], x]), y)[1][0]
    expected = -250 * math.log(2 * math.pi * squares / 496) - 248 - 5 * 3.0
    assert adaptive_score(data, 3.0, 1.0).local(2, [0, 1]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_screening_never_raises_a_score_and_keeps_every_gain(seed):
    data, rng, every = mixed(seed), np.random.default_rng(seed), np.arange(8)
    score = make_score(data, "adaptive")
    for child in [*every] * 3:
        parents = rng.choice(np.delete(every, child), rng.integers(4), replace=False)
        exact = [score.local(child, {*parents} ^ {c} - {child}) for c in every]
        assert score.toggled(child, parents, every) == pytest.approx(exact, abs=1e-6)
        screened, gaining = score.screened(child, parents, every), exact > np.array(exact[child])
        assert (screened <= np.array(exact) + 1e-6).all()
        assert screened[gaining] == pytest.approx(np.array(exact)[gaining], abs=1e-6)


def test_shapes_and_normal_scores_follow_their_definitions():
    column = np.random.default_rng(0).exponential(size=2000) + 1e6
    skewness, kurtosis = shapes(np.r_[np.nan, column][None])
    assert (skewness, kurtosis - 3) == pytest.approx((stats.skew(column), stats.kurtosis(column)))
    quantiles = stats.norm.ppf((stats.rankdata(column) - 0.5) / 2000)
    assert normal_scores(column) == pytest.approx(quantiles, abs=0.1)
    half = math.sqrt(2 / math.pi)  # the mean of a half-normal
    tied = normal_scores(np.array([0, 5, np.nan, 5, 0]))
    assert tied == pytest.approx([-half, half, np.nan, half, -half], nan_ok=True)


def test_a_distortion_is_undone_but_a_linear_relation_is_left_alone():
    rng = np.random.default_rng(0)
    a, b, z = rng.exponential(size=1000), rng.exponential(size=1000), rng.normal(size=1000)
    cells = {
        "a": a,
        "b": b,
        "total": a + b,
        "z": z,
        "skewed": np.exp(z + rng.normal(size=1000) / 2),
    }
    data = Dataset.from_frame(pd.DataFrame(cells))
    assert (linearised(data).values != data.values).any(axis=1).tolist() == [0, 0, 0, 0, 1]


DRAWS = {
    "skewed": lambda rng, n: rng.lognormal(0, 1.5, n),
    "counts": lambda rng, n: rng.negative_binomial(1, 0.3, n).astype(float),
    "zero-inflated": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "outlier": lambda rng, n: rng.normal(size=n) + 100 * (rng.permutation(n) == 0),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("categorical", [0, 6])
@pytest.mark.parametrize("rows", [300, 2000])
def test_awkward_columns_get_few_false_arcs_and_keep_true_ones(draw, categorical, rows):
    false = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        cells = {f"c{i}": rng.choice(list("abc"), rows) for i in range(categorical)}
        cells |= {f"x{i}": draw(rng, rows) for i in range(12 - categorical)}
        false += len(bnbench.learn(Dataset.from_frame(pd.DataFrame(cells))).graph.edges)
        cells["x1"] = np.where(rng.random(rows) < 0.7, cells["x0"], cells["x1"])
        assert ("x0", "x1") in bnbench.learn(Dataset.from_frame(pd.DataFrame(cells))).graph.marks()
    assert false / 10 <= 0.5


def learned(name):
    return bnbench.learn(TESTS / "inputs" / f"{name}.csv").graph


@pytest.mark.parametrize(
    ("name", "arcs"),
    [
        ("smoker", "smoker>cigs cigs>fev age>fev sex>fev"),
        ("dose-g", "treated>dose"),
        ("dose-mg", "treated>dose"),
        ("group-offset", "batch>t x>t"),
        ("total-hang", "wages>total other>total"),
        ("independent-skewed", ""),
    ],
)
def test_the_default_graph_of_an_awkward_table(name, arcs):
    assert set(learned(name).arcs()) == {tuple(arc.split(">")) for arc in arcs.split()}


def test_age_causes_death_and_parts_cause_their_total():
    assert ("age", "died") in learned("cohort").arcs()
    assert learned("total").parents()["total"] == ["x", "y"]


def test_bic_keeps_the_digits_of_groups_that_lie_far_apart():
    graph = bnbench.learn(TESTS / "inputs/group-offset.csv", criterion="bic").graph
    assert set(graph.marks()) == {("batch", "t"), ("t", "x")}


def test_gains_do_not_depend_on_units_or_offsets():
    data, every = bnbench.load_data(TESTS / "inputs/smoker.csv"), np.arange(5)
    moved = replace(data, values=data.values * [[1e-6], [1e6], [3]] + [[1], [1e9], [-1e4]])
    for child in every:
        parents = np.array([(child + 2) % 5])
        first, second = (
            make_score(d, "adaptive").toggled(child, parents, every) for d in (data, moved)
        )
        assert first - first[child] == pytest.approx(second - second[child], abs=1e-3)


@pytest.mark.parametrize(("rows", "states"), [(40, 3), (3000, 2), (3000, 40)])
def test_a_table_scores_its_mean_marginal_likelihood(rows, states):
    rng = np.random.default_rng(rows + states)
    codes = rng.choice(states, (4, rows), p=rng.dirichlet(np.ones(states)))
    codes[0] = np.where(rng.random(rows) < 0.8, codes[1], codes[0])
    data = Dataset(tuple("abcd"), (tuple(map(str, range(states))),) * 4, codes, np.empty((0, rows)))
    shares = (np.bincount(codes[0], minlength=states) + 0.5) ** table_scores.LEANING

    def expected(parents):
        counts = np.zeros([states] * (len(parents) + 1), int)
        np.add.at(counts, tuple(codes[[*parents, 0]]), 1)
        logs = [
            (gammaln(prior + counts) - gammaln(prior)).sum()
            - (gammaln(prior.sum() + counts.sum(-1)) - gammaln(prior.sum())).sum()
            for prior in np.outer(table_scores.STRENGTHS, 2 * shares / shares.sum())
        ]
        return logsumexp(logs, b=1 / 3)

    found = adaptive_score(data, 0.0, 2.0).toggled(0, np.array([1, 2]), np.arange(4))
    assert found == pytest.approx(list(map(expected, ([1, 2], [2], [1], [1, 2, 3]))), abs=1e-7)


def test_each_further_parent_of_a_gaussian_node_costs_less():
    data = Dataset.from_frame(pd.DataFrame(np.random.default_rng(0).normal(size=(300, 6))))
    score, bic = make_score(data, "adaptive"), make_score(data, "bic")
    for count in range(5):
        family = 0, np.arange(1, count + 1), np.arange(6)
        sizes = [count, *[count - 1] * count, *[count + 1] * (5 - count)]
        costs = [sum(math.log(6 / math.sqrt(k + 1)) for k in range(size)) for size in sizes]
        assert bic.toggled(*family) - score.toggled(*family) == pytest.approx(costs, abs=1e-3)
