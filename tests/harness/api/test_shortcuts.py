"""What the public calls keep or skip must never show in an answer."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bnbench
from bnbench.api import whole_jobs
from bnbench.api.inputs import data_notes
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.inference import InferenceProblem
from bnbench_algorithms.interface.options import ALPHA, resolve
from bnbench_algorithms.native.inference import junction_tree_engine
from bnbench_algorithms.native.inference.forward_sampling import sample
from bnbench_networks import standard
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import UserError
from bnbench_networks.graph import Graph, InvalidGraphError
from bnbench_networks.network import Network
from bnbench_networks.pdag import Pdag
from bnbench_networks.queries import CodedQuery, Query
from bnbench_networks.random_networks import random_network


@pytest.fixture
def trees_built(monkeypatch):
    built, build = [], junction_tree_engine.tree_for
    monkeypatch.setattr(junction_tree_engine, "tree_for", lambda *a: built.append(1) or build(*a))
    return built


def asia():
    return Network(standard.load("asia").nodes)


def test_a_kept_tree_answers_as_a_new_one(trees_built):
    network = asia()
    questions = [
        {"evidence": {"smoke": "yes"}},
        {"targets": ["lung"], "likelihoods": {"xray": [0.8, 0.1]}},
        {"targets": ["tub", "bronc"], "kind": "joint"},
        {"targets": ["lung"], "evidence": {"dysp": "yes"}, "kind": "map"},
        {},
    ]
    answers = [bnbench.query(network, **question) for question in questions]
    assert len(trees_built) == 1
    assert answers == [bnbench.query(asia(), **question) for question in questions]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda q: bnbench.query(network, **q), questions * 20)) == answers * 20


def test_a_kept_tree_obeys_a_new_memory_limit_and_dies_with_its_network():
    network = asia()
    bnbench.query(network)
    with pytest.raises(UserError):
        bnbench.query(network, method="junction-tree", options={"max_memory": 1e-12})
    bnbench.query(network)
    alive = weakref.ref(network)
    del network
    gc.collect()
    assert alive() is None


def test_each_timed_trial_builds_its_own_tree(trees_built):
    network, engine = asia(), registry.get("junction-tree")
    queries, options = [CodedQuery.of(Query(), network)] * 3, resolve(engine.options, {})
    problem = InferenceProblem(Dataset.empty(), None, options, network=network, queries=queries)
    bnbench.query(network)
    job = whole_jobs.querying(engine, problem)
    job(), job()
    assert len(trees_built) == 3


@pytest.mark.parametrize("method", ["mle", "bayes", "map"])
@pytest.mark.parametrize("kind", ["discrete", "gaussian", "mixed"])
def test_a_fitted_network_is_as_the_checks_would_leave_it(kind, method):
    truth = random_network(8, kind=kind, seed=3)
    data = sample(truth, 60, np.random.default_rng(0))
    fitted = bnbench.fit(data.select(data.names[::-1]), truth.graph, method)
    checked = Network(copy.deepcopy(fitted.nodes))
    assert (fitted.states, fitted.cuts) == (checked.states, checked.cuts)
    assert vars(fitted.graph) == vars(checked.graph)
    for name, node in checked.nodes.items():
        for field, value in vars(node).items():
            own = getattr(fitted.nodes[name], field)
            assert type(own) is type(value)
            np.testing.assert_array_equal(own, value, strict=True)


def test_fit_still_refuses_parameters_that_overflow():
    data = Dataset.from_frame(pd.DataFrame({"a": [1e200, -1e200, 3e200], "b": [0.5, 1.5, 0.1]}))
    with pytest.raises(UserError, match="must be finite"):
        bnbench.fit(data, "[a][b|a]")


def test_collinearity_that_only_a_late_row_makes_is_noted():
    data = Dataset.from_frame(pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3))))
    assert data_notes(data) == []
    values = data.values.copy()
    values[:2, -1] = 1e9
    assert "Exactly collinear: 0" in data_notes(replace(data, values=values))[0]


def test_an_option_that_has_checked_a_value_still_pickles():
    ALPHA.validate("0.1")
    assert pickle.loads(pickle.dumps(ALPHA)).validate("0.2") == 0.2


@pytest.mark.parametrize("dtype", ["category", "str", "string", object])
def test_a_class_column_of_any_dtype_is_sorted_and_checked(dtype):
    X = pd.DataFrame({"x": list("uvvuvv")})
    model = bnbench.NaiveBayesClassifier().fit(X, pd.Series(list("baabaa"), dtype=dtype))
    assert (model.classes_.tolist(), model.predict(X).tolist()) == (["a", "b"], list("baabaa"))
    with pytest.raises(UserError, match="row 4"):
        model.fit(X, pd.Series(["b", "a", "a", None, "a", "b"], dtype=dtype))


@pytest.mark.parametrize("holes", [0, 0.1])
@pytest.mark.parametrize("kind", ["discrete", "gaussian", "mixed"])
def test_a_wide_frame_gives_back_its_table(kind, holes):
    rng = np.random.default_rng(0)
    data = replace(sample(random_network(20, kind, seed=200), 60, rng))
    data.values[-1:] = np.round(10 * data.values[-1:])  # whole numbers take the long way
    data.codes[rng.random(data.codes.shape) < holes] = -1
    data.values[rng.random(data.values.shape) < holes] = np.nan
    frame = pickle.loads(pickle.dumps(data.to_frame()))
    frame.attrs["source"] = "mine"
    read = bnbench.load_data(frame)
    assert read.fingerprint == data.fingerprint
    assert read.missing_cells == frame.isna().sum().sum()
    assert tuple(frame.columns) == data.names
    assert frame.attrs["source"] == "mine"


def test_a_graph_from_a_pdag_is_ordered_and_checked_as_any_other():
    names = ["c", "a", "d", "b"]
    graph = Graph.from_pdag(names, Pdag(4, [(3, 0), (1, 2)], [(1, 0), (3, 1)]), "cpdag")
    edges = [("b", "c"), ("a", "d"), ("a", "---", "c"), ("b", "---", "a")]
    assert vars(graph) == vars(Graph(names, edges))
    for faulty in (Pdag(4, [(0, 1), (1, 2), (2, 0)]), Pdag(4, [(0, 0)]), Pdag(4, lines=[(0, 1)])):
        with pytest.raises(InvalidGraphError):
            Graph.from_pdag(names, faulty, "dag")


def test_a_family_whose_size_overflows_is_refused():
    frame = pd.DataFrame({f"x{i}": pd.Categorical(["a", "b"] * 3) for i in range(70)})
    with pytest.raises(UserError, match="69 discrete parents"):
        bnbench.fit(frame, [(name, "x0") for name in frame.columns[1:]])


@pytest.mark.parametrize("rows", [3, 6])
@pytest.mark.parametrize("dtype", ["bool", "boolean", "bool[pyarrow]", "Int64", "int8"])
def test_classes_keep_their_type(dtype, rows):
    X = pd.DataFrame({"x": list("uvvuvv")[:rows]})
    y = pd.Series([True, False, False] * 2).astype(dtype)[:rows]
    model = bnbench.NaiveBayesClassifier().fit(X, y)
    assert list(map(repr, model.classes_.tolist())) == list(map(repr, sorted(set(y.tolist()))))
    assert model.predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]", "Int64"])
def test_a_missing_class_of_a_nullable_type_is_refused(dtype):
    y = pd.Series([True, False, None] * 2, dtype="boolean").astype(dtype)
    with pytest.raises(UserError, match="row 3"):
        bnbench.NaiveBayesClassifier().fit(pd.DataFrame({"x": list("uvvuvv")}), y)


@pytest.mark.parametrize("network", ["alarm", "child", "insurance", "water"])
def test_no_evidence_is_certain(network):
    assert bnbench.query(network).log_evidence == 0
    name, states = next(iter(standard.load(network).states.items()))
    halves = {name: [0.5] * len(states)}
    assert bnbench.query(network, likelihoods=halves).log_evidence == pytest.approx(np.log(0.5))
