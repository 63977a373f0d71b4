import subprocess
import sys
from dataclasses import replace

import pytest

import bnbench
from bnbench.metrics.metric import Metric
from bnbench.tasks import TASKS, all_metrics
from bnbench_algorithms.interface import registry
from support.report_records import record, rows, sweep


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_task_names_only_what_exists(task):
    raced = [task.guidance.raced_by] if task.guidance and task.guidance.raced_by else []
    assert all(task.metric(key).sign for key in (*task.leading, *task.field.metrics, *raced))
    assert all(map(task.metric, task.summary.columns if task.summary else ()))
    assert all(registry.get(name, task.name) for name in (*task.field.peers, *task.field.slow))
    for metric in task.metrics:
        shared = all_metrics()[metric.key]
        assert (metric.label, metric.better) == (shared.label, shared.better)
        assert metric.better or not metric.ranked


def test_an_unknown_metric_or_task_is_an_error(tmp_path):
    with pytest.raises(bnbench.UserError, match="shd"):
        TASKS["structure"].metric("shdd")
    (path := tmp_path / "x.toml").write_text(
        'datasets = ["asia"]\n[[runs]]\nmethods = ["hc"]\ntasks = ["structur"]'
    )
    with pytest.raises(bnbench.UserError, match="structure"):
        bnbench.dry_run(path)


@pytest.mark.parametrize(("better", "first"), [("higher", "b/hc"), ("lower", "a/hc")])
def test_one_entry_gives_a_column_a_ranking_and_a_definition(better, first, tmp_path, monkeypatch):
    arcs = Metric(
        "arcs", "arcs", "So many.", better, lambda run: len(run.answer["edges"]), ranked=True
    )
    task = TASKS["structure"]
    monkeypatch.setitem(TASKS, task.name, replace(task, metrics=(*task.metrics, arcs)))
    bnbench.report(sweep(tmp_path, [record("a/hc", edges=[]), record("b/hc", edges=["AS"])]))
    assert [row["arcs"] for row in rows(tmp_path / "runs.csv")] == ["0", "1"]
    assert rows(tmp_path / "tables/ranks-arcs.csv")[0]["method"] == first
    assert "So many." in (tmp_path / "index.html").read_text()


def test_learning_one_graph_loads_no_task_and_no_report():
    code = (
        "import sys; from bnbench.cli import app; app(['learn', 'asia'], standalone_mode=False); "
        "print(*{name.split('.')[1] for name in sys.modules if name.startswith('bnbench.')})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert loaded == {"cli", "api", "compiling", "metrics", "wording"}
