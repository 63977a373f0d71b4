"""The command that says what to use on a table."""

import math
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import bnbench
from bnbench.cli.common import Data, Fetch, Json, Plugins, app, print_columns, print_json
from bnbench.cli.declaring import Option
from bnbench.cli.reading import with_read_options
from bnbench_networks.reading import ReadOptions

if TYPE_CHECKING:
    from bnbench.advice import Advice
    from bnbench.advice.racing import Entrant


@app.declare
@with_read_options
def advise(
    data: Data,
    read: ReadOptions,
    target: Annotated[
        str | None, Option(metavar="COL", help="Advise a classifier for this column.")
    ] = None,
    race: Annotated[
        bool, Option("--race", help="Cross-validate the candidates on this table.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the race; by default out/race.")
    ] = None,
    time_limit: Annotated[float | None, Option(metavar="S", help="Seconds for each run.")] = None,
    guide: Annotated[
        Path | None, Option(metavar="DIR", help="Your own run of the guide, to go by.")
    ] = None,
    plugins: Plugins = None,
    as_json: Json = False,
    fetch: Fetch = False,
) -> None:
    """Say what to use on a table, and why."""
    for plugin in plugins or ():
        bnbench.load_plugin(plugin)
    advice = bnbench.advise(data, target, read=read, guide=guide, fetch=fetch)
    if not as_json:
        _print_advice(advice)
    raced = bnbench.race(data, advice, out, read=read, time_limit=time_limit) if race else []
    if as_json:
        print_json(_plain(asdict(advice) | {"race": list(map(asdict, raced))}))
    elif raced:
        _print_race(raced)


def _plain(value: Any) -> Any:
    """With named tuples as objects, and null for what JSON cannot hold."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_advice(advice: "Advice") -> None:
    from bnbench.sweep.probing import FEW_ROWS

    table = advice.scenario
    traits = ["in" * (not table.complete) + "complete"]
    if not advice.target:
        traits += [f"under {FEW_ROWS} rows for each column"] * table.few_rows
        traits += ["far from normal"] * table.far_from_normal
    print(
        f"Scenario: {table.kind} {'predictors' if advice.target else 'data'}, {table.size} "
        f"({advice.columns:,} variables, {advice.rows:,} rows), {', '.join(traits)}."
    )
    for advised in advice.recommendations:
        label = advised.advised.label if advised.advised else "the default"
        print(f"\n{advised.task.capitalize()}: use {label}\n  $ {advised.command}")
        for text in filter(None, (advised.reason, advised.sureness)):
            _print_indented(text)
        if measured := [e for e in advised.candidates if e.runs]:
            best = measured[0]
            bar = f" (baseline {best.baseline:.3g})" if math.isfinite(best.baseline) else ""
            lead = "For comparison, means" if advised.reason else "Means"
            like = f", {advised.condition}" if advised.condition else ""
            _print_indented(f"{lead} over {', '.join(best.networks)}{like}{bar}:")
            print_columns(
                *(
                    (f"  {e.label}", e.scenario.method, e.quality, e.time, f"passed {e.tally}")
                    for e in measured
                )
            )
    print("", *advice.notes, sep="\n")


def _print_indented(text: str) -> None:
    indents: dict[str, Any] = {"initial_indent": "  ", "subsequent_indent": "  "}
    print(textwrap.fill(text, 100, break_on_hyphens=False, **indents))


def _print_race(raced: "list[Entrant]") -> None:
    from bnbench.wording import seconds

    print("Cross-validated on this table, best first:")
    print_columns(
        ("METHOD", "CRITERION", "STEPS", "STATUS", raced[0].metric.upper(), "TIME"),
        *(
            (
                f"{e.method} ({e.settings})" if e.settings else e.method,
                *(e.criterion or "", e.steps, e.status),
                "" if e.value is None else f"{e.value:.4f}",
                "" if e.cpu_seconds is None else seconds(e.cpu_seconds),
            )
            for e in raced
        ),
    )
