"""The Python peers get the settings that we name, and their graphs are read the right way round."""

import itertools

import numpy as np
import pandas as pd
import pytest

from bnbench import Graph, UnsupportedError, UserError, learn
from bnbench.sweep.dataset_entry import DatasetEntry
from bnbench.sweep.datasets import open_source
from bnbench_algorithms.criteria.scores import make_score, score_graph
from support.contract import each, named
from support.simulate import KINDS, random_dag, random_table, sample

UNMIXED = ("discrete", "gaussian")
COLLIDER = Graph.from_model_string("[A][B][C|A:B][D|C]")


def peers(*algorithms):
    return lambda adapter: (
        named(*algorithms)(adapter) and not adapter.name.startswith(("native/", "bnlearn/"))
    )


def collider_table(kind):
    """Its columns are out of order, and a constant one shifts their positions."""
    frame = sample(COLLIDER, kind, 3000, 1).to_frame()[list("CADB")]
    frame.insert(0, "same", "x" if kind == "discrete" else 0.5)
    return frame


@each("structure", UNMIXED, peers("pc", "ges", "grasp", "miic", "fci", "gfci", "xges", "flop"))
def test_a_collider_is_read_the_right_way_round(adapter, kind):
    given = {"restarts": 500} if named("flop")(adapter) else {}  # it takes no seed
    edges = learn(collider_table(kind), adapter.name, options=given).graph.edges
    mark = "o->" if named("fci", "gfci")(adapter) else "-->"
    assert set(edges) == {("A", mark, "C"), ("B", mark, "C"), ("C", "-->", "D")}


@each("structure", UNMIXED, peers("pc", "fci", "mmpc"))
def test_alpha_and_depth_reach_the_peer(adapter, kind):
    table = collider_table(kind)
    assert len(learn(table, adapter.name, options={"alpha": 0.9999}).graph.edges) > 3
    if not adapter.limits_depth:
        with pytest.raises(UserError, match="depth"):
            learn(table, adapter.name, options={"max_depth": 0})
    elif adapter.name != "causal-learn/fci":  # its note says that Possible-D-SEP has no limit
        for depth, edges in ((0, 5), (1, 3)):
            found = learn(table, adapter.name, options={"max_depth": depth})
            assert len(found.graph.edges) == edges


@each("structure", ["gaussian"], peers("ges", "boss", "grasp", "sm", "xges", "flop"))
def test_the_penalty_is_bics(adapter, kind):
    """On 1,000 rows, an edge pays for itself from a correlation of 0.083."""
    noise = np.random.default_rng(0).normal(size=(1000, 3))
    a, b, c = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    for correlation, edges in ((0.075, 0), (0.09, 1)):
        frame = pd.DataFrame(
            {"A": a, "B": correlation * a + (1 - correlation**2) ** 0.5 * b, "C": c}
        )
        assert len(learn(frame, adapter.name).graph.edges) == edges


@each("structure", UNMIXED, peers("sm"))
def test_exact_search_reaches_the_best_score(adapter, kind):
    frame = random_table(kind, 2, size=4).to_frame()
    frame = frame + 50 if kind == "gaussian" else frame
    theirs = learn(frame, adapter.name)
    assert theirs.score == pytest.approx(learn(frame, "sm", theirs.criterion).score)


@each("structure", UNMIXED, peers("sm"))
def test_exact_search_refuses_a_wide_table(adapter, kind):
    with pytest.raises(UserError, match="at most"):
        learn(random_table(kind, 0, size=40, rows=200), adapter.name)


@pytest.mark.parametrize(("criterion", "iss"), [("bic", 1), ("bdeu", 1), ("bdeu", 200)])
@each("structure", where=lambda a: peers("hc")(a) and a.kind == "dag")
def test_no_arc_more_or_less_improves_our_score(adapter, kind, criterion, iss):
    data = sample(random_dag(1, 5, degree=3), kind, 200, 1)
    found = learn(data, adapter.name, criterion, options={"iss": iss})
    score, arcs = make_score(data, criterion, iss=iss), set(found.graph.arcs())
    for arc in itertools.combinations(found.graph.topological_order(), 2):
        assert score_graph(score, data, Graph(data.names, arcs ^ {arc})) <= found.score + 1e-6


@each("structure", KINDS, lambda adapter: adapter.name.startswith("pybnesian/"))
def test_each_of_pybnesians_criteria_finds_the_skeleton(adapter, kind):
    chain = Graph.from_model_string("[A][B|A][C|B][D|C]")
    data = sample(chain, kind, 3000, 11, concentration=0.3)
    for criterion in (name for name, kinds in adapter.criteria.items() if kind in kinds):
        assert learn(data, adapter.name, criterion).graph.skeleton() == chain.skeleton()


@each("structure", ["mixed"], lambda adapter: adapter.name in ("pybnesian/pc", "pybnesian/mmhc"))
def test_pybnesian_declines_a_configuration_without_a_covariance(adapter, kind):
    frame = sample(Graph.from_model_string("[A][B|A]"), "gaussian", 200, 0).to_frame()
    with pytest.raises(UnsupportedError, match="singular covariance"):
        learn(frame.assign(G=["lone", *"ab" * 99, "a"]), adapter.name)


@each("structure", where=peers("chow-liu"))
def test_chow_liu_is_our_tree_unless_a_note_warns(adapter, kind):
    data = random_table(kind, 0)
    binary = data.to_frame().apply(lambda column: column == column.iloc[0])
    assert learn(binary, adapter.name).graph.marks() == learn(binary, "chow-liu").graph.marks()
    found = learn(data, adapter.name)
    is_right = found.graph.marks() == learn(data, "chow-liu").graph.marks()
    assert is_right != any("arbitrary" in note for note in found.notes)


@each("structure", ("mixed",), lambda adapter: adapter.name == "bnlearn/sem")
def test_structural_em_outlives_a_round_that_leaves_a_cell_unfilled(adapter, kind, tmp_path):
    network = {"nodes": 10, "kind": kind, "seed": 21}
    table = {"rows": 1200, "missing": {"rate": 0.05}, "shuffle": True, "standardise": True}
    data = open_source(DatasetEntry(network=network, **table), tmp_path, 0, False).data(0)
    assert learn(data, adapter.name, options={"iterations": 4}).graph.edges
