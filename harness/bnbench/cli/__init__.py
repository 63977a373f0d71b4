"""The command line: a thin layer over the public functions, which load on first use."""

import gc
import importlib
import logging
import os
import sys

from bnbench.cli.common import app
from bnbench_networks.errors import UserError

for _commands in (
    "sweeps",
    "regressions",
    "scoring",
    "advice",
    "graphs",
    "networks",
    "classifying",
):  # in the order of the help
    importlib.import_module(f"bnbench.cli.{_commands}")


def main() -> None:
    log = logging.getLogger("bnbench")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    gc.set_threshold(100_000)  # imports make many objects, and little garbage
    # OpenBLAS's idle threads spin for 2**this cycles. By default, that costs more than most jobs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    try:
        app(prog_name="bnbench")
    except UserError as error:
        log.error("Error: %s", error)
        sys.exit(2)
    except OSError as error:
        log.error(
            "Error: %s",
            ": ".join(map(str, filter(None, (error.filename, error.strerror)))) or error,
        )
        sys.exit(2)
    finally:
        gc.freeze()  # or the interpreter would walk them all on its way out
