import csv
import json
import shlex
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import bnbench
from bnbench.guide.evidence_file import read_evidence
from bnbench.guide.scenarios import FAR, FEW, published_guide, scenario_of
from bnbench.sweep.experiment import experiment_path, load_experiment
from bnbench.sweep.plan import Plan
from bnbench.sweep.probing import ProbedTable, areas_of, probed_table
from bnbench.tasks import TASKS
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.classification import ClassificationProblem
from bnbench_algorithms.steps import apply_steps
from bnbench_experiments import GUIDE_EVIDENCE
from bnbench_networks.dataset import Dataset

GAUSSIAN = "random-10-gaussian-seed21-1200"
PLUGIN = """
import time
import numpy as np
import bnbench

def learned(data):
    return bnbench.learn(data, "hc", "bic").graph

def chain(data):
    return list(zip(data.columns, data.columns[1:]))

bnbench.structure_learner("right/x", family="score-based")(learned)
bnbench.structure_learner("lacking/x", family="score-based", data_kinds=["gaussian"])(learned)
bnbench.structure_learner("labels/x", family="score-based", data_kinds=["discrete"])(learned)
bnbench.structure_learner("wrong/x", family="score-based")(chain)
bnbench.structure_learner("<script>|50%_x/y")(learned)
absent = bnbench.Requirement("no-such-package", "pip install it")
bnbench.structure_learner("absent/x", family="score-based", requirement=absent)(learned)

@bnbench.parameter_learner("wrong/fit", data_kinds=["discrete"])
def uniform(data, parents):
    sizes = {name: len(data[name].cat.categories) for name in data}
    return {n: np.full([sizes[p] for p in [*parents[n], n]], 1 / sizes[n]) for n in data}

@bnbench.classifier("wrong/classify")
def commonest(train, labels, test):
    return [labels.mode()[0]] * len(test)

@bnbench.inference_engine("wrong/infer", data_kinds=["discrete"])
def without_evidence(network, evidence):
    return {n: m for n, m in bnbench.query(network).marginals.items() if n not in evidence}
"""


def _row(folder, number, **scenario):
    with (folder / "tables" / f"guide{number}.csv").open(encoding="utf-8") as file:
        (row,) = [r for r in csv.DictReader(file) if scenario.items() <= r.items()]
    return row


