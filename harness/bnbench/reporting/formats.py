"""One table as Markdown, LaTeX and CSV. Users' text stays text in each."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bnbench.records.results import Result
from bnbench.reporting import latex
from bnbench.wording import seconds
from bnbench_networks import storage

PEER_WINS = "★ peer wins"  # a part of a cell, which the page also colours
ABSENT = "–"

Terms = list[tuple[str, str]]  # each with its meaning


class Valued(str):
    """Text that keeps the numbers that it shows, by kind, so that the page can sort by them."""

    values: dict[str, float]

    def __new__(cls, text: str, values: Mapping[str, float | None] | float | None) -> "Valued":
        made = super().__new__(cls, text)
        by_kind = values if isinstance(values, Mapping) else {"value": values}
        made.values = {kind: float(value) for kind, value in by_kind.items() if value is not None}
        return made


def figure(value: float | None, form: str | Callable[[float], str], kind: str = "value") -> str:
    """A number as a template or a function writes it, and nothing for None."""
    if value is None:
        return ""
    return Valued(form.format(value) if isinstance(form, str) else form(value), {kind: value})


def timed(value: float | None) -> str:
    return figure(value, seconds, "time")


@dataclass
class Linked:
    """A cell that leads, on the page, to the runs behind it."""

    parts: "Cell"
    runs: Sequence[Result]
    bold: bool = False


Cell = str | Sequence[str] | Linked  # several parts share a line in Markdown, and stack in LaTeX


@dataclass
class Panel:
    heading: str
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    tags: Sequence[str] = ()  # for each row, further words by which the page's filter finds it


class Answer(NamedTuple):
    """What the guide recommends to a reader who describes their table."""

    tags: str  # of the tables that it is for
    task: str
    best: Cell
    sureness: str
    meaning: str
    libraries: Sequence[Cell]  # the best method of each
    table: str  # the name of the one with its evidence
    filter: str  # which finds that there


@dataclass
class Table:
    name: str  # of its files
    title: str
    legend: str
    panels: list[Panel]
    notes: list[str]
    figures: list[Sequence[Any]]  # the same content as plain numbers, under a header
    section: str = "Results"  # of the page
    findings: list[str] = field(default_factory=list)  # sentences for the top of the page
    portrait: bool = False  # its LaTeX is a float for a paper, with the legend as its caption
    terms: Terms = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)


def write_table(table: Table, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    write_csv(folder / f"{table.name}.csv", table.figures)
    storage.write_text(folder / f"{table.name}.tex", _latex(table))
    path = folder / f"{table.name}.md"
    storage.write_text(path, _markdown(table))
    return path


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with storage.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_not_a_formula, row) for row in rows)


def _not_a_formula(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def parts_of(cell: Cell) -> list[str]:
    if isinstance(cell, Linked):
        return parts_of(cell.parts)
    return [" ".join(part.split()) for part in ([cell] if isinstance(cell, str) else cell) if part]


def values_of(cell: Cell) -> dict[str, float]:
    """By kind. Of several numbers of one kind, the first counts."""
    if isinstance(cell, Linked):
        return values_of(cell.parts)
    values: dict[str, float] = {}
    for part in [cell] if isinstance(cell, str) else cell:
        if isinstance(part, Valued):
            values = values | part.values | values
    return values


def is_bold(cell: Cell) -> bool:
    return isinstance(cell, Linked) and cell.bold


def _markdown(table: Table) -> str:
    def text(cell: Cell) -> str:
        escaped = re.sub(r"([\\`*_\[\]|~$])", r"\\\1", " · ".join(parts_of(cell)))
        escaped = escaped.replace("&", "&amp;").replace("<", "&lt;")
        return f"**{escaped}**" if is_bold(cell) else escaped

    blocks = [f"# {text(table.title)}", *map(text, table.findings), text(table.legend)]
    for panel in table.panels:
        grid = [list(map(text, row)) for row in (panel.header, *panel.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in grid)
        blocks += [f"## {text(panel.heading)}", "\n".join(lines)]
    if table.terms:
        blocks += ["## Terms", "\n".join(f"- {text(f'{a}: {b}')}" for a, b in table.terms)]
    if table.notes:
        blocks += ["## Notes", "\n".join(f"- {text(note)}" for note in table.notes)]
    return "\n\n".join(blocks) + "\n"


def _latex(table: Table) -> str:
    def text(cell: Cell) -> str:
        return latex.escaped(" ".join(parts_of(cell)))

    if table.portrait:
        (panel,) = table.panels
        grid = [list(map(parts_of, row)) for row in (panel.header, *panel.rows)]
        bold = [list(map(is_bold, row)) for row in (panel.header, *panel.rows)]
        floats = latex.floats(grid, bold, f"{table.title}. {table.legend}", table.name)
        return "\n".join([r"% Needs \usepackage{booktabs}.", *floats, ""])
    lines = [
        r"% Needs \usepackage{booktabs,longtable}, a landscape page and two passes.",
        rf"\subsection*{{{text(table.title)}}}",
        text(table.legend),
    ]
    for panel in table.panels:
        lines.append(rf"\subsubsection*{{{text(panel.heading)}}}")
        lines += latex.longtables([list(map(parts_of, r)) for r in (panel.header, *panel.rows)])
    if table.notes:
        items = (rf"\item {text(note)}" for note in table.notes)
        lines += [r"\begin{itemize}\raggedright", *items, r"\end{itemize}"]
    return "\n".join(lines) + "\n"
