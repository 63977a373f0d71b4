"""Ticks, recommendations and regret, from made-up records whose answers are known."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bnbench
from bnbench.guide.evidence import PASSED, Evidence
from bnbench.guide.evidence_file import as_rows, read_evidence
from bnbench.guide.gathering import gather
from bnbench.guide.ranking import Ranking
from bnbench.guide.scenarios import Scenario
from bnbench.records.results import results_of
from bnbench.records.store import read_records
from bnbench.reporting.formats import write_csv
from bnbench.reporting.regret import regret_table
from bnbench.sweep.experiment import Outputs, load_experiment
from bnbench.sweep.outputs import write_outputs
from bnbench_algorithms.interface import registry
from support.report_records import record, rows, sweep

SMALL = {"kind": "discrete", "size": "small", "complete": True}
TUNED = {
    "settings": {"entered": "tuned"},
    "criterion": "bdeu",
    "tuned": {
        "by": "shd",
        "on": [],
        "tried": [{"setting": {"criterion": "bdeu", "iss": 4}, "failures": 0, "mean": 1}],
    },
}


def runs(method, shds, sizes=None, family="score-based", names="abcdefgh", table=None, **changes):
    """On networks of `sizes` separate edges, so that the SHD is the number that it leaves out."""
    declared = registry.get("native/hc").declarations() | {"family": family}
    shared = {"declared": declared, "offers": {"methods": 1, "areas": [family]}}
    for name, shd, size in zip(names, shds, sizes or [10] * len(shds), strict=False):
        edges = [[f"{name}{i}", "-->", f"{name}{i}'"] for i in range(size)]
        graph = {"kind": "dag", "nodes": [n for edge in edges for n in edge[::2]], "edges": edges}
        ending = {"status": shd} if isinstance(shd, str) else {}
        ending = {"status": "timeout", "skipped": True} if shd == "skipped" else ending
        made = record(method, f"{name}-500{'-x' * bool(table)}", **shared, **ending, **changes)
        made["dataset"] |= {"truth": graph, "rows": 500, "columns": 2 * size}
        if not ending:
            made["answer"] |= graph | {"edges": edges[shd:]}
        yield made | {"probe": SMALL | (table or {})}


def evidence_of(*methods):
    return list(gather(results_of([made for own in methods for made in own])))


def order(*methods):
    return [evidence.method for evidence in Ranking(evidence_of(*methods)).order]


def reported(folder, *methods):
    bnbench.report(sweep(folder, [made for own in methods for made in own]))
    return folder / "tables"


def test_a_tick_counts_networks_and_a_skipped_run_is_not_a_failure(tmp_path):
    tables = reported(
        tmp_path,
        runs("all/x", [1, 1, 1, 1, 1]),
        runs("weak/x", [1, 1, 1, 1, 10]),
        runs("slow/x", [1, 1, "timeout", "skipped", "skipped"]),
        runs("idle/x", ["skipped"] * 5),
        runs("short/x", [1, 1]),
        runs("all/x", [10] * 5, table={"few_rows": True}),  # is no part of the thesis's scenario
    )
    (row,) = (row for row in rows(tables / "guide13.csv") if row["recommended"])
    assert [row[name] for name in ("all", "weak", "slow", "idle", "short", "networks")] == [
        *("✓", "(✓) 4 of 5", "(✓) 2 of 3 tried, 2 not tried", "skipped"),
        *("(✓) 2 of 2 tried, 3 not tried", "5"),
    ]
    opening = "7 not tried, after the method passed a limit; 1 failed"
    assert opening in (tmp_path / "index.html").read_text()


def test_one_large_network_does_not_decide():
    sizes = [10, 10, 10, 10, 200]
    steady, lucky = (
        runs("b/steady", [1, 1, 1, 1, 60], sizes),
        runs("a/lucky", [4] * 4 + [20], sizes),
    )
    assert order(steady, lucky) == ["b/steady", "a/lucky"]


def test_a_method_gains_nothing_by_leaving_out_the_hard_network():
    assert order(runs("a/shy", [1, 1, "unsupported"]), runs("b/x", [2, 2, 9])) == ["b/x", "a/shy"]


def test_a_network_that_all_fail_costs_no_recommendation():
    ranking = Ranking(evidence_of(runs("a/x", [3, 3, 10]), runs("b/x", [1, "unsupported", 10])))
    assert ranking.sureness(ranking.order[0]) == [
        "Passed on 2 of 3.",
        "Best or about as good on 2 of 3 networks.",
        "Against the best other library, b/x with bic: "
        "better on 1, about as good on 1, worse on 1.",
    ]


def test_a_network_that_the_rival_never_tried_is_no_win():
    ranking = Ranking(evidence_of(runs("a/x", [1, 1, 1]), runs("b/x", [1, "timeout", "skipped"])))
    assert (
        "better on 1, about as good on 1, not compared on 1"
        in ranking.sureness(ranking.order[0])[1]
    )


@pytest.mark.parametrize("quicker", ["native/hc", "peer/hc"])
def test_a_tie_goes_to_the_quicker_whatever_its_library(quicker):
    both = (runs(m, [2, 2], cpu_seconds=2 - (m == quicker)) for m in ("native/hc", "peer/hc"))
    assert order(*both)[0] == quicker


def test_impossible_rows_cost_a_network_and_no_more():
    def fitted(method, *values):
        figures = {"values": values, "baselines": (math.nan,) * 2, "verdicts": (PASSED,) * 2}
        scenario = Scenario("14", "", "discrete", "small", "yes", "")
        return Evidence(
            scenario, method, "", "", "", {}, PASSED, "held-out log-likelihood", **figures
        )

    ranking = Ranking([fitted("a/mle", -5.0, -math.inf), fitted("a/bayes", -5.1, -80.0)])
    shortfalls = {evidence.method: value for evidence, value in ranking.shortfall.items()}
    assert shortfalls == pytest.approx({"a/mle": 0.5, "a/bayes": (1 - math.exp(-0.1)) / 2})


def test_one_method_is_recommended_across_the_families_with_the_best_of_each_library(tmp_path):
    tables = reported(
        tmp_path,
        runs("native/hc", [3, 3]),
        runs("native/pc", [2, 2], family="constraint-based"),
        runs("peer/tabu", [5, 5]),
        runs("peer/tabu", [1, 2], **TUNED),
    )
    keys = "method", "entered", "settings", "value", "best_or_near", "recommended"
    assert [[row[key] for key in keys] for row in rows(tables / "guide-recommended.csv")] == [
        ["peer/tabu", "tuned", "iss=4", "1.5", "2", "True"],
        ["native/pc", "", "", "2.0", "1", "False"],
    ]
    assert "peer wins" in (tables / "guide-recommended.md").read_text()


def test_the_evidence_reads_back_from_its_file(tmp_path):
    written = evidence_of(
        runs("a/x", [1, "timeout", "skipped"], cpu_seconds=0.5),
        runs("b/x", [1, 2, 3], cpu_seconds=0.5, **TUNED),
        runs("c/x", ["error"], table={"few_rows": True}),
    )
    written.append(replace(written[1], values=(-1.5, -math.inf, math.nan)))
    write_csv(tmp_path / "e.csv", as_rows(written))
    assert list(map(repr, read_evidence(tmp_path / "e.csv"))) == list(map(repr, written))


def test_advice_carries_the_tuned_settings_and_goes_by_rows(cli, tmp_path):
    few = {"few_rows": True}
    made = [*runs("native/hc", [4, 4]), *runs("native/hc", [1, 2], **TUNED)]
    made += [*runs("native/hc", [4], table=few), *runs("native/tabu", [1], table=few)]
    guide = sweep(tmp_path / "guide", made)
    long, short = (
        bnbench.advise(bnbench.sample("asia", n), guide=guide).recommendations[0] for n in (80, 79)
    )
    assert "--method native/hc --criterion bdeu --set iss=4" in long.command
    assert long.sureness.startswith("Best or about as good on 2 of 2 networks.")
    assert (short.method, short.condition) == ("native/tabu", "few rows")
    assert cli(*long.command.replace("DATA", "asia").split()[1:]).returncode == 0
    raced = bnbench.race("asia", bnbench.advise("asia", guide=guide), tmp_path / "race")
    assert {entrant.settings for entrant in raced} == {"", "iss=4.0"}


def test_a_table_far_from_normal_goes_by_such_tables_if_the_guide_has_them(tmp_path):
    skewed = pd.DataFrame(np.random.default_rng(0).exponential(size=(400, 3)), columns=list("abc"))
    made = list(runs("native/hc", [1], names="z", table={"kind": "gaussian"}))
    (advised,) = bnbench.advise(skewed, guide=sweep(tmp_path, made)).recommendations
    assert advised.method == "native/boss" and "far from normal" in advised.reason
    made += runs("native/tabu", [1], table={"kind": "gaussian", "far_from_normal": True})
    (advised,) = bnbench.advise(skewed, guide=sweep(tmp_path, made)).recommendations
    assert (advised.method, advised.reason) == ("native/tabu", None)


def test_regret_is_the_ratio_of_totals_on_unseen_networks():
    evidence = evidence_of(runs("a/advised", [1]), runs("b/steady", [2]))
    made = [
        *runs("a/advised", [9, 2, 2, 2, 2, 2, "timeout"]),  # 20 with the empty graph's 10
        *runs("b/steady", [0, 3, 3, 3, 3, 2, 2]),  # 16
        *runs("c/erratic", [0, 0, 9, 9, 9, 9, 9]),  # which makes the least 0 + 4 * 2 + 2
    ]
    (table,) = regret_table(results_of(made), evidence)
    overall, case = (dict(zip(table.figures[0], row, strict=True)) for row in table.figures[1:3])
    assert (overall["networks"], case["best_for_case"]) == (6, "b/steady")
    assert (overall["regret_by_table"], overall["regret_by_case"]) == (20 / 10, 20 / 16)
    assert overall["regret_by_case_low"] < 20 / 16 < overall["regret_by_case_high"]
    assert "the guide saw their networks: 1 table" in table.notes[0]


def test_regret_says_when_the_advised_method_was_not_run():
    (table,) = regret_table(results_of(runs("b/x", [1], names="z")), evidence_of(runs("a/x", [1])))
    assert "a/x with bic has no run" in table.notes[0] and not table.findings


def test_a_packed_guide_keeps_its_tables_without_each_rows_answer(tmp_path):
    datasets = ["random-10-discrete-class6-seed22-700"]
    own = bnbench.run("guide", tmp_path / "own", datasets=datasets, methods=["nb"], jobs=1)
    bnbench.report(own, out=tmp_path / "packed", pack=True)
    (whole,), (packed,) = (read_records(f).values() for f in (own, tmp_path / "packed"))
    assert "probabilities" in whole["answer"] and "probabilities" not in packed["answer"]
    for path in bnbench.report(tmp_path / "packed"):
        assert path.read_text() == (own / "tables" / path.name).read_text()


def test_the_test_of_the_advice_is_not_shown_as_a_guide(tmp_path):
    assert load_experiment("advice").report == Outputs(regret=True)
    write_outputs(sweep(tmp_path, runs("native/hc", [1])), Outputs(regret=True))
    names = {path.stem for path in bnbench.report(tmp_path)}
    assert "regret" in names and not any(n.startswith(("guide", "paper")) for n in names)
