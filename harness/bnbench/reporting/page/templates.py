"""The pages' templates, which escape all text."""

import base64
import json
import math
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bnbench.reporting.formats import PEER_WINS, Cell, Linked, is_bold, parts_of, values_of


def render(template: str, **content: Any) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        parts=parts_of,
        style=_style,
        numbers=_numbers,
        sort_values=_sort_values,
        embedded=_embedded,
        quoted=quote,
    )
    return environment.get_template(template).render(content)


def _style(cell: Cell) -> str:
    won = isinstance(cell, Linked) and PEER_WINS in parts_of(cell)
    wordy = not isinstance(cell, Linked) and any(part.count(" ") > 1 for part in parts_of(cell))
    return "won" if won else "best" if is_bold(cell) else "wordy" if wordy else ""


def _sort_values(cell: Cell) -> str:
    """As JSON, which has no infinity."""
    values = {
        kind: float(f"{max(-1e300, min(value, 1e300)):.10g}")
        for kind, value in values_of(cell).items()
        if not math.isnan(value)
    }
    return json.dumps(values, separators=(",", ":")) if values else ""


def _numbers(cell: Cell) -> str:
    """The cell's runs, with consecutive ones as a range: `3-7 9`."""
    spans: list[list[int]] = []
    for number in (run.number for run in cell.runs) if isinstance(cell, Linked) else ():
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def _embedded(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
