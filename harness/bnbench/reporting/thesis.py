"""Each figure that the thesis printed, beside the rerun of its cell."""

from collections.abc import Iterator
from typing import Any

from bnbench.records.results import Result, grouped
from bnbench.reporting.formats import ABSENT, Cell, Linked, Panel, Table, Valued
from bnbench.reporting.phrases import failures, machine_note, published_time
from bnbench.reporting.published import PublishedCell, is_counterpart, published_cells
from bnbench.wording import counted, seconds

_LEGEND = (
    "A row is a result that the thesis printed for an R package: the number of edges learned, and "
    "the time. The later columns rerun it with each library. They give the edges, with ✓ where "
    "they are the thesis's count, and the CPU time; for inference, the time to set up and answer "
    "one query. A dash means that the library has no such run. Where the criterion is “test”, the "
    "thesis does not say which, so each test that was run is shown. The thesis timed other code on "
    "another machine, and gives one time for each method. The first seed counts, with default "
    "settings unless only others gave an answer."
)


def thesis_table(results: list[Result]) -> Iterator[Table]:
    runs_of = grouped((r for r in results if r.data["built_in"]), "dataset")
    reruns = [
        (cell, {name: _chosen(own) for (name,), own in grouped(runs, "library").items()})
        for cell in published_cells()
        if (runs := [run for run in runs_of[cell["dataset"],] if is_counterpart(cell, run)])
    ]
    if not reruns:
        return
    panels = []
    for table, dataset in dict.fromkeys(map(_place, (cell for cell, _ in reruns))):
        own = [(cell, runs) for cell, runs in reruns if _place(cell) == (table, dataset)]
        names = sorted({n for _, runs in own for n in runs}, key=lambda n: (n != "native", n))
        rows = [
            [
                cell["package"],
                [cell["algorithm"], cell["note"]],
                cell["criterion"] if dataset else cell["dataset"],
                [_outcome(cell), published_time(cell["seconds"])],
                *(_cell(cell, runs[name]) if name in runs else ABSENT for name in names),
            ]
            for cell, runs in own
        ]
        header = ["Package", "Method", "Criterion" if dataset else "Dataset", "Thesis", *names]
        panels.append(Panel(f"Table {table}. {dataset or 'Inference'}", header, rows))
    columns = ["library", "criterion", "settings", "status", "edges"]
    figures: list[Any] = [
        [*(f"thesis_{key}" for key in reruns[0][0]), *columns, "cpu_seconds", "same_edges"]
    ]
    figures += [
        [
            *cell.values(),
            *(getattr(run, key) for key in columns[:-1]),
            run["edges"],
            _time(run),
            _same(cell, run),
        ]
        for cell, by_library in reruns
        for runs in by_library.values()
        for run in runs
    ]
    rerun = f"{len(reruns)} of the thesis's {len(published_cells())} cells"
    notes = [machine_note(results), "docs/reproduction.md gives the causes of differences."]
    title = f"Thesis against rerun: {rerun}"
    yield Table("thesis", title, _LEGEND, panels, notes, figures, "Thesis", _findings(reruns))


def _place(cell: PublishedCell) -> tuple[str, str]:
    return cell["table"], "" if cell["table"] == "A.10" else cell["dataset"]


def _outcome(cell: PublishedCell) -> str:
    if cell["edges"]:
        return Valued(cell["edges"], {"edges": int(cell["edges"])})
    return "" if cell["outcome"] == "ok" else cell["outcome"]


def _chosen(runs: list[Result]) -> list[Result]:
    """One run for each algorithm and criterion, chosen without a look at its answer."""
    return [
        min(own, key=lambda run: (not run.ok, len(run.departures), run.seed))
        for own in grouped(runs, "algorithm", "criterion").values()
    ]


def _same(cell: PublishedCell, run: Result) -> bool | None:
    return (
        run["edges"] == int(cell["edges"]) if cell["edges"] and run["edges"] is not None else None
    )


def _time(run: Result) -> float | None:
    if run["query_seconds"] is not None:
        return float((run["setup_seconds"] or 0) + run["query_seconds"])
    return run["cpu_seconds"]


def _cell(cell: PublishedCell, runs: list[Result]) -> Cell:
    parts = []
    for run in runs:
        name = run.criterion or run.algorithm
        time = _time(run)
        edges = f"{run['edges']}{' ✓' * bool(_same(cell, run))}" if run["edges"] is not None else ""
        texts = [failures([run]) or edges, "" if time is None else seconds(time)]
        named = runs[1:] or (run.criterion or "") != cell["criterion"]
        first, *rest = [f"{', '.join(filter(None, texts))} ({name})"] if named else texts
        parts += [Valued(first, {"edges": run["edges"], "time": time}), *rest]
    return Linked(parts + ["other settings"] * any(run.departures for run in runs), runs)


def _findings(reruns: list[tuple[PublishedCell, dict[str, list[Result]]]]) -> list[str]:
    verdicts = [
        {_same(cell, run) for run in runs.get("native", [])} - {None} for cell, runs in reruns
    ]
    judged = [any(verdict) for verdict in verdicts if verdict]
    text = (
        f"Native code gives the thesis's edge count in {sum(judged)} of the "
        f"{counted(len(judged), 'cell')}, over all its packages, where both have one. "
        "Where it names no criterion, any that was run may give the count."
    )
    return [text] if judged else []
