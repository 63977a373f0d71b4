import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bnbench
from bnbench import Discrete, Network, UserError
from bnbench.cli import app
from bnbench_networks.intervals import cut_points, interval_names

GRAPH = "[age][ill|age]"
AGES = ("upto_40", "over_40_upto_60", "over_60")


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    age = rng.integers(20, 90, 600)
    ill = np.where(rng.random(600) < (age - 15) / 80, "yes", "no")
    return pd.DataFrame({"age": age, "ill": ill, "dose": rng.lognormal(age / 30, 0.3)})


@pytest.fixture(scope="module")
def network(people):
    return bnbench.fit(people, GRAPH, cuts={"age": [40, 60]})


def risk(network, evidence=None, **keywords):
    return bnbench.query(network, ["ill"], evidence, **keywords).marginals["ill"]["yes"]


def share(people, rows):
    return pytest.approx((people.ill[people.eval(rows)] == "yes").mean())


@pytest.mark.parametrize(
    ("age", "rows"),
    [
        (-5, "age<=40"),
        (40, "age<=40"),
        ("40.001", "40<age<=60"),
        (60, "40<age<=60"),
        (1e9, "age>60"),
    ],
)
def test_a_raw_value_stands_for_its_interval(people, network, age, rows):
    assert risk(network, {"age": age}) == share(people, rows)
    assert risk(network, do={"age": age}) == share(people, rows)
    predicted = bnbench.predict(network, pd.DataFrame({"age": [age]}), ["ill"])
    assert predicted["P(ill=yes)"][0] == share(people, rows)


@pytest.mark.parametrize("rows", ["age>40", "age<=60", "40<age<=60", "60 < age", "60>=age>40"])
def test_a_range_between_cut_points_is_the_share_of_rows(people, network, rows, caplog):
    caplog.clear()
    answer = bnbench.query(network, ["ill"], [rows])
    assert answer.marginals["ill"]["yes"] == share(people, rows)
    assert np.exp(answer.log_evidence) == pytest.approx(people.eval(rows).mean())
    assert not caplog.text


def test_a_range_that_splits_an_interval_says_so(people, network, caplog):
    weights = np.select([people.age > 60, people.age > 40], [1, 0.25], 0)
    expected = np.average(people.ill == "yes", weights=weights)
    assert risk(network, {"age": ">55"}) == pytest.approx(expected)
    assert "25% of it counts" in caplog.text
    assert risk(network, ["age>70"]) == share(people, "age>60")
    assert "no values in age>60 apart" in caplog.text
    assert risk(network, ["age>=60"]) == share(people, "age>60")
    assert "answered as age>60" in caplog.text


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        (["age>30"], "splits the open interval age<=40"),
        (["60<age<40"], "No value"),
        (["age>60", "age<=60"], "No value"),
        (["age>old"], "finite number"),
        (["aeg>60"], "Did you mean 'age'"),
        (["age"], "quotes"),
        (["40<age>60"], "no range"),
        (["age=50", "age>40"], "both"),
        (["age=50", "age=70"], "two different"),
        (["ill>maybe"], "Unknown state"),
    ],
)
def test_bad_evidence(network, evidence, message):
    with pytest.raises(UserError, match=message):
        risk(network, evidence)


@pytest.mark.parametrize(
    ("states", "evidence", "expected"),
    [
        (["10", "2", "1"], "x>=2", [0.4, 0.6, 0]),
        (["10", "2", "1"], "x<9.5", [0, 0.375, 0.625]),
        (["low", "mid", "high"], "x>low", [0, 0.375, 0.625]),
        (["<5", "5-12", ">=12"], "x=>=12", [0, 0, 1]),
        (["<5", "5-12", ">=12"], {"x": "<5"}, [1, 0, 0]),
    ],
)
def test_ranges_of_states(states, evidence, expected):
    answer = bnbench.query(Network({"x": Discrete(states, [0.2, 0.3, 0.5])}), ["x"], evidence)
    assert list(answer.marginals["x"].values()) == pytest.approx(expected)


