"""The command that trains a classifier and predicts with it."""

from typing import Annotated

import bnbench
from bnbench.cli.common import Criterion, Data, Method, Plugins, Seed, Settings, Steps, app
from bnbench.cli.declaring import Option
from bnbench.cli.networks import TableOut, write_rows
from bnbench.cli.reading import key_values, with_read_options
from bnbench_networks.reading import ReadOptions


@app.declare
@with_read_options
def classify(
    data: Data,
    read: ReadOptions,
    target: Annotated[str, Option(metavar="COL", help="The column that holds the class.")],
    new: Annotated[
        str | None, Option(metavar="FILE", help="The rows to predict; by default DATA's own.")
    ] = None,
    method: Method = "native/tan",
    criterion: Criterion = None,
    settings: Settings = None,
    plugins: Plugins = None,
    steps: Steps = None,
    seed: Seed = 0,
    out: TableOut = None,
) -> None:
    """Train a classifier on a table, and predict each row's class."""
    for plugin in plugins or ():
        bnbench.load_plugin(plugin)
    options = key_values(settings, "--set smoothing=1")
    predicted = bnbench.classify(
        data, target, new, method, criterion, options, steps=steps or (), read=read, seed=seed
    )
    write_rows(predicted, out)
