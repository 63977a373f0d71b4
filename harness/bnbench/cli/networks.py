"""The commands that fit, query and sample networks."""

import logging
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import bnbench
from bnbench.cli.common import (
    Cuts,
    Data,
    Fetch,
    Json,
    Seed,
    Settings,
    Steps,
    app,
    print_columns,
    print_json,
)
from bnbench.cli.declaring import Argument, Option
from bnbench.cli.reading import comma_separated, cut_points, key_values, with_read_options
from bnbench_networks import storage
from bnbench_networks.errors import UserError, listing
from bnbench_networks.reading import ReadOptions
from bnbench_networks.reading.options import DEFAULT_MISSING

NetworkText = Annotated[str, Argument(help="A file, or a standard network's name.")]
Do = Annotated[list[str] | None, Option(metavar="A=VALUE", help="Set a node from outside.")]
Targets = Annotated[list[str] | None, Option("--target", metavar="X", help="By default, all.")]
TableOut = Annotated[Path | None, Option(metavar="FILE", help="Save as CSV, and print nothing.")]


@app.declare
@with_read_options
def fit(
    data: Data,
    read: ReadOptions,
    graph: Annotated[
        str, Option("--graph", metavar="GRAPH", help="A file, a name or a model string.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Such as .json, .bif or .xdsl.")],
    method: Annotated[
        str | None, Option(metavar="M", help="By default mle, or em if values are missing.")
    ] = None,
    hidden: Annotated[
        list[str] | None, Option(metavar="H=STATES", help="A node that has no column.")
    ] = None,
    steps: Steps = None,
    cuts: Cuts = None,
    settings: Settings = None,
    seed: Seed = 0,
    fetch: Fetch = False,
) -> None:
    """Learn a graph's parameters, and save the network."""
    from bnbench_networks.formats import check_network_destination

    options, sizes = key_values(settings, "--set iss=10"), key_values(hidden, "--hidden H=2")
    table = bnbench.load_data(data, read, fetch)
    check_network_destination(out)
    network = bnbench.fit(
        table,
        graph,
        method,
        options,
        hidden=sizes,
        steps=steps or (),
        cuts=cut_points(cuts),
        seed=seed,
    )
    bnbench.write_network(network, out)


@app.declare
def query(
    network: NetworkText,
    targets: Targets = None,
    evidence: Annotated[
        list[str] | None,
        Option(metavar="A=VALUE", help="An observation, or a range such as 'age>60'."),
    ] = None,
    likelihood: Annotated[
        list[str] | None, Option(metavar="A=W,W", help="Soft evidence: a weight for each state.")
    ] = None,
    do: Do = None,
    joint: Annotated[bool, Option("--joint", help="The targets' joint distribution.")] = False,
    most_probable: Annotated[bool, Option("--map", help="Their most probable states.")] = False,
    method: Annotated[
        str | None, Option(metavar="M", help="By default, exact if it can be, or else sampled.")
    ] = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Compute posteriors in a network."""
    if joint and most_probable:
        raise UserError("Ask for either --joint or --map.")
    weights = key_values(likelihood, "--likelihood A=0.2,0.8")
    posterior = bnbench.query(
        network,
        targets or (),
        evidence,
        {name: comma_separated([text]) for name, text in weights.items()},
        do=key_values(do, "--do A=yes"),
        kind="joint" if joint else "map" if most_probable else "marginals",
        method=method,
        options=key_values(settings, "--set samples=100000"),
        seed=seed,
    )
    if as_json:
        return print_json(asdict(posterior))
    errors = posterior.standard_errors
    print_columns(
        *(
            (node, label, f"{value:.7g}", f"± {errors[node][label]:.2g}" if errors else "")
            for node, marginal in posterior.marginals.items()
            for label, value in marginal.items()
        )
    )
    print_columns(*(tuple(map(_text, row.values())) for row in posterior.joint))
    print_columns(*posterior.assignment.items())
    for name in ("probability", "log_evidence"):
        if getattr(posterior, name) is not None:
            print(f"{name} {getattr(posterior, name):.7g}")
    return None


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={_text(item)}" for key, item in value.items())
    return f"{value:.7g}" if isinstance(value, float) else str(value)


@app.declare
@with_read_options
def predict(
    network: NetworkText,
    data: Data,
    read: ReadOptions,
    targets: Annotated[
        list[str] | None, Option("--target", metavar="X", help="Without one, fill the empty cells.")
    ] = None,
    out: TableOut = None,
) -> None:
    """Predict nodes, or impute, for each row of a table."""
    if targets:
        return write_rows(bnbench.predict(network, data, targets, read), out)
    return write_rows(bnbench.impute(network, data, read, as_typed=True), out)


@app.declare
def sample(
    network: NetworkText,
    rows: Annotated[int, Option(metavar="N", help="How many.")],
    do: Do = None,
    perturb: Annotated[
        list[str] | None, Option(metavar="A=SHARE", help="Set a node at random in a share of rows.")
    ] = None,
    seed: Seed = 0,
    out: TableOut = None,
) -> None:
    """Draw a table from a network, as CSV."""
    settings, shares = key_values(do, "--do A=yes"), key_values(perturb, "--perturb A=0.1")
    frame = bnbench.sample(network, rows, do=settings, perturb=shares, seed=seed)
    states = {s for _, cells in frame.select_dtypes("category").items() for s in cells.unique()}
    if mistaken := [repr(marker) for marker in DEFAULT_MISSING if marker in states]:
        logging.getLogger("bnbench").warning(
            f"The state {listing(mistaken)} also marks a missing cell. Read this with --missing ''."
        )
    write_rows(frame, out)


def write_rows(frame: Any, out: Path | None) -> None:
    with storage.replacing(out) if out else nullcontext(sys.stdout) as place:
        frame.to_csv(place, index=any(frame.index.names))  # a Parquet file may bring an index
