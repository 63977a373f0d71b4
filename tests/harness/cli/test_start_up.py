import subprocess
import sys

import pytest

import bnbench

HEAVY = {
    *("numba", "pandas", "scipy", "sklearn", "matplotlib", "networkx", "psutil", "tqdm", "joblib"),
    *("rich", "pydantic", "clevercsv", "pyarrow.compute"),
    *("bnbench_algorithms.wrappers", "bnbench_algorithms.native.hybrid"),
}
LISTING = (
    "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    "from bnbench.cli import main; main()"
)


def imported_by(command, folder):
    words = [sys.executable, "-c", LISTING, *command.split()]
    done = subprocess.run(words, capture_output=True, text=True, cwd=folder, check=True)
    return set(done.stdout.splitlines()[-1].split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    bnbench.load_data("alarm").to_frame().to_csv(folder / "alarm.csv", index=False)
    bnbench.write_network(bnbench.load_network("alarm"), folder / "alarm.bif")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "learn alarm.csv --method hc",
        "learn alarm.csv",
        "query alarm.bif",
        "fit alarm.csv --graph alarm --out fitted.bif",
    ],
)
def test_a_warm_command_imports_no_heavy_library(command, folder):
    modules = imported_by(command, folder)
    if "numba" in modules:  # it had to compile
        modules = imported_by(command, folder)
    assert "numpy" in modules
    assert not modules & HEAVY


def test_the_help_does_not_import_numpy(tmp_path):
    assert "numpy" not in imported_by("--help", tmp_path)


def test_a_damaged_copy_of_a_parser_is_renewed(cli, folder, tmp_path):
    arguments, cache = ("compare", folder / "alarm.bif", folder / "alarm.bif"), str(tmp_path)
    first = cli(*arguments, XDG_CACHE_HOME=cache, HOME=cache)
    (copy,) = tmp_path.rglob("parsers/*")
    whole = copy.read_bytes()
    copy.write_bytes(whole[: len(whole) // 2])
    second = cli(*arguments, XDG_CACHE_HOME=cache, HOME=cache)
    assert (second.returncode, second.stdout, second.stderr) == (0, first.stdout, first.stderr)
    assert copy.stat().st_size > 0.9 * len(whole)
