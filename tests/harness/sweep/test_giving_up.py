import pandas as pd

import bnbench
from bnbench.records.store import read_records
from bnbench.sweep.experiment import load_experiment


def test_a_method_that_timed_out_is_skipped_for_other_criteria_on_that_table_alone(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time, bnbench\n"
        "@bnbench.local_score('slow')\n"
        "def slow(data, child, parents):\n"
        "    return time.sleep(9 * (len(data) == 300)) or 0.0\n"
    )
    (tmp_path / "e.toml").write_text(
        'plugins = ["slow.py"]\ngive_up_criteria = true\nrepeats = 1\ntime_limit = 1\njobs = 1\n'
        '[[datasets]]\nnetwork = "asia"\nrows = [300, 400]\n'
        '[[runs]]\nmethods = ["hc"]\ncriteria = ["k2", "slow", "aic"]\n'
    )
    runs = pd.read_csv(bnbench.run(tmp_path / "e.toml", tmp_path / "out") / "runs.csv")
    failed = runs[runs["status"] != "ok"].set_index("criterion")
    assert (len(runs), sorted(failed.index), failed["dataset"].nunique()) == (6, ["aic", "slow"], 1)
    assert "not run" in failed["reason"]["aic"]
    assert failed["reason"]["aic"].endswith("with slow.")


def test_a_probing_method_is_skipped_in_its_scenario_and_on_tables_twice_as_wide(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time, bnbench\n"
        "@bnbench.structure_learner('mine/slow')\n"
        "def slow(data):\n"
        "    stuck = data.shape == (500, 12) and data.dtypes.iloc[0] != float\n"
        "    return time.sleep(9 * stuck) or []\n"
    )
    (tmp_path / "e.toml").write_text(
        'plugins = ["slow.py"]\ngive_up = true\nrepeats = 1\ntime_limit = 1\njobs = 1\n'
        "[[datasets]]\nrows = 500\n"
        'network = { nodes = [12, 8, 14, 23, 24], kind = ["discrete", "gaussian"] }\n'
        '[[runs]]\nmethods = ["mine/slow"]\nprobe = true\n'
    )
    records = read_records(bnbench.run(tmp_path / "e.toml", tmp_path / "out")).values()
    failed = {
        (r["dataset"]["kind"], r["dataset"]["columns"]): r.get("skipped", False)
        for r in records
        if r["status"] != "ok"
    }
    assert len(records) == 10
    assert failed == {("discrete", 12): False, ("discrete", 14): True, ("discrete", 24): True}


def test_a_limit_on_the_command_line_gives_every_run_its_turn():
    assert load_experiment("thesis").give_up_criteria
    assert not load_experiment("thesis", time_limit=60).give_up_criteria
