"""The commands that run and report experiments."""

import logging
import textwrap
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import bnbench
from bnbench.cli.common import (
    Fetch,
    Json,
    Plugins,
    app,
    print_columns,
    print_json,
)
from bnbench.cli.declaring import Argument, Option
from bnbench.cli.reading import comma_separated, with_read_options
from bnbench_networks.reading import ReadOptions


@app.declare
@with_read_options
def run(
    experiment: Annotated[str, Argument(help="A built-in experiment's name, or a TOML file.")],
    read: ReadOptions,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default out/EXPERIMENT.")] = None,
    datasets: Annotated[
        list[str] | None, Option(metavar="A,B", help="Only these. A file may be one.")
    ] = None,
    methods: Annotated[
        list[str] | None, Option(metavar="M,N", help="Only these, as in 'native/*,pgmpy/hc'.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COL", help="The column to forecast, or the class.")
    ] = None,
    plugins: Plugins = None,
    jobs: Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Runs at once.")] = None,
    seeds: Annotated[
        list[str] | None, Option(metavar="0,1", help="In place of the experiment's seeds.")
    ] = None,
    time_limit: Annotated[float | None, Option(metavar="S", help="Seconds for each run.")] = None,
    memory_limit: Annotated[float | None, Option(metavar="GB", help="For each run.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    fetch: Fetch = False,
    retry_errors: Annotated[
        bool, Option("--retry-errors", help="Also redo the runs that ended in an error.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would run.")] = False,
) -> None:
    """Run or resume a sweep, then write its report."""
    for plugin in plugins or ():
        bnbench.load_plugin(plugin)
    chosen: dict[str, Any] = {
        "datasets": comma_separated(datasets),
        "methods": comma_separated(methods),
        "read": read,
        "target": target,
        "seeds": comma_separated(seeds) or None,
        "time_limit": time_limit,
        "memory_limit": memory_limit,
        "retry_errors": retry_errors,
    }
    if dry_run:
        return _show(bnbench.dry_run(experiment, out, **chosen))
    where: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    return _say_where(bnbench.run(experiment, out, fetch=fetch, **where, **chosen))


def _show(runs: list[dict[str, Any]]) -> None:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return " ".join(f"{key}={item}" for key, item in value.items())
        return "" if value is None else str(value)

    print_columns([key.upper() for key in runs[0]], *([*map(text, run.values())] for run in runs))
    states = Counter(run["state"] for run in runs)
    summary = ", ".join(f"{count} {state}" for state, count in states.items())
    logging.getLogger("bnbench").info(f"{len(runs)} runs: {summary}.")


@app.declare
def report(
    folders: Annotated[
        list[Path],
        Argument(metavar="DIR...", help="A sweep's folder, several to merge, or a folder of them."),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default DIR, or out/merged for several.")
    ] = None,
    pack: Annotated[
        bool, Option("--pack", help="Put a compressed copy of the records in --out too.")
    ] = False,
    metric: Annotated[
        list[str] | None, Option(metavar="A,B", help="Those of the paper's tables and curves.")
    ] = None,
    statistic: Annotated[
        str | None, Option(metavar="mean|median", help="How they summarise the seeds.")
    ] = None,
    against: Annotated[
        list[str] | None, Option(metavar="A,B", help="The curves' axes, as in rows,nodes.")
    ] = None,
    versus: Annotated[
        str | None, Option(metavar="METHOD", help="Test the others against it, not the best.")
    ] = None,
) -> None:
    """Rebuild the page, tables and figures from the records."""
    tables = bnbench.report(
        *folders,
        out=out,
        pack=pack,
        metrics=comma_separated(metric) or None,
        statistic=statistic,
        against=comma_separated(against) or None,
        versus=versus,
    )
    for folder in dict.fromkeys(table.parent.parent for table in tables):
        _say_where(folder)
    if not folders[1:] and tables[0].parent.parent != (front := out or folders[0]):
        print(f"All:       {front / 'index.html'}")


def _say_where(folder: Path) -> None:
    names = " ".join(sorted(path.stem for path in (folder / "tables").glob("*.md")))
    print(f"Report:    {folder / 'index.html'}")
    print(f"Tables:    {folder / 'tables'}/ as .md, .csv and .tex: {textwrap.shorten(names, 300)}")
    print(f"Figures:   {folder / 'figures'}/")
    print(f"Every run: {folder / 'runs.csv'}")


@app.declare
def list_(as_json: Json = False) -> None:
    """List the methods, datasets and experiments."""
    found = bnbench.list_all()
    if as_json:
        return print_json(found)
    print_columns(
        ("METHOD", "TASK", "INSTALLED", "CRITERIA"),
        *(
            (m["name"], m["task"], "yes" if m["installed"] else "no", " ".join(m["criteria"]))
            for m in found["methods"]
        ),
    )
    for advice in dict.fromkeys(filter(None, (m["install"] for m in found["methods"]))):
        print(advice)
    print()
    print_columns(
        ("DATASET", "KIND", "AVAILABLE"),
        *(
            (d["name"], d["kind"], "yes" if d["available"] else "with --fetch")
            for d in found["datasets"]
        ),
    )
    print()
    print(textwrap.fill("NETWORKS: " + " ".join(n["name"] for n in found["networks"]), 100) + "\n")
    experiments = ((e["name"], e["description"]) for e in found["experiments"])
    return print_columns(("EXPERIMENT", "DESCRIPTION"), *experiments)


@app.declare
def compile_() -> None:
    """Compile the common kernels now, not at their first use."""
    print("Compiling the common kernels for this machine.", flush=True)
    bnbench.compile_kernels()
