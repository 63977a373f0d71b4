"""The forms in which users' learners return scores, and what a sweep makes of them."""

import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bnbench
from bnbench import EdgeScores, Graph, ScoredGraph, UserError
from bnbench.plugins.answers import as_graph
from bnbench.records.results import results_of
from bnbench.reporting.figures import draw_figures
from bnbench.reporting.figures.calibration import reliability
from bnbench.reporting.ranks import rank_tables
from bnbench.tasks import stored_scores
from support.sweeps import records

NAMES = ["A", "B", "C"]
W = np.array([[0, -0.9, 0.1], [0, 0, 0.5], [0, 0.4, 0]])
EDGES = [("A", "B", -0.9), ("A", "C", 0.1), ("B", "C", 0.5), ("C", "B", 0.4)]
FRAME = pd.DataFrame(W, NAMES, NAMES)
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=NAMES)


@pytest.mark.parametrize(
    "given",
    [
        (W, "from"),
        (W.T.tolist(), "to"),
        (sparse.csr_array(W), "from"),
        (FRAME.iloc[::-1, [1, 0, 2]], "from"),
        (FRAME.iloc[::-1, ::-1].reset_index(drop=True), "from"),
        (pd.DataFrame(W), "from"),
        (EDGES,),
        ([(0, 1, -0.9), (0, 2, 0.1), (1, 2, 0.5), (2, 1, 0.4)],),
        ({(a, b): w for a, b, w in EDGES},),
        (nx.from_pandas_adjacency(FRAME, nx.DiGraph),),
    ],
)
def test_every_form_means_the_same(given):
    graph = as_graph(EdgeScores(*given, threshold=0.3), NAMES)
    assert graph == Graph.from_model_string("[A][B|A][C|B]")
    assert (graph.scores == W).all()


def test_a_graph_beside_the_scores_and_undirected_probabilities():
    assert as_graph(EdgeScores([(0, 1, 2)], graph=[]), NAMES).weighted_edges() == [("A", "B", 2)]
    stated = EdgeScores([("B", "A", 0.8)], threshold=0.5, probabilities=True, directed=False)
    graph = as_graph(stated, NAMES)
    assert (graph.kind, graph.edges) == ("skeleton", (("A", "---", "B"),))
    assert graph.weighted_edges() == [("A", "B", 0.4), ("B", "A", 0.4)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (W, 'rows="from"'),
        (EDGES, "For weighted edges"),
        (EdgeScores(W, threshold=0.3), 'rows="from"'),
        (EdgeScores(W, "parents", threshold=0.3), "rows must be"),
        (EdgeScores(W, "from"), "either a graph or a threshold"),
        (EdgeScores(W, "from", threshold="high"), "must be a number"),
        (EdgeScores(W[:2], "from", threshold=0), "3 by 3"),
        (EdgeScores(W * np.nan, "from", threshold=0), "finite"),
        (EdgeScores(W, "from", threshold=0, probabilities=True), "from 0 to 1"),
        (EdgeScores(np.ones((3, 3)), "from", threshold=0, probabilities=True), "its reverse"),
        (EdgeScores(FRAME.rename(columns={"A": "Z"}), "from", threshold=0), "labels differ"),
        (EdgeScores([*EDGES, ("A", "B", 1)], threshold=0), "two scores"),
        (EdgeScores([*EDGES, ("C", "A", 1)], threshold=0.3), "cycle.*Raise the threshold"),
        (EdgeScores(7, threshold=0), "cannot be read"),
    ],
)
def test_what_is_unclear_is_refused(answer, message):
    with pytest.raises(UserError, match=message):
        as_graph(answer, NAMES)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (FRAME.to_csv(), "from"),
        (FRAME.T.to_csv(index=False, sep="\t"), "to"),
        (FRAME.to_csv(index_label=False, sep=" "), "from"),
        ("\n".join(" ".join(f"{x:.18e}" for x in row) for row in W), "from"),
        (pd.DataFrame(W).to_csv(), "from"),
        (pd.DataFrame(EDGES, columns=["from", "to", "weight"]).to_csv(index=False), None),
        (pd.DataFrame(EDGES).to_csv(index=False, header=False), None),
    ],
)
def test_a_programs_scores_come_back_around_a_constant_column(text, rows):
    command = [sys.executable, "-Sc", "import sys; print(sys.argv[1])", text, "{data}"]
    bnbench.external_learner("mine/p", command, scores={"rows": rows, "threshold": 0.3})
    graph = bnbench.learn(TABLE.assign(K=0.5)[["A", "K", "B", "C"]], "mine/p").graph
    assert graph.arcs() == [("A", "B"), ("B", "C")]
    assert sorted(graph.weighted_edges()) == EDGES


def test_a_wide_sparse_matrix_is_stored_exactly_in_little_room():
    matrix = sparse.random_array((1000, 1000), density=0.002, rng=0).toarray()
    graph = ScoredGraph.of(Graph(map(str, range(1000))), matrix)
    kept = stored_scores.stored(graph)
    assert len(str(kept)) < 30_000
    assert (stored_scores.restored(graph, kept).scores == graph.scores).all()


def test_a_sweep_ranks_and_draws_scores(tmp_path, monkeypatch):
    monkeypatch.setattr("bnbench.running.report", lambda folder: [])
    (tmp_path / "mine.py").write_text(
        "import bnbench\n@bnbench.structure_learner('mine/cor')\ndef cor(data):\n"
        "    return bnbench.EdgeScores(data.corr(), 'from', graph=[], diagnostics={'steps': 3})\n"
    )
    (tmp_path / "e.toml").write_text(
        'plugins = ["mine.py"]\nrepeats = 1\njobs = 1\n'
        '[[datasets]]\nnetwork = { nodes = 8, kind = "gaussian", seed = 1 }\nrows = 300\n'
        '[[runs]]\nmethods = ["mine/cor", "hc"]\n'
        '[[runs]]\nmethods = ["average"]\noptions = { learner = "hc", replicates = 5 }\n'
    )
    results = results_of(records(bnbench.run(tmp_path / "e.toml", tmp_path / "out")))
    average, cor, hc = results
    assert (hc["aupr"], cor.answer["diagnostics"]) == (None, {"steps": 3})
    assert min(average["auroc"], cor["auroc"]) > 0.7
    assert cor["aid"] > 0
    tables = {table.name for table in rank_tables(results)}
    assert {"ranks-aupr", "ranks-auroc", "ranks-aid", "ranks-dag_shd"} <= tables
    _, shares, counts = reliability([average])
    assert (counts.sum(), shares @ counts) == (28, pytest.approx(average["true_edges"]))
    kinds = dict.fromkeys(("precision_recall", "calibration"), "Accuracy")
    assert len(draw_figures(results, tmp_path, kinds)) == 2
