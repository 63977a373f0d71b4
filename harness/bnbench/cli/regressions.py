"""The command that compares two sweeps."""

import textwrap
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from click.exceptions import Exit

import bnbench
from bnbench.cli.common import Json, app, print_columns, print_json
from bnbench.cli.declaring import Argument, Option
from bnbench.cli.reading import comma_separated, key_values
from bnbench.wording import capital, counted
from bnbench_networks.errors import UserError

if TYPE_CHECKING:
    from bnbench.regressions.changes import Change, Diff

_MOST_ROWS = 20  # of each kind that is no regression


@app.declare
def diff(
    old: Annotated[Path, Argument(help="The folder of the earlier sweep.")],
    new: Annotated[Path, Argument(help="The folder of the later one.")],
    metrics: Annotated[
        list[str] | None, Option(metavar="A,B", help="By default the main ones, and the times.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="SHARE", help="Ignore a change of this share of a figure.")
    ] = None,
    allow: Annotated[
        list[str] | None, Option(metavar="METRIC=SIZE", help="Ignore a change of this size.")
    ] = None,
    alpha: Annotated[
        float | None, Option(metavar="P", help="The level of the test over seeds.")
    ] = None,
    slowdown: Annotated[
        float | None, Option(metavar="FACTOR", help="Ignore a time that changes by less.")
    ] = None,
    min_seconds: Annotated[
        float | None, Option(metavar="S", help="Ignore a time that changes by fewer seconds.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare two sweeps, and exit with 1 on a regression."""
    try:
        sizes = {key: float(size) for key, size in key_values(allow, "--allow shd=2").items()}
    except ValueError:
        raise UserError("--allow takes a metric and a number, as in --allow shd=2.") from None
    limits = {"tolerance": tolerance, "alpha": alpha, "slowdown": slowdown}
    given = {k: v for k, v in (limits | {"min_seconds": min_seconds}).items() if v is not None}
    found = bnbench.diff(old, new, metrics=comma_separated(metrics), allow=sizes, **given)
    if as_json:
        print_json(found.to_json())
    else:
        _show(found)
    raise Exit(1 if found.regressions else 0)


def _show(found: "Diff") -> None:
    print_columns(
        ("LIBRARY", "OLD", "NEW"),
        *(
            (library, *(", ".join(own) or "-" for own in sides.values()))
            for library, sides in found.versions.items()
        ),
    )
    serious = {change.kind for change in found.regressions}
    for kind, group in groupby(found.changes, lambda change: change.kind):
        changes = list(group)
        shown = changes if kind in serious else changes[:_MOST_ROWS]
        print(f"\n{capital(kind)} ({len(changes)})")
        print_columns(*map(_row, shown))
        if changes[len(shown) :]:
            print(f"  and {len(changes) - len(shown):,} more, which --json lists")
    regressions = counted(len(found.regressions), "regression") if serious else "No regression"
    print("", *found.notes, f"{regressions} in {counted(found.compared, 'run')}.", sep="\n")


def _row(change: "Change") -> list[str]:
    settings = ", ".join(filter(None, (change.criterion, change.settings)))
    versions = dict.fromkeys(filter(None, (change.old_version, change.new_version)))
    return [
        f"  {change.method}" + (f" ({settings})" if settings else ""),
        change.dataset,
        textwrap.shorten(change.detail, 100),
        counted(len(change.seeds), "seed"),
        " → ".join(versions),
    ]
