"""The command that ranks a user's methods."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from click.exceptions import Exit

import bnbench
from bnbench.cli.common import Fetch, Settings, app, print_columns
from bnbench.cli.declaring import Argument, Option
from bnbench.cli.reading import comma_separated, key_values

if TYPE_CHECKING:
    from bnbench.scoring import Scored


@app.declare
def score(
    file: Annotated[Path, Argument(metavar="FILE.py", help="A file that registers methods.")],
    datasets: Annotated[
        list[str] | None, Option(metavar="A,B", help="Names or files, in place of the standard.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default out/score-FILE.")] = None,
    settings: Settings = None,
    seeds: Annotated[int | None, Option(metavar="N", help="On each dataset; by default 3.")] = None,
    time_limit: Annotated[float | None, Option(metavar="S", help="Seconds for each run.")] = None,
    jobs: Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Runs at once.")] = None,
    fetch: Fetch = False,
) -> None:
    """Check your methods, and rank them among the others."""
    scored = bnbench.score(
        file,
        comma_separated(datasets),
        out,
        options=key_values(settings, "--set threshold=0.1"),
        seeds=seeds,
        time_limit=time_limit,
        jobs=jobs,
        fetch=fetch,
    )
    for method in scored.methods:
        _print_method(scored, method)
    print(f"Report: {scored.report}")
    if len(scored.rejected) == len(scored.methods):
        raise Exit(1)


def _print_method(scored: "Scored", method: str) -> None:
    from bnbench.records.results import grouped
    from bnbench.reporting.ranks import rivals
    from bnbench.scoring.ranking import cell
    from bnbench.tasks.outcome import CPU_TIME

    print(
        method + " failed its check on tiny tables, and is not ranked" * (method in scored.rejected)
    )
    if own := [standing for standing in scored.rankings if standing.method == method]:
        datasets = list(dict.fromkeys(name for standing in own for name in standing.values))
        rows = (
            (
                "  time" if s.metric == CPU_TIME.key else f"  accuracy ({s.metric})",
                f"{s.rank} of {s.among}",
                str(len(s.datasets)),
                s.first,
                *(cell(s, name) if name in s.values else "-" for name in datasets),
            )
            for s in own
        )
        print("  Each dataset's figure is the mean over the seeds.")
        print_columns(("", "RANK", "DATASETS", "FIRST", *datasets), *rows)
    paired = (comparison for comparison in scored.comparisons if comparison.method == method)
    for (metric,), listed in grouped(paired, "metric").items():
        print(f"\n  By {metric}, against each library's best on the datasets that both take:")
        lines = rivals.filled(
            [[name.upper() for name in rivals.HEADER], *map(rivals.cells, listed)]
        )
        print_columns(*(("", *line) for line in lines))
    causes: dict[tuple[str, str], list[str]] = {}
    for failure in (failure for failure in scored.failures if failure.method == method):
        causes.setdefault((failure.status, failure.reason), []).append(failure.dataset)
    if own and causes:
        print()
    for (status, reason), names in causes.items():
        print(f"  {status} on {', '.join(names)}: {reason}")
    print()
