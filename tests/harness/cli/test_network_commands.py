import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

import bnbench
from bnbench import UserError
from support.enumeration import exact_marginals
from support.simulate import random_network


@pytest.mark.parametrize(
    ("smoker", "expected"), [({}, 0.8417439), ({"S": "no"}, 0.7105369), ({"S": "yes"}, 0.9104588)]
)
def test_the_thesis_example(smoker, expected):
    posterior = bnbench.query(bnbench.fit("asia", "asia"), "B", {"A": "yes", "D": "yes", **smoker})
    assert posterior.marginals["B"]["yes"] == pytest.approx(expected, abs=5e-8)


def test_fit_then_query(cli):
    assert cli("fit", "asia", "--graph", "asia", "--out", "asia.bif").returncode == 0
    observed = "--evidence", "A=yes", "--evidence", "D=yes"
    answer = json.loads(
        cli("query", "asia.bif", *observed, "--likelihood", "S=0,1", "--json").stdout
    )
    assert answer["marginals"]["B"]["yes"] == pytest.approx(0.9104588)
    assert (len(answer["marginals"]), answer["log_evidence"] < 0) == (8, True)
    assert "B  yes" in cli("query", "asia.bif", *observed, "--map").stdout
    impossible = cli("query", "asia.bif", *(f"--evidence={e}" for e in ("E=yes", "T=no", "L=no")))
    assert (impossible.returncode, impossible.stderr) == (
        2,
        "Error: The evidence has probability zero.\n",
    )


def test_setting_a_node_says_nothing_of_its_parents():
    prior, seen, done = (
        bnbench.query("asia", ["smoke", "dysp"], **given).marginals
        for given in ({}, {"evidence": {"bronc": "yes"}}, {"do": {"bronc": "yes"}})
    )
    assert done["smoke"] == pytest.approx(prior["smoke"])
    assert seen["smoke"]["yes"] == pytest.approx(2 / 3)
    assert done["dysp"]["yes"] == pytest.approx(0.8 + 0.1 * 0.064828)


def test_a_perturbed_sample_reads_back(cli, tmp_path):
    text = cli(
        "sample", "asia", "--rows", "400", "--perturb", "tub=0.25", "--do", "smoke=no"
    ).stdout
    assert set(pd.read_csv(io.StringIO(text))["smoke"]) == {"no"}
    (tmp_path / "t.csv").write_text(text)
    data = bnbench.load_data(tmp_path / "t.csv", bnbench.ReadOptions(interventions="intervened"))
    assert {name: rows.sum() for name, rows in data.interventions.items()} == {"tub": 100}


def test_predict_never_sees_its_target_and_impute_keeps_what_is_there():
    network = random_network("mixed", 1)
    frame = bnbench.sample(network, 6)
    frame.loc[0, "V0"], frame.loc[1, "V1"] = np.nan, np.nan
    predicted, filled = (
        bnbench.predict(network, frame, ["V0", "V1"]),
        bnbench.impute(network, frame),
    )
    for row, cells in frame.iterrows():
        exact = exact_marginals(network, cells.drop(["V0", "V1"]).to_dict())[0]
        assert predicted.loc[row, "P(V0=s1)"] == pytest.approx(exact["V0"]["s1"])
        assert predicted.loc[row, ["V1", "sd(V1)"]].tolist() == pytest.approx(
            [*exact["V1"].values()]
        )
    exact = exact_marginals(network, frame.loc[1].dropna().to_dict())[0]
    assert filled.loc[1, "V1"] == pytest.approx(exact["V1"]["mean"])
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled[2:], frame[2:])


def test_the_network_says_how_to_read_the_rows(tmp_path):
    nodes = {
        "A": bnbench.Discrete("012", [0.2, 0.3, 0.5]),
        "X": bnbench.Gaussian([0, 5, 10], 1, "A"),
    }
    network = bnbench.Network(nodes)
    grid = bnbench.predict(network, pd.DataFrame({"X": range(15)}), "A")
    assert grid["A"].tolist() == list("000111112222222")
    assert bnbench.predict(network, pd.DataFrame({"A": [0, None, 2]}), "X")["X"].tolist() == [
        0,
        6.5,
        10,
    ]
    (tmp_path / "new.csv").write_text("A,X\n,0\n,10\n")
    assert bnbench.impute(network, tmp_path / "new.csv")["A"].tolist() == ["0", "2"]
    assert bnbench.impute(network, pd.DataFrame({"A": [1], "X": np.nan}))["X"].tolist() == [5]


def test_whole_numbers_with_blanks_read_as_in_a_file():
    assert bnbench.load_data(pd.DataFrame({"A": [0, 1, None, 1]})).states == (("0", "1"),)


def test_an_undeclared_state_is_named():
    with pytest.raises(UserError, match="'maybe' in row 2, but the node's states are yes, no"):
        bnbench.predict("asia", pd.DataFrame({"smoke": ["yes", "maybe"]}), "lung")


def test_a_graph_that_does_not_fit_the_table():
    with pytest.raises(UserError, match="Did you mean 'FEV'"):
        bnbench.fit("ksl", "[Sex][fev|Sex]")


def test_a_sweep_judges_parameters_and_inference(tmp_path):
    (tmp_path / "study.toml").write_text("""
        datasets = ["ksl", {network = "cancer", rows = 40}]
        options = {queries = 3, soft = 1}
        [[runs]]
        methods = ["mle", "bayes", "junction-tree", "likelihood-weighting", "pgmpy/variable-e*"]
    """)
    out = bnbench.run(tmp_path / "study.toml", tmp_path / "out")
    with (out / "runs.csv").open() as file:
        rows = {(row["dataset"], row["algorithm"]): row for row in csv.DictReader(file)}
    assert float(rows["cancer-40", "variable-elimination"]["max_error"]) < 1e-12
    assert rows["ksl", "variable-elimination"]["status"] == "unsupported"
    assert 0 < float(rows["ksl", "likelihood-weighting"]["mean_error"]) < 0.1
    assert (
        0
        < float(rows["cancer-40", "bayes"]["kl"])
        < float(rows["cancer-40", "mle"]["kl"])
        == np.inf
    )
    assert (rows["ksl", "bayes"]["kl"], float(rows["ksl", "bayes"]["heldout_loglik"]) < 0) == (
        "",
        True,
    )
    assert "Per query" in (out / "tables/A10.md").read_text()
    assert "Infinity" not in (out / "runs.jsonl").read_text()


def test_a_sample_says_how_to_keep_a_state_that_looks_missing(cli, tmp_path):
    network = bnbench.Network({"a": bnbench.Discrete(("NA", "b"), [0.5, 0.5])})
    bnbench.write_network(network, tmp_path / "net.json")
    assert "--missing ''" in cli("sample", "net.json", "--rows", "40", "--out", "a.csv").stderr
    assert not bnbench.load_data(
        tmp_path / "a.csv", bnbench.ReadOptions(missing=[""])
    ).missing_cells
    assert not cli("sample", "asia", "--rows", "40").stderr
