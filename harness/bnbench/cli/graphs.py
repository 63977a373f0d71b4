"""The commands that learn and compare graphs."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any

import bnbench
from bnbench.cli.common import (
    Criterion,
    Cuts,
    Data,
    Fetch,
    GraphOut,
    GraphText,
    Json,
    KnowledgeFile,
    Method,
    OutFormat,
    Plugins,
    Seed,
    Settings,
    Steps,
    app,
    print_columns,
    print_json,
)
from bnbench.cli.declaring import Option
from bnbench.cli.reading import cut_points, key_values, with_read_options
from bnbench_networks.reading import ReadOptions

_UNDECIDED = (
    "Undecided: the data cannot tell which way these arcs point. If you know what comes first, "
    "settle them with --set 'tiers=a,b;c'."
)


@app.declare
@with_read_options
def learn(
    data: Data,
    read: ReadOptions,
    method: Method = "native/boss",
    criterion: Criterion = None,
    settings: Settings = None,
    knowledge: KnowledgeFile = None,
    plugins: Plugins = None,
    steps: Steps = None,
    cuts: Cuts = None,
    seed: Seed = 0,
    out: GraphOut = None,
    out_format: OutFormat = None,
    as_json: Json = False,
    fetch: Fetch = False,
) -> None:
    """Learn one graph, and print its edges."""
    from bnbench.compiling import search_compiled_alongside
    from bnbench.wording import seconds
    from bnbench_networks.graph_files import to_json

    options = _prepare(out, out_format, plugins, settings)
    table = bnbench.load_data(data, read, fetch)
    _check_room(out, out_format, len(table.names))
    options |= _known(knowledge, table.names, options)
    with search_compiled_alongside(method):
        learned = bnbench.learn(
            table,
            method,
            criterion,
            options,
            steps=steps or (),
            cuts=cut_points(cuts),
            seed=seed,
            benchmark=as_json,
        )
    graph = learned.graph
    if as_json:
        fields = ("method", "criterion", "score", "cpu_seconds", "notes", "undecided")
        print_json(to_json(graph) | {name: getattr(learned, name) for name in fields})
    else:
        undecided = set(learned.undecided)
        print_columns(*((a, m, b, "undecided" * ((a, b) in undecided)) for a, m, b in graph.edges))
        if undecided:
            logging.getLogger("bnbench").info(_UNDECIDED)
        score = "" if learned.score is None else f", score {learned.score:.10g}"
        logging.getLogger("bnbench").info(
            f"{' with '.join(filter(None, (learned.method, learned.criterion)))}: "
            f"a {graph.kind} of {len(graph.edges)} "
            f"edges{score}, in {seconds(learned.cpu_seconds)}."
        )
    if out:
        bnbench.write_graph(learned, out, out_format)


@app.declare
@with_read_options
def average(
    data: Data,
    read: ReadOptions,
    method: Method = "native/boss",
    criterion: Criterion = None,
    settings: Settings = None,
    knowledge: KnowledgeFile = None,
    replicates: Annotated[int, Option(metavar="N", help="Bootstrap samples.")] = 200,
    threshold: Annotated[
        float | None, Option(metavar="T", help="Keep stronger edges; estimated by default.")
    ] = None,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", metavar="N", help="Samples at once.")
    ] = None,
    plugins: Plugins = None,
    steps: Steps = None,
    cuts: Cuts = None,
    seed: Seed = 0,
    out: GraphOut = None,
    out_format: OutFormat = None,
    as_json: Json = False,
    fetch: Fetch = False,
) -> None:
    """Average a learner's graphs over bootstrap samples."""
    from bnbench_networks.graph_files import to_json

    options = _prepare(out, out_format, plugins, settings)
    table = bnbench.load_data(data, read, fetch)
    _check_room(out, out_format, len(table.names))
    options |= _known(knowledge, table.names, options)
    found = bnbench.average(
        table,
        method,
        criterion,
        options,
        replicates=replicates,
        threshold=threshold,
        jobs=jobs,
        steps=steps or (),
        cuts=cut_points(cuts),
        seed=seed,
    )
    if as_json:
        strengths = [edge._asdict() for edge in found.strengths]
        print_json(to_json(found.graph) | {"threshold": found.threshold, "strengths": strengths})
    else:
        marks = {(a, b): mark for a, mark, b in found.graph.edges}
        print_columns(
            ("FROM", "EDGE", "TO", "STRENGTH", "DIRECTION"),
            *(
                (a, marks.get((a, b), "none"), b, f"{strength:.3f}", f"{direction:.3f}")
                for a, b, strength, direction in found.strengths
            ),
        )
        logging.getLogger("bnbench").info(f"Threshold {found.threshold:.3f}: {len(marks)} edges.")
    if out:
        bnbench.write_graph(found.graph, out, out_format)


@app.declare
def compare(
    estimate: GraphText,
    truth: GraphText,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the errors, as .png, .svg or .pdf.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure the distances from the first graph to the second."""
    metrics = bnbench.compare(estimate, truth, out)
    if as_json:
        return print_json(metrics)
    return print_columns(
        *(
            (name, "-" if value is None else f"{round(value, 3):g}")
            for name, value in metrics.items()
        )
    )


@app.declare
@with_read_options
def effects(
    data: Data,
    read: ReadOptions,
    cause: Annotated[str, Option(metavar="X", help="The column that is set from outside.")],
    effect: Annotated[str, Option(metavar="Y", help="The column that responds.")],
    graph: Annotated[
        str | None, Option("--graph", metavar="GRAPH", help="A DAG or CPDAG; by default, learned.")
    ] = None,
    whole_class: Annotated[
        bool, Option("--whole-class", help="Use every DAG that is equivalent to the graph.")
    ] = False,
    as_json: Json = False,
    fetch: Fetch = False,
) -> None:
    """Bound the total causal effect of one column on another (IDA)."""
    table = bnbench.load_data(data, read, fetch)
    found = bnbench.causal_effects(table, cause, effect, graph, whole_class=whole_class)
    if as_json:
        return print_json(vars(found) | {"bounds": found.bounds})
    print_columns(
        ("EFFECT", f"PARENTS OF {cause}"),
        *(
            (f"{size:.6g}", ", ".join(parents) or "-")
            for size, parents in zip(found.effects, found.parents, strict=True)
        ),
    )
    return print("Bounds: {:.6g} to {:.6g}".format(*found.bounds))


def _known(path: KnowledgeFile, columns: Sequence[str], given: Collection[str]) -> dict[str, Any]:
    options = bnbench.read_knowledge(path, columns) if path else {}
    for name in sorted(options.keys() & given):
        raise bnbench.UserError(f"Both --knowledge and --set give {name}. Keep it in one of them.")
    return options


def _check_room(out: GraphOut, format: OutFormat, columns: int) -> None:
    """A picture has a limit, which is better met before the search."""
    from bnbench_networks.graph_files import check_destination

    if out:
        check_destination(out, columns, format)


def _prepare(
    out: GraphOut, format: OutFormat, plugins: Plugins, settings: Settings
) -> dict[str, str]:
    """Check the destination before any work, load the plugins, and give the method's options."""
    from bnbench_networks.graph_files import check_destination

    if out:
        check_destination(out, format=format)
    for plugin in plugins or ():
        bnbench.load_plugin(plugin)
    return key_values(settings, "--set alpha=0.01")
