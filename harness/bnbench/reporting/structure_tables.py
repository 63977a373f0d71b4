"""A table of structure learners for each dataset; for the thesis's, its Tables A.3–A.9."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from bnbench.records.results import Result, grouped, middle
from bnbench.reporting.formats import ABSENT, Cell, Linked, Panel, Table, Valued, figure, timed
from bnbench.reporting.phrases import failures, machine_note, published_time, run_notes
from bnbench.reporting.published import PublishedRow, counterpart, published_rows
from bnbench.tasks.structure import TASK
from bnbench_algorithms.interface import sources
from bnbench_algorithms.interface.criteria import CRITERIA, SCORES, TESTS
from bnbench_networks.cyclic_graph import CYCLIC

_MOST_CRITERIA = 3  # side by side
_VALIDATION = ("cv_loglik", "stability", "agreement")
_MEDIANS = ("edges", "shd", "pag_shd", "cpu_seconds")
_SAVED = (*_MEDIANS, "dag_shd", "auroc", "aupr")
_FIGURES = ("status", "thesis_edges", *_SAVED)


@dataclass
class _Row:
    library: str
    method: str
    runs: dict[str | None, list[Result]]  # by criterion
    thesis: PublishedRow | None

    @property
    def kind(self) -> str:
        runs = [run for runs in self.runs.values() for run in runs]
        kinds = ", ".join(dict.fromkeys(run["kind"] for run in runs if run["kind"]))
        counts = sorted({run["networks"] for run in runs if run["networks"]})
        listed = "–".join(f"{count:,}" for count in dict.fromkeys(counts[:1] + counts[-1:]))
        return f"{kinds}, of {listed} networks" if listed else kinds

    def thesis_edges(self, criterion: str | None) -> str:
        return self.thesis.edges_for(criterion) if self.thesis else ""


def structure_tables(results: list[Result]) -> Iterator[Table]:
    structure = (result for result in results if result.task == "structure")
    for (dataset,), runs in grouped(structure, "dataset").items():
        data = runs[0].data
        published = published_rows(dataset) if data["built_in"] else []
        rows = [
            _Row(
                library,
                own[0].label,
                {key[0]: cell for key, cell in grouped(own, "criterion").items()},
                counterpart(dataset, library, algorithm, steps, [r.criterion for r in own])
                if published
                else None,
            )
            for (library, algorithm, steps, _), own in grouped(
                runs, "library", "algorithm", "steps", "settings"
            ).items()
        ]
        others = [p for p in published if all(row.thesis is not p for row in rows)]
        size = f", {data['rows']:,} rows × {data['columns']:,} columns" if "rows" in data else ""
        yield Table(
            published[0].table.replace(".", "") if published else _file_name(dataset),
            (f"Table {published[0].table}. " if published else "")
            + f"{dataset}: {data['kind']}{size}",
            _legend(runs, bool(published)),
            [*_panels(rows, bool(published)), *_validation_panel(rows), *_published_panel(others)],
            [*data["notes"], *run_notes(runs), machine_note(runs)],
            _figures(rows, others),
        )


def _file_name(dataset: str) -> str:
    safe = re.sub(r"[^a-z0-9.-]", "_", dataset.lower())[:80]
    return f"structure-{safe}" + (
        "" if safe == dataset else f"-{sources.digest(dataset.encode())[:4]}"
    )


def _legend(runs: list[Result], with_thesis: bool) -> str:
    truth = runs[0].data["truth"]
    parts = ["the edges learned" + " (in brackets, the thesis's count)" * with_thesis]
    if truth and truth["kind"] == CYCLIC:
        parts.append("adjacency F1, as a reference graph with a cycle has no equivalence class")
    elif truth:
        counts = sorted({len(run.truth["edges"]) for run in runs if run.truth})
        edges = "–".join(map(str, dict.fromkeys((counts[0], counts[-1]))))
        whose = "the" if all(run.truth == truth for run in runs) else "each seed's"
        parts.append(
            "the structural Hamming distance (SHD), which counts the edges that are missing, extra "
            f"or directed otherwise than in the equivalence class of {whose} reference graph, of "
            f"{edges} edges"
        )
    if middle(runs, "aupr") is not None:
        parts.append("AUPR, for a method that scores its edges")
    legend = (
        "A row is a method, and a column is the test or score by which it judged edges. "
        f"A cell gives: {'; '.join(parts)}; CPU time. A dash means that the pair was not run, and "
        "“unsupported” that the method lacks the criterion or does not take the data."
    )
    if len({run.seed for run in runs}) > 1:
        legend += " Each is the median over the seeds that succeeded."
    if any(run.steps for run in runs):
        legend += " A time includes the steps before the method."
    if not truth:
        legend += (
            " Agreement is a graph's mean adjacency F1 with the other methods' graphs, and"
            " stability with the method's own on bootstrap samples. Neither shows that it is right."
        )
    if with_thesis:
        legend += (
            " The thesis names no test, and gives one time for each method, from another machine."
        )
    return legend


def _panels(rows: list[_Row], with_thesis: bool) -> Iterator[Panel]:
    used = dict.fromkeys(c for row in rows for c in row.runs)
    others = sorted(c for c in used if c and c not in CRITERIA)  # a plugin's, if it is not loaded
    panels: dict[str, list[str | None]] = {
        "By test": [*TESTS],
        "By score": [*SCORES],
        "By another criterion": [*others],
        "Without a criterion": [None],
    }
    for heading, criteria in panels.items():
        shown = [c for c in criteria if c in used]
        for start in range(0, len(shown), _MOST_CRITERIA):
            columns = shown[start : start + _MOST_CRITERIA]
            names = f": {', '.join(map(str, columns))}" * (columns != shown)
            yield _panel(heading + names, rows, columns, with_thesis)


def _panel(heading: str, rows: list[_Row], columns: list[str | None], with_thesis: bool) -> Panel:
    body = [
        [
            row.library,
            shorten(row.method, 70),
            row.kind or ABSENT,
            *(_cell(row, c) for c in columns),
        ]
        + ([_thesis_time(row.thesis)] if with_thesis else [])
        for row in rows
        if row.runs.keys() & columns
    ]
    header = ["Library", "Method", "Kind of graph", *(c or "Result" for c in columns)]
    return Panel(heading, header + ["Time in the thesis"] * with_thesis, body)


def _cell(row: _Row, criterion: str | None) -> Cell:
    runs = row.runs.get(criterion)
    if not runs:
        return ABSENT
    edges, shd, pag_shd, time = (middle(runs, key) for key in _MEDIANS)
    thesis = row.thesis_edges(criterion)
    thesis = thesis and (f" ({thesis})" if thesis.isdigit() else f" (thesis: {thesis})")
    if edges is None or time is None:
        return Linked(failures(runs) + thesis, runs)
    distances = [figure(shd, "SHD {:g}", "SHD"), figure(pag_shd, "PAG SHD {:g}", "PAG SHD")]
    if runs[0].truth and runs[0].truth["kind"] == CYCLIC:
        distances.append(figure(middle(runs, "adjacency_f1"), "F1 {:.3f}", "F1"))
    distances.append(figure(middle(runs, "aupr"), "AUPR {:.3f}", "AUPR"))
    count = Valued(f"{edges:g} edge{'s' * (edges != 1)}{thesis}", {"edges": edges})
    return Linked([count, *distances, timed(time), failures(runs)], runs)


def _validation_panel(rows: list[_Row]) -> Iterator[Panel]:
    """The best cross-validated likelihood first."""
    cells = [(row, criterion, runs) for row in rows for criterion, runs in row.runs.items()]
    everything = [run for *_, runs in cells for run in runs]
    shown = [key for key in _VALIDATION if middle(everything, key) is not None]
    body: list[list[Cell]] = [
        [
            row.library,
            row.method,
            criterion or "",
            Linked(failures(runs) or "ok", runs),
            *(figure(middle(runs, key), "{:.4f}") or ABSENT for key in shown),
        ]
        for row, criterion, runs in sorted(
            cells, key=lambda c: -(middle(c[2], "cv_loglik") or -math.inf)
        )
    ]
    if shown:
        header = [
            "Library",
            "Method",
            "Criterion",
            "Status",
            *(TASK.metric(key).heading for key in shown),
        ]
        yield Panel("Without a true graph", header, body)


def _thesis_time(row: PublishedRow | None) -> Cell:
    return [row.package, published_time(row.seconds)] if row else ABSENT


def _published_panel(rows: list[PublishedRow]) -> Iterator[Panel]:
    body = [
        [
            row.package,
            row.algorithm,
            [f"{c}: {edges}" if c in SCORES else edges for c, edges in row.edges.items()],
            published_time(row.seconds) or ABSENT,
            row.note or ABSENT,
        ]
        for row in rows
    ]
    if body:
        yield Panel("The thesis's other rows", ["Package", "Method", "Edges", "Time", "Note"], body)


def _figures(rows: list[_Row], others: list[PublishedRow]) -> list[Any]:
    used = {c for row in rows for c in row.runs} | {c for row in others for c in row.edges}
    added = sorted(c for row in rows for c in row.runs if c)
    columns = [c for c in dict.fromkeys([*CRITERIA, *added, None]) if c in used]
    header = [f"{c}_{figure}" if c else figure for c in columns for figure in _FIGURES]
    lines: list[Any] = [
        ["library", "method", "result", *header, "thesis_package", "thesis_seconds"]
    ]
    for row in (*rows, *(_Row("thesis", p.algorithm, {}, p) for p in others)):
        line: list[Any] = [row.library, row.method, row.kind]
        for criterion in columns:
            runs = row.runs.get(criterion, [])
            status = failures(runs) or "ok" if runs else ""
            line += [status, row.thesis_edges(criterion), *(middle(runs, key) for key in _SAVED)]
        lines.append(line + ([row.thesis.package, row.thesis.seconds] if row.thesis else ["", ""]))
    return lines
