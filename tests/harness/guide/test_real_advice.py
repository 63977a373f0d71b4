"""Advice on tables that are unlike the guide's, and the classifier that it leads to."""

import shlex

import numpy as np
import pandas as pd
import pytest

import bnbench


def cohort(rows=400):
    rng = np.random.default_rng(0)
    age, smokes = rng.normal(50, 10, rows), rng.random(rows) < 0.4
    died = (age - 55) / 5 + 2 * smokes + rng.logistic(size=rows) > 0
    labels = {"smokes": np.where(smokes, "yes", "no"), "died": np.where(died, "yes", "no")}
    return pd.DataFrame({"age": age} | labels)


def normal(columns=3):
    values = np.random.default_rng(0).normal(size=(400, columns))
    return pd.DataFrame(values, columns=["a", *(f"x{i}" for i in range(1, columns))])


@pytest.mark.parametrize(
    ("frame", "why"),
    [
        (cohort(), "continuous column"),
        (normal().mask(np.eye(400, 3, dtype=bool)), "missing cells"),
        (normal(8).assign(a=lambda frame: np.exp(frame["a"])), "far from normal (a)"),
        (np.exp(2 * normal(50)), "far from normal"),  # and with few rows
    ],
)
def test_the_default_learner_is_advised_with_the_reason(frame, why):
    advised = bnbench.advise(frame).recommendations[0]
    assert advised.candidates[0].label == "native/boss with adaptive"
    assert advised.command == "bnbench learn DATA --out graph.json"
    assert why in advised.reason


def test_the_guide_decides_on_a_table_like_its_own():
    assert not any(advised.reason for advised in bnbench.advise(normal()).recommendations)


def test_fit_and_query_choose_their_own_methods_on_a_mixed_table():
    for advised in bnbench.advise(cohort()).recommendations[1:]:
        assert (advised.method, "--method" in advised.command) == (None, False)


def test_the_advised_classifier_trains_and_predicts(cli, tmp_path):
    frame = cohort()
    frame.to_csv(tmp_path / "my $table.csv", index=False)
    (advised,) = bnbench.advise(tmp_path / "my $table.csv", "died").recommendations
    done = cli(*shlex.split(advised.command)[1:])
    assert done.returncode == 0, done.stderr
    assert (pd.read_csv(tmp_path / "predictions.csv")["died"] == frame["died"]).mean() > 0.75


def test_new_rows_get_the_estimators_probabilities():
    frame = cohort()
    new = frame[frame["smokes"] == "yes"][["smokes", "age"]]
    unlabelled = frame.assign(died=frame["died"].mask(frame.index < 50))
    predicted = bnbench.classify(unlabelled, "died", new, "nb")
    model = bnbench.NaiveBayesClassifier().fit(frame[50:][["age", "smokes"]], frame["died"][50:])
    assert predicted.index.equals(new.index)
    expected = model.predict_proba(new[["age", "smokes"]])[:, 1]
    assert predicted["P(died=yes)"].tolist() == pytest.approx(expected)


def test_a_table_far_wider_than_the_guide_s_gets_the_default_learner():
    table = bnbench.sample(bnbench.random_network(230, "discrete", seed=1), 2500)
    structure = bnbench.advise(table).recommendations[0]
    assert structure.method == "native/boss" and "so wide a table" in structure.reason
