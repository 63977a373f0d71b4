"""`index.html`: the findings, figures, tables and runs in one file that needs no network."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bnbench.records.results import Result
from bnbench.reporting.figures import Picture
from bnbench.reporting.formats import Table
from bnbench.reporting.glossary import Glossary
from bnbench.reporting.page.front import leave_opening
from bnbench.reporting.page.opening import main_picture, opening_of
from bnbench.reporting.page.runs import packed_runs
from bnbench.reporting.page.templates import render
from bnbench.sweep.about import About
from bnbench.sweep.probing import FEW_ROWS
from bnbench_networks import storage

# Any other section goes between these two groups.
_FIRST = ("Guide", "Paper", "Leaders")
_LAST = ("Speed", "Results", "Thesis", "Conformance", "Coverage", "Inventories")
_LAST_OF_ALL = ("Glossary", "Machine")
_MOST_OPEN_ITEMS = 4  # in a section; beyond that, each starts folded
_MOST_OPEN_ROWS = 40  # in a panel
_MOST_OPEN_PANELS = 8  # in a table


def write_page(
    folder: Path,
    about: About,
    results: list[Result],
    tables: Sequence[Table],
    pictures: Sequence[Picture],
    glossary: Glossary,
) -> None:
    """The tables' files are in the folder already, and the page takes copies for saving."""
    opening, main = opening_of(about, results, tables, glossary), main_picture(about, pictures)
    sections: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for picture in pictures:
        if picture is not main:
            sections[picture.section]["pictures"].append(picture)
    for table in sorted(tables, key=_number):
        sections[table.section]["tables"].append(table)
    last = _LAST + _LAST_OF_ALL
    order = [*_FIRST, *(name for name in sections if name not in _FIRST + last), *last]
    ordered = {name: sections[name] for name in order if name in sections}
    names = (table.name + suffix for table in tables for suffix in (".csv", ".tex"))
    files = {name: (folder / "tables" / name).read_bytes().decode() for name in names}
    page = render(
        "page.html",
        opening=opening,
        main=main,
        terms_of=glossary.of_text,
        findings=[
            (text, t) for own in ordered.values() for t in own["tables"] for text in t.findings
        ],
        answers=[answer for table in tables for answer in table.answers],
        few_rows=FEW_ROWS,
        sections=ordered,
        runs=packed_runs(results, files),
        most={"items": _MOST_OPEN_ITEMS, "rows": _MOST_OPEN_ROWS, "panels": _MOST_OPEN_PANELS},
    )
    storage.write_text(folder / "index.html", page)
    leave_opening(folder, opening, main)


def _number(table: Table) -> tuple[bool, int]:
    """Numbered tables, such as `A10` and `guide13`, go first and in order."""
    numbered = re.fullmatch(r"[A-Za-z]+(\d+)(-machine-\d+)?", table.name)
    return not numbered, int(numbered[1]) if numbered else 0
