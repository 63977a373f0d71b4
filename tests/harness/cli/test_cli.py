import importlib.metadata
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import bnbench
from bnbench.cli import app
from support.paths import INPUTS


def test_learn_then_compare(cli):
    command = "learn asia --method native/hc --criterion bic --json --out g.json"
    learned = json.loads(cli(*command.split()).stdout)
    assert (learned["kind"], len(learned["edges"])) == ("dag", 7)
    assert learned["score"] == pytest.approx(-11107.2933093935)
    assert learned["cpu_seconds"] > 0
    metrics = json.loads(cli("compare", "g.json", "asia", "--json").stdout)
    assert (metrics["shd"], metrics["dag_shd"]) == (1, 1)


def test_learn_reads_a_file_with_options(cli):
    done = cli(
        "learn", INPUTS / "collinear.csv", "--drop", "Y", "--method", "pc", "--set", "alpha=0.01"
    )
    assert done.stdout.split() == ["X", "---", "W"]
    assert "Read collinear.csv" in done.stderr


def test_the_hash_seed_changes_no_graph(cli):
    arguments = "learn", "alarm", "--method", "pc", "--criterion", "mi"
    outputs = {cli(*arguments, PYTHONHASHSEED=seed).stdout for seed in "123"}
    assert [len(output.splitlines()) for output in outputs] == [42]


def test_the_version(cli):
    assert cli("--version").stdout == f"bnbench {importlib.metadata.version('bnbench')}\n"


@pytest.mark.parametrize("command", app.list_commands(None))
def test_each_command_has_its_help(command):
    done = CliRunner().invoke(app, [command, "-h"])
    assert done.exit_code == 0 and f" {command} [OPTIONS]" in done.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lern asia", "Did you mean 'learn'?"),
        ("learn asia --metod hc", "'--method'"),
        ("learn asia --seed a", "'--seed': 'a' is not a valid integer"),
        ("learn", "Missing argument 'DATA'"),
        ("report", "Missing argument"),
        ("sample asia", "Missing option '--rows'"),
    ],
)
def test_a_mistake_in_the_arguments(arguments, message):
    done = CliRunner().invoke(app, arguments.split())
    assert done.exit_code == 2 and message in done.stderr


def test_an_adapter_whose_options_are_a_dict(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import bnbench\n"
        "class Mine(bnbench.StructureLearner):\n"
        "    name, options = 'mine/own', {'alpha': 0.05}\n"
        "    prepare = run = decode = print\n"
        "bnbench.register(Mine())\n"
    )
    done = cli("learn", "asia", "--plugin", "mine.py", "--method", "mine/own")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "options of mine/own must be a tuple of bnbench.Option" in done.stderr


def test_list_compiles_nothing(cli, tmp_path):
    listed = json.loads(cli("list", "--json", NUMBA_CACHE_DIR=str(tmp_path)).stdout)
    methods = {method["name"]: method for method in listed["methods"]}
    assert (methods["pgmpy/hc"]["task"], methods["pgmpy/hc"]["installed"]) == ("structure", True)
    assert not list(tmp_path.iterdir())


def test_the_command_line_starts_without_the_numerical_libraries():
    code = (
        "import sys, bnbench.cli; sys.exit(bool({'numpy', 'pandas', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn asia --method native/tabo", "Did you mean 'native/tabu'?"),
        ("learn alram", "Did you mean 'alarm'?"),
        ("learn nowhere.csv", "There is no file nowhere.csv."),
        ("learn asia --criterion bdue", "Did you mean 'bdeu'?"),
        ("learn marks --criterion bdeu", "has no bdeu for gaussian data"),
        ("learn asia --method pc --set alhpa=0.1", "Did you mean 'alpha'?"),
        ("learn asia --method pc --set alpha=2", "less than 1"),
        ("learn asia --out nowhere/g.json", "There is no folder"),
        ("run thesys", "Did you mean 'thesis'?"),
        ("run quick --datasets marx", "Did you mean 'marks'?"),
        ("run quick --time-limit 0", "greater than 0"),
        ("report .", "holds no runs.jsonl"),
        ("compare asia [A][B|C]", "Unknown node 'C'"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "bnbench")
    done = CliRunner().invoke(app, arguments.split())
    assert isinstance(done.exception, bnbench.UserError)
    assert (done.output, caplog.text) == ("", "")
    (line,) = str(done.exception).splitlines()
    assert message in line


def test_a_mistake_ends_the_process_with_its_line_and_status_2(cli):
    done = cli("learn", "nowhere.csv")
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: There is no file nowhere.csv.")


@pytest.mark.parametrize(
    ("top", "block", "message"),
    [
        ("time_limt = 3", "", "Did you mean 'time_limit'?"),
        ("", "criterion = ['bic']", "Did you mean 'criteria'?"),
        ("", "criteria = ['bci']", "Did you mean 'bic'?"),
        ("", "options = {max_parent = 2}", "Did you mean 'max_parents'?"),
        ("", "datasets = ['aisa']", "Did you mean 'asia'?"),
        ("seeds = 'x'", "", "seeds: Input should be a valid list"),
        ("= 3", "", "not valid UTF-8 TOML"),
        ("plugins = ['study.toml']", "", "NameError"),
    ],
)
def test_a_mistake_in_an_experiment_file(tmp_path, top, block, message):
    path = tmp_path / "study.toml"
    path.write_text(f"{top}\ndatasets = ['asia']\n[[runs]]\nmethods = ['hc']\n{block}")
    with pytest.raises(bnbench.UserError) as error:
        bnbench.run(path, tmp_path / "out")
    assert message in str(error.value)
    assert not (tmp_path / "out").exists()
