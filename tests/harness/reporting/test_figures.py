"""The report's ranks and figures, on results made up here."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bnbench.api.comparing import compare
from bnbench.metrics.verdicts import classify_edges
from bnbench.reporting.figures import draw_figures, speed_up, tradeoff
from bnbench.reporting.figures.style import Style, styled
from bnbench.reporting.ranks import rank_findings, rank_tables, statistics
from bnbench.reporting.ranks.leagues import leagues
from bnbench.tasks import all_metrics
from bnbench_algorithms import wrappers
from bnbench_algorithms.interface import registry
from bnbench_networks import catalogue
from bnbench_networks.graph import Graph
from support.report_records import result


def grid(values):
    return [
        result(f"lib{j}/m", f"d{i}", int(value))
        for (i, j), value in np.ndenumerate(np.array(values))
    ]


def by_scope(results):
    return {league.scope: league for league in leagues(results, "structure", all_metrics()["shd"])}


def random_dag(rng, size=7):
    pairs = combinations(rng.permutation(size).astype(str).tolist(), 2)
    return Graph(map(str, range(size)), [pair for pair in pairs if rng.random() < 0.35])


def test_each_library_keeps_a_look_of_its_own_beside_a_users():
    libraries = {name.partition("/")[0] for name in registry.methods()}
    wrapped = {path.stem.replace("_", "-") for path in Path(wrappers.__path__[0]).iterdir()}
    style = Style([*libraries, "mine"])
    for library in libraries & wrapped:
        assert style.point(library) == Style([library, "a", "b"]).point(library)
    shown = [*libraries & wrapped, "native", "mine"]
    assert len({style.point(name)["markeredgecolor"] for name in shown}) == len(shown) > 10


def test_ranks_and_intervals_agree_with_scipy():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(12, 5)) + np.arange(5) / 3).argsort().argsort()
    (league,) = by_scope(grid(values)).values()
    ranks = stats.rankdata(values, axis=1)
    assert league.mean_ranks.sort_index().tolist() == pytest.approx(ranks.mean(axis=0))
    interval = stats.ttest_1samp(ranks[:, 2], 0).confidence_interval()
    assert statistics.intervals(league.by_network).loc["lib2/m"].tolist() == pytest.approx(interval)


def test_bars_join_the_longest_runs():
    ranks = np.array([1, 1.5, 2, 3, 5])
    assert statistics.alike(abs(ranks[:, None] - ranks) > 1) == [(0, 2), (2, 3)]


def test_seeds_and_sizes_of_a_network_count_once():
    results = [
        result(method, f"big-{rows}", shd, network="big", seed=seed)
        for rows in range(6)
        for seed in range(5)
        for method, shd in (("a/m", 0), ("b/m", 1))
    ]
    (league,) = by_scope([*results, result("a/m", "x", 1), result("b/m", "x", 0)]).values()
    assert league.mean_ranks.tolist() == [1.5, 1.5]
    assert league.networks == 2


def test_failures_come_last_and_have_no_total():
    shds = {
        "flaky/m": (0, "timeout"),
        "steady/m": (9, 9),
        "broken/m": ("error", "invalid"),
        "skeleton/m": (None, None),
        "absent/m": ("not-installed",) * 2,
    }
    results = [result(m, d, s) for m in shds for d, s in zip("xy", shds[m], strict=True)]
    (table,) = rank_tables(results)
    assert [(row[1], row[3], row[7], row[8]) for row in table.figures[1:]] == [
        ("steady/m", 1.5, 0, 18),
        ("flaky/m", 1.75, 1, None),
        ("broken/m", 2.75, 2, None),
    ]
    notes = " ".join(table.notes)
    assert "answer of: skeleton/m" in notes
    assert "Not installed: absent/m" in notes


def test_nobody_is_ranked_on_other_datasets_than_its_rivals():
    results = [*grid([[1, 2, 3]] * 3), result("late/m", "d0", 0), result("lib0/m", "own", 0)]
    league, widest = by_scope(results).values()
    assert (widest.datasets, widest.mean_ranks.index[0]) == (["d0"], "late/m")
    assert (list(league.runs), league.datasets) == (
        ["lib0/m", "lib1/m", "lib2/m"],
        ["d0", "d1", "d2"],
    )
    assert list(league.left_out.values()) == [["late/m"], ["own"]]
    assert "No method of late is in this ranking." in rank_findings(results)[0]


def test_a_method_is_not_last_for_a_kind_of_data_that_it_declines():
    tables = {"d": {}, "g": {"kind": "gaussian"}, "holes": {"holes": 3}}
    shds = {"narrow/m": (0, "unsupported", "unsupported"), "a/m": (1, 1, 1), "b/m": (2, 2, 2)}
    found = by_scope(
        [result(m, d, s, **tables[d]) for m in shds for d, s in zip(tables, shds[m], strict=True)]
    )
    assert {scope: list(league.mean_ranks.index) for scope, league in found.items()} == {
        "Gaussian and discrete data": ["a/m", "b/m"],
        "discrete data": ["narrow/m", "a/m", "b/m"],
        "Gaussian data": ["a/m", "b/m"],
        "incomplete discrete data": ["a/m", "b/m"],
    }


def test_declining_a_dataset_is_neither_a_last_place_nor_a_gain():
    shds = {"picky/m": (0, "unsupported"), "a/m": (1, 1), "b/m": (2, "timeout")}
    found = by_scope([result(m, d, s) for m in shds for d, s in zip("xy", shds[m], strict=True)])
    assert {scope: league.mean_ranks.to_dict() for scope, league in found.items()} == {
        "discrete data": {"a/m": 1, "b/m": 2},
        "discrete data taken by picky/m": {"picky/m": 1, "a/m": 2, "b/m": 3},
    }


def test_the_overall_rank_takes_the_usual_criterion_and_not_the_best():
    results = [
        result("a/pc", "d", 5, criterion="mi"),
        result("a/pc", "d", 0, criterion="jt"),
        result("a/pc", "g", 5, criterion="cor", kind="gaussian"),
        *(result("b/hc", "d", 1), result("b/hc", "g", 1, kind="gaussian")),
    ]
    found = by_scope(results)
    assert found["Gaussian and discrete data"].summary["quality"].to_dict() == {
        "a/pc": 10,
        "b/hc": 2,
    }
    assert list(found["discrete data"].mean_ranks.index) == ["a/pc · jt", "b/hc", "a/pc · mi"]


def test_a_classifiers_target_belongs_to_the_problem():
    results = [
        result(m, "d", 0, task="classification", settings={"target": target}, accuracy=accuracy)
        for target in "xy"
        for m, accuracy in (("a/nb", 0.6), ("b/nb", 0.9))
    ]
    (league,) = leagues(results, "classification", all_metrics()["accuracy"])
    assert list(league.mean_ranks.items()) == [("b/nb", 1), ("a/nb", 2)]
    assert (len(league.datasets), league.networks) == (2, 1)


@pytest.mark.parametrize(("metric", "sign"), [("shd", 1), ("accuracy", -1)])
def test_the_front_is_what_nothing_dominates(metric, sign):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"quality": rng.integers(0, 15, 60), "seconds": rng.random(60)})
    points = list(zip(sign * table["quality"], table["seconds"], strict=True))
    free = {i for i, (q, s) in enumerate(points) if not any(a <= q and b < s for a, b in points)}
    assert set(tradeoff.pareto_front(table, all_metrics()[metric])) == free


def test_speed_ups_show_winning_peers_and_bounds():
    results = [
        result("native/hc", "d", 0, cpu_seconds=2.0),
        *(result("quick/hc", "d", 0), result("slow/hc", "d", "timeout")),
        result("wrong/hc", "d", "error"),
    ]
    assert list(speed_up.ratios(results)) == [("quick", "hc", 0.5, False), ("slow", "hc", 5, True)]


def test_wrong_edges_add_up_to_shd():
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(60):
        learned, truth = random_dag(rng), random_dag(rng)
        verdicts = [edge.verdict for edge in classify_edges(learned, truth)]
        assert len(verdicts) - verdicts.count("right") == compare(learned, truth)["shd"]
        assert len(verdicts) - verdicts.count("extra") == len(truth.edges)
        seen.update(verdicts)
    assert len(seen) == 5


def test_the_layout_points_arcs_down_and_keeps_nodes_apart():
    rng = np.random.default_rng(0)
    graphs = [catalogue.reference_graph("hailfinder"), Graph("abcde"), Graph([])]
    for graph in (*graphs, *(random_dag(rng, 12) for _ in range(20))):
        places = graph.picture().grid()
        assert set(places) == set(graph.nodes)
        assert all(places[a][1] < places[b][1] for a, b in graph.arcs())
        assert all(
            p[1] != q[1] or abs(p[0] - q[0]) > 0.999 for p, q in combinations(places.values(), 2)
        )


def test_names_in_a_crowded_plot_do_not_overlap():
    rng = np.random.default_rng(0)
    results = [
        result(f"native/method-{i}", "d", int(rng.integers(5)), cpu_seconds=rng.lognormal())
        for i in range(60)
    ]
    with styled():
        ((figure, _, caption),) = tradeoff.draw(results, Style(["native"]))
        boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) > 10
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert f"{60 - len(boxes)} of the points have no room" in caption


def test_every_figure_takes_odd_names_as_text(tmp_path):
    odd = "_$\\oops{$ <script> 50%_x\n=1+1 名"
    methods = ("native/hc", f"{odd}/hc", f"mine/{odd}")
    results = [
        result(method, f"{odd}{i}", shd) for i in range(6) for shd, method in enumerate(methods)
    ]
    results += [result(m, odd, 0, task="inference", mean_error=0, max_error=0) for m in methods]
    pictures = draw_figures(results, tmp_path)
    assert {picture.name for picture in pictures} >= {
        *("mean-ranks", "critical-difference", "tradeoff", "tradeoff-2", "shd"),
        *("inference-error", "graphs", "speed-up", "times"),
    }
    for picture in pictures:
        assert picture.path.read_bytes().startswith(b"\x89PNG")
        assert picture.path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("results", "names"),
    [
        ([], []),
        ([result("a/m", "d", "timeout"), result("b/m", "d", "error")], []),
        ([result("a/m", "d", None), result("b/m", "d", None)], ["times"]),
        ([result("a/m", "d", 0)], ["graphs", "times"]),
    ],
)
def test_too_little_gives_no_comparison(results, names, tmp_path):
    assert [picture.name for picture in draw_figures(results, tmp_path)] == names
    assert (list(rank_tables(results)), rank_findings(results)) == ([], [])
