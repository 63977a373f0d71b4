"""Compile the common kernels ahead of their first use, by using them on small built-in tables."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import bnbench
from bnbench.api.calling import COMPILING_NOTE

# A score in plain Python has no kernels, so this meets only the search's.
_SEARCH = """
import bnbench, sys
bnbench.local_score("one-parent")(lambda data, child, parents: float(len(parents) == 1))
bnbench.learn("asia", sys.argv[1], "one-parent")
"""
_COMPILED_SEARCHES = ("boss", "hc", "tabu")


def compile_kernels() -> None:
    """Fill the cache for `learn` (by default, `hc` and `pc`), `fit`, `query`, `sample` and
    `predict`, on several cores. What is cached already is only loaded.
    """
    import joblib

    # These share few kernels, so little is compiled twice. The longest come first.
    jobs = [
        partial(_learn, "asia"),
        _use_networks,
        partial(_learn, "ksl"),
        partial(_learn, "marks"),
    ]
    workers = min(len(jobs), joblib.cpu_count())
    joblib.Parallel(workers, batch_size=1)(map(joblib.delayed(_quietly), jobs))


@contextmanager
def search_compiled_alongside(method: str) -> Iterator[None]:
    """If a learner starts to compile its score's kernels, another core compiles its search's."""
    log = logging.getLogger("bnbench")

    def start_when_announced(record: logging.LogRecord) -> bool:
        if record.msg == COMPILING_NOTE:
            _start_search(method, stack)
        return True

    with ExitStack() as stack:
        if method.removeprefix("native/") in _COMPILED_SEARCHES:
            log.addFilter(start_when_announced)
            stack.callback(log.removeFilter, start_when_announced)
        yield


def _start_search(method: str, stack: ExitStack) -> None:
    """Nothing waits for it: a kernel that it has not cached in time is compiled as usual."""
    from subprocess import DEVNULL, Popen

    import joblib

    if joblib.cpu_count() > 1:
        with suppress(OSError):
            words = [sys.executable, "-P", "-c", _SEARCH, method]
            process = Popen(words, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)


def _quietly(job: Callable[[], None]) -> None:
    log = logging.getLogger("bnbench")
    disabled, log.disabled = log.disabled, True
    try:
        job()
    finally:
        log.disabled = disabled


def _learn(dataset: str) -> None:
    table = bnbench.load_data(dataset)
    for learned in (bnbench.learn(table), *(bnbench.learn(table, name) for name in ("hc", "pc"))):
        learned.undecided  # noqa: B018 - the command prints these, and finding them takes kernels


def _use_networks() -> None:
    for dataset in ("asia", "marks", "ksl"):
        network = bnbench.fit(dataset, dataset)
        bnbench.query(network)
        bnbench.sample(network, 10)
        bnbench.predict(network, dataset, network.names[:1])
