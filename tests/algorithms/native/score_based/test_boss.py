import math
import random
from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import bnbench
from bnbench_algorithms.criteria.score import Score
from bnbench_algorithms.criteria.scores import make_score
from bnbench_algorithms.interface.criteria import SCORES
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.native.score_based import boss, parent_trees
from support.simulate import KINDS, random_table


@pytest.mark.parametrize(("name", "kind"), [(n, k) for n, kinds in SCORES.items() for k in kinds])
def test_it_does_as_well_as_the_best_of_all_orders(name, kind):
    """Only exact search does better, where parents help together and not alone."""
    data = random_table(kind, 3, size=6, rows=400)
    trees = parent_trees.GrowShrinkTrees(make_score(data, name), Knowledge.from_options(data, {}))
    best = max(boss.Order(trees, list(nodes), math.inf).total() for nodes in permutations(range(6)))
    found, exact = (
        bnbench.learn(data, "boss", name, {"draws": 0}).score,
        bnbench.learn(data, "sm", name).score,
    )
    assert best - 1e-6 <= found <= exact + 1e-6


@pytest.mark.parametrize("kind", KINDS)
def test_a_move_is_the_best_of_all_places(kind, monkeypatch):
    monkeypatch.setattr(boss, "_PATIENCE", 100)
    data = random_table(kind, 5, size=9, rows=500)
    trees = parent_trees.GrowShrinkTrees(make_score(data, "bic"), Knowledge.from_options(data, {}))
    order = boss.Order(trees, np.random.default_rng(0).permutation(9).tolist(), math.inf)
    for node in range(9):
        others = [other for other in order.nodes.tolist() if other != node]
        places = ([*others[:at], node, *others[at:]] for at in range(9))
        best = max(boss.Order(trees, nodes, math.inf).total() for nodes in places)
        order._best_move(node)
        assert order.total() == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_of_the_columns_does_not_matter(kind):
    data = random_table(kind, 7, size=16, rows=2000)
    shuffled = data.select(np.random.default_rng(1).permutation(data.names))
    assert bnbench.compare(bnbench.learn(data).graph, bnbench.learn(shuffled).graph)["shd"] == 0


def test_budgets(monkeypatch):
    data = random_table("gaussian", 2, size=25, rows=300)
    short, long = (bnbench.learn(data, options={"iterations": n, "draws": 0}) for n in (0, 60))
    assert long.score >= short.score
    restarted = bnbench.learn(data, options={"iterations": 60, "restarts": 1, "draws": 0})
    assert restarted.score >= long.score - 1e-6
    assert bnbench.learn(data, options={"seconds": 1e-9}).graph.edges
    monkeypatch.setattr(parent_trees, "_MOST_KEPT", 20)
    assert bnbench.learn(data, options={"iterations": 60, "draws": 0}).graph == long.graph


def test_it_outscores_alarms_true_graph_and_is_the_default(dataset):
    learned = bnbench.learn(dataset("alarm"), criterion="bic")
    truth = bnbench.load_graph("alarm")
    score, data = make_score(dataset("alarm"), "bic"), dataset("alarm")
    true = sum(score.local(data.index(c), map(data.index, p)) for c, p in truth.parents().items())
    assert (learned.method, learned.score >= true) == ("native/boss", True)


def plain_family(score, child, predecessors, tolerance):
    parents = set()
    while True:
        steps = (parents ^ {node} for node in sorted(predecessors))
        best = max(steps, key=lambda step: score.local(child, step), default=parents)
        if score.local(child, best) <= score.local(child, parents) + tolerance:
            return parents
        parents = best


def test_the_trees_choose_as_plain_grow_shrink_does_past_64_columns():
    data = random_table("gaussian", 4, size=70, rows=300)
    score, nodes = make_score(data, "bic"), np.random.default_rng(0).permutation(70).tolist()
    trees = parent_trees.GrowShrinkTrees(score, Knowledge.none(70))
    order = boss.Order(trees, nodes, math.inf)
    order.settle(order.perturb(rng := random.Random(0)), rng)
    nodes = order.nodes.tolist()
    assert set(order.arcs()) == {
        (parent, child)
        for at, child in enumerate(nodes)
        for parent in plain_family(score, child, nodes[:at], trees.tolerance)
    }


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("last_call", [20, 40])
def test_what_a_score_raises_inside_the_kernel_reaches_the_caller(error, last_call):
    inner, calls = make_score(random_table("gaussian", 2, size=8, rows=300), "bic"), []

    class Failing(Score):
        def toggled(self, *family):
            calls.append(family)
            if len(calls) == last_call:
                raise error
            return inner.toggled(*family)

    with pytest.raises(error):
        boss.boss(Failing(), Knowledge.none(8), 0, None, None, 0)
    assert len(calls) == last_call


def test_draws_follow_the_tempered_scores_of_all_orders(monkeypatch):
    monkeypatch.setattr(boss, "_PATIENCE", 100)
    score = make_score(random_table("gaussian", 1, size=4, rows=40), "bic")
    trees = parent_trees.GrowShrinkTrees(score, Knowledge.none(4))
    orders = [boss.Order(trees, list(nodes), math.inf) for nodes in permutations(range(4))]
    totals = np.array([order.total() for order in orders])
    odds, expected = np.exp((totals - totals.max()) / boss._TEMPERATURE), Counter()
    for order, share in zip(orders, odds / odds.sum(), strict=True):
        expected[frozenset(order.arcs())] += share
    rng = np.random.default_rng(0)
    drawn = Counter(frozenset(orders[0].draw(rng).arcs()) for _ in range(4000))
    assert len(expected) > 3
    assert {arcs: drawn[arcs] / 4000 for arcs in expected} == pytest.approx(expected, abs=0.03)


def hubs(seed):
    network = bnbench.random_network(30, "gaussian", 3, None, seed, graph="scale-free")
    return network.graph, bnbench.sample(network, 2000, seed=seed)


def test_the_typical_graph_has_fewer_wrong_edges_around_hubs():
    wrong = Counter()
    for truth, frame in map(hubs, range(200, 208)):
        for draws in (0, None):
            graph = bnbench.learn(frame, options={"draws": draws}).graph
            wrong[draws] += bnbench.compare(graph, truth)["shd"]
        assert bnbench.compare(bnbench.learn(frame.iloc[:, ::-1]).graph, graph)["shd"] == 0
    assert wrong[None] < wrong[0]


def test_draws_keep_to_the_knowledge():
    _, frame = hubs(200)
    options = {"required": [("V9", "V1")], "forbidden": [("V1", "V2")], "max_parents": 2}
    parents = bnbench.learn(frame, options=options).graph.parents()
    assert "V9" in parents["V1"] and "V1" not in parents["V2"]
    assert max(map(len, parents.values())) == 2


def test_parents_that_gain_only_together_are_found_within_the_knowledge():
    bits = np.random.default_rng(0).integers(2, size=(1000, 3))
    frame = pd.DataFrame(np.c_[bits, bits.sum(axis=1) % 2], columns=list("abcd")).astype(str)

    def family_sizes(**options):
        return sorted(map(len, bnbench.learn(frame, options=options).graph.parents().values()))

    assert family_sizes() == [0, 0, 0, 3]
    assert family_sizes(iterations=0) == family_sizes(max_parents=2) == [0, 0, 0, 0]
    graph = bnbench.learn(frame, options={"tiers": [list("abc"), ["d"]]}).graph
    assert graph.parents()["d"] == list("abc")