def test_cells_follow_what_methods_declare_and_answer(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    names = [adapter.name for adapter in bnbench.load_plugin(tmp_path / "mine.py").methods]
    names += ["native/hc", "native/bayes", "native/nb", "native/junction-tree"]
    datasets = ["sachs-1200*", GAUSSIAN, "random-10-discrete-class6-seed22-700"]
    out = bnbench.run("guide", tmp_path / "out", datasets=datasets, methods=names, jobs=2)

    small = {"size": "small", "complete_data": "yes", "data": "discrete"}
    row = _row(out, 13, method="score-based", **small)
    assert [row[name] for name in ("native", "right", "lacking", "wrong", "absent")] == [
        *("✓", "✓", "unsupported", "wrong", "not installed")
    ]
    assert row["thesis"] == "catnet sparsebn bnstruct bnlearn"
    row = _row(out, 13, method="score-based", **small | {"complete_data": "no"})
    assert (row["native"], row["right"]) == ("✓", "✓ imputed")
    row = _row(out, 13, method="score-based", **small | {"data": "continuous"})
    assert (row["lacking"], row["labels"]) == ("✓", "✓ discretised")
    row = _row(out, 13, method="hybrid", **small)
    assert (row["native"], row["right"], row["<script>|50%_x"]) == ("not run", "unsupported", "✓")
    for row in (_row(out, 13, method="classifier", **small), _row(out, 14, **small)):
        assert (row["native"], row["wrong"]) == ("✓", "wrong")
        assert row["recommended"].startswith("native/")
    assert "only 3 of the" in (out / "tables" / "inventory04.md").read_text()
    assert "lacking,x,score-based,gaussian" in (out / "tables" / "inventory05.csv").read_text()

    # The reference engine's tick waits for another engine to agree.
    inference = {"datasets": ["insurance-1200"], "jobs": 1}
    bnbench.run("guide", out, methods=["native/junction-tree", "wrong/infer"], **inference)
    hard = {"data": "discrete", "evidence": "hard"}
    assert _row(out, 15, method="exact", **hard)["native"] == "unconfirmed"
    assert _row(out, 15, method="approximate", **hard)["wrong"] == "wrong"
    assert _row(out, 15, method="approximate", data="discrete", evidence="soft")["wrong"] == (
        "unsupported"
    )
    bnbench.run("guide", out, methods=["native/likelihood-weighting"], **inference)
    assert _row(out, 15, method="exact", **hard)["native"] == "✓"

    # A capability that goes takes its tick with it, though the old record is still in the folder.
    registry.get("right/x").data_kinds = ("gaussian",)
    registry.get("labels/x").data_kinds = ("mixed",)
    both = ["sachs-1200", GAUSSIAN]
    bnbench.run("guide", out, datasets=both, methods=["right/x", "labels/x"])
    assert _row(out, 13, method="score-based", **small)["right"] == "unsupported"
    continuous = small | {"data": "continuous"}
    assert _row(out, 13, method="score-based", **continuous)["labels"] == "unsupported"


def test_the_experiment_probes_every_published_scenario():
    runs = Plan(
        load_experiment("guide"), experiment_path("guide").parent, methods=["native/*"]
    ).runs()
    probed = {
        scenario_of(
            TASKS[r["task"]].guidance,
            area,
            ProbedTable(**r["probe"]),
            bool(r["options"].get("soft")),
        )
        for r in (run.record for run in runs)
        for area in areas_of(r["task"], r["declared"])
    }
    assert {scenario for scenario in probed if not scenario.condition} == set(published_guide())
    assert len(published_guide()) == 102
    assert {scenario.condition for scenario in probed} == {"", FEW, FAR}
    assert "native/average" not in {run.record["method"] for run in runs}  # so no race has it


def test_the_shipped_evidence_ticks_native_code_everywhere_and_names_real_methods():
    evidence = read_evidence(GUIDE_EVIDENCE)
    ticked = {e.scenario for e in evidence if e.library == "native" and e.passes}
    assert ticked >= set(published_guide())
    assert {e.method for e in evidence} <= set(registry.methods())


@pytest.mark.parametrize(
    ("columns", "size"), [(19, "small"), (20, "medium"), (50, "medium"), (51, "large")]
)
def test_sizes_are_the_thesis(columns, size):
    data = Dataset.from_frame(pd.DataFrame(np.eye(columns)))
    assert probed_table(data, "structure", {})[:3] == ("gaussian", size, True)


def test_test_rows_are_imputed_from_the_training_rows():
    train = pd.DataFrame({"a": [0.0, 0.1, 5, 5.1], "b": [1.0, 1, 9, 9], "c": list("xxyy")})
    test = pd.DataFrame({"a": [0.05, 5.05], "b": [np.nan, np.nan]})
    train, test = map(Dataset.from_frame, (train, test))
    posed = ClassificationProblem(
        train, None, {"neighbours": 2}, 0, ("knn",), target="c", test=test
    )
    assert apply_steps(posed).test.column(1).tolist() == [1, 9]


def test_advised_commands_run_as_printed(cli, tmp_path):
    frame = bnbench.sample("sachs", 300).assign(**{"row id": [f"r{i}" for i in range(300)]})
    frame.to_csv(tmp_path / "my $table.csv", index=False)
    done = cli("advise", "my $table.csv", "--drop", "row id")
    assert "discrete data, small (11 variables, 300 rows), complete" in done.stdout
    commands = [line[4:] for line in done.stdout.splitlines() if line.startswith("  $ ")]
    assert [command.split()[1] for command in commands] == ["learn", "fit", "query"]
    for command in commands:
        done = cli(*shlex.split(command)[1:])
        assert done.returncode == 0, done.stderr


def test_advice_names_only_what_is_installed(monkeypatch):
    best = bnbench.advise("asia").recommendations[0].candidates[0]
    missing = SimpleNamespace(name="it", install_command="pip install it", version=lambda: None)
    monkeypatch.setattr(registry.get(best.method), "requirement", missing)
    advice = bnbench.advise("asia")
    assert advice.scenario[:3] == ("discrete", "small", True)
    assert advice.recommendations[0].method != best.method
    assert any(best.label in note and "pip install it" in note for note in advice.notes)


def test_a_race_ranks_the_candidates_on_the_table(cli, tmp_path):
    bnbench.run("guide", tmp_path / "own", datasets=["sachs-1200"], methods=["hc", "pc"], jobs=1)
    done = cli("advise", "asia", "--guide", "own", "--race", "--json")
    raced = json.loads(done.stdout)["race"]
    assert {entrant["method"] for entrant in raced} == {"native/hc", "native/pc"}
    assert raced[0]["value"] > raced[1]["value"] > -8 * np.log(2)


def test_a_continuous_class_is_refused():
    with pytest.raises(bnbench.UserError, match="continuous"):
        bnbench.advise("ksl", "FEV")
