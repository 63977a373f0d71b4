import logging
import subprocess

import pytest

import bnbench
from bnbench.api.calling import announce_compilation
from bnbench.compiling import search_compiled_alongside


def test_the_common_calls_meet_no_new_kernel_after_it(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # so that this process loads them
    bnbench.compile_kernels()
    met = []
    with monkeypatch.context() as patch:
        patch.setattr("bnbench_algorithms.kernels.jit.entry_for", lambda *given: met.append(given))
        for table in ("alarm", "wine"):
            graph = bnbench.learn(table).graph
            bnbench.query(bnbench.fit(table, graph))
    assert not met


@pytest.mark.parametrize(
    ("method", "cores", "notes", "expected"),
    [("native/boss", 2, 1, 1), ("hc", 2, 0, 0), ("hc", 1, 1, 0), ("pc", 2, 1, 0)],
)
def test_a_search_runs_alongside_only_where_it_helps(method, cores, notes, expected, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr("joblib.cpu_count", lambda: cores)
    monkeypatch.setattr(
        "subprocess.Popen", lambda *words, **how: started.append(p := start(*words, **how)) or p
    )
    filters = list(logging.getLogger("bnbench").filters)
    with search_compiled_alongside(method):
        for _ in range(notes):
            announce_compilation.__wrapped__("compiling")  # the first time in a process
        assert [process.wait() for process in started] == [0] * expected
    assert logging.getLogger("bnbench").filters == filters
