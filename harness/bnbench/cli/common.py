"""What the commands share: the application, common options, and printing."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import click

from bnbench.cli.declaring import Argument, Commands, Option
from bnbench_networks.errors import UserError


class _KeepsInputs(click.Command):
    """A command whose `--out` may not be a file that another of its arguments names."""

    def invoke(self, ctx: Any) -> Any:
        given = dict(ctx.params)
        if (out := given.pop("out", None)) and Path(out).is_file():
            for name in _words(list(given.values())):
                with suppress(OSError):  # most words name no file
                    if Path(name).samefile(out):
                        raise UserError(
                            f"--out would overwrite the input {name}. Name another file."
                        )
        return super().invoke(ctx)


def _words(value: Any) -> list[str]:
    """With what follows KEY= or FORMAT: in each."""
    if isinstance(value, list | tuple):
        return [word for item in value for word in _words(item)]
    return [str(value), *(str(value).partition(mark)[2] for mark in "=:")]


app = Commands(
    help="Benchmark Bayesian-network methods and libraries.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command_class = _KeepsInputs
click.version_option(package_name="bnbench", message="bnbench %(version)s")(app)

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Fetch = Annotated[bool, Option("--fetch", help="Download the datasets that are not shipped.")]
Data = Annotated[str, Argument(help="A built-in dataset's name, or a file.")]
GraphText = Annotated[
    str,
    Argument(help="A file, FORMAT:FILE, a built-in name, or a model string such as '[A][B|A]'."),
]
Method = Annotated[str, Option(metavar="M", help="As library/algorithm; see `bnbench list`.")]
Criterion = Annotated[str | None, Option(metavar="C", help="A score or a test.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A method's option.")
]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE", help="A file of your own methods.")
]
Seed = Annotated[int, Option(metavar="N", help="The seed of all randomness.")]
GraphOut = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Save by suffix, such as .json, .csv or .dot, or draw as .png, .svg or .pdf.",
    ),
]
OutFormat = Annotated[
    str | None, Option(metavar="NAME", help="The format of --out, such as tetrad or pcalg-pag.")
]
KnowledgeFile = Annotated[
    Path | None, Option(metavar="FILE", help="Tiers, and forbidden and required arcs, from Tetrad.")
]
Steps = Annotated[
    list[str] | None, Option("--step", metavar="NAME", help="Impute or discretise first.")
]
Cuts = Annotated[
    list[str] | None, Option("--cut", metavar="COL=40,60", help="Cut a column into intervals.")
]


def print_json(content: Any) -> None:
    print(json.dumps(content, allow_nan=False))


def print_columns(*rows: Sequence[str]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