@pytest.mark.parametrize("step", ["quantile", "interval", "hartemink"])
def test_the_commands_carry_learned_cuts(people, tmp_path, monkeypatch, step):
    monkeypatch.chdir(tmp_path)
    people.to_csv("all.csv", index=False)
    people[:100].to_csv("few.csv", index=False)
    for command in (
        f"learn all.csv --method hc --step {step} --cut age=40,60 --out g.json",
        "fit few.csv --graph g.json --out few.bif",
        f"fit all.csv --graph {GRAPH}[dose|age] --step {step} --cut age=40,60 --out all.net",
        "sample all.net --rows 50 --do age=70 --out drawn.csv",
        "fit drawn.csv --graph all.net --out again.json",
        "predict few.bif drawn.csv --target ill",
        "query all.net --target ill --evidence age>40 --json",
    ):
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == 0
    assert json.loads(result.stdout)["marginals"]["ill"]["yes"] == share(people, "age>40")
    cuts = bnbench.load_graph("g.json").cuts
    assert (cuts["age"], len(cuts["dose"])) == ((40, 60), 2)
    assert all(bnbench.read_network(f).cuts == cuts for f in ("few.bif", "all.net", "again.json"))
    assert set(pd.read_csv("drawn.csv").age) == {"over_60"}


def test_averaging_keeps_the_whole_tables_cuts(people):
    graph = bnbench.average(
        people, "hc", options={"levels": 2}, steps=["quantile"], replicates=2
    ).graph
    assert (people.dose <= graph.cuts["dose"][0]).sum() == 300
    assert bnbench.fit(people, graph).cuts == graph.cuts
    again = bnbench.fit(people, graph, options={"levels": 4}, steps=["quantile"])
    assert len(again.cuts["dose"]) == 3


def test_only_a_graph_with_cuts_needs_version_2(network, tmp_path, caplog):
    for graph, version in ((network.graph, 2), (bnbench.load_graph(GRAPH), 1)):
        bnbench.write_graph(graph, tmp_path / "g.json")
        assert json.loads((tmp_path / "g.json").read_text())["format_version"] == version
    bnbench.write_graph(network.graph, tmp_path / "g.csv")
    assert "does not keep the cut points of age" in caplog.text


def test_imputing_keeps_raw_values_and_reads_back(network, tmp_path):
    holes = pd.DataFrame({"age": [25.5, None, 88], "ill": [None, "yes", None]})
    filled = bnbench.impute(network, holes)
    assert filled.to_numpy().tolist() == [[25.5, "no"], ["over_60", "yes"], [88, "yes"]]
    filled.to_csv(tmp_path / "full.csv", index=False)
    predicted = bnbench.predict(network, tmp_path / "full.csv", ["ill"])
    assert predicted.ill.tolist() == ["no", "yes", "yes"]


def test_cutting_few_whole_numbers_beside_a_continuous_column(people):
    table = people.assign(age=people.age // 10)
    fitted = bnbench.fit(table, GRAPH + "[dose|age]", cuts={"age": 4})
    assert fitted.nodes["age"].probabilities[0] == pytest.approx((table.age <= 4).mean())
    assert fitted.nodes["dose"].intercept[1] == pytest.approx(table.dose[table.age > 4].mean())


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        ({"age": [60, 40]}, "rising"),
        ({"age": ["nan"]}, "rising"),
        ({"age": range(1000)}, "at most"),
        ({"ill": [1]}, "not a number"),
        ({"aeg": [1]}, "Did you mean"),
    ],
)
def test_bad_cuts(people, cuts, message):
    with pytest.raises(UserError, match=message):
        bnbench.fit(people, GRAPH, cuts=cuts)


def test_only_whole_rising_sets_of_names_are_intervals():
    assert (interval_names([40, 60]), cut_points(AGES)) == (AGES, (40, 60))
    assert cut_points(interval_names([])) == ()
    for states in (AGES[:2], AGES[::2], ("upto_x", "over_x"), interval_names([60, 40])):
        assert cut_points(states) is None


@pytest.mark.parametrize("suffix", ["json", "bif", "net", "dsc", "bifxml"])
def test_every_format_keeps_the_cut_points_for_us_and_for_peers(tmp_path, suffix):
    points = (-4.5, 1e-20, 0.1 + 0.2, 1e22)
    states, path = interval_names(points), str(tmp_path / f"n.{suffix}")
    nodes = {"x": Discrete(states, [0.2] * 5), "y": Discrete("ab", np.eye(2)[[0, 1, 0, 0, 1]], "x")}
    bnbench.write_network(Network(nodes), path)
    assert bnbench.read_network(path).cuts == {"x": points}
    if reader := {"bif": "BIFReader", "net": "NETReader", "bifxml": "XMLBIFReader"}.get(suffix):
        model = getattr(pytest.importorskip("pgmpy.readwrite"), reader)(path).get_model()
        assert bnbench.from_pgmpy(model).cuts == {"x": points}
        loaded = pytest.importorskip("pyagrum").loadBN(path)
        assert tuple(loaded.variable("x").labels()) == states
