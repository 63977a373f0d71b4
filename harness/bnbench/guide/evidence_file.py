"""`guide-evidence.csv`: a line for each method in each scenario."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from bnbench.guide.evidence import Evidence
from bnbench.guide.scenarios import Scenario

_FIELDS = [field.name for field in fields(Evidence)[1:]]
_HEADER = ["table", "family", *Scenario._fields[2:], *_FIELDS]
# To keep the file small, these are empty where they are as in the line above.
_REPEATED = ("baselines", "networks", "datasets", "machine")
_BETWEEN = ";"


def _words(text: str) -> tuple[str, ...]:
    # The report's writer puts an apostrophe before text that a spreadsheet would run.
    return tuple(text.removeprefix("'").split(_BETWEEN))


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(float(word or "nan") for word in _words(text))


_READERS: dict[str, Callable[[str], Any]] = {
    "settings": lambda text: json.loads(text) if text else {},
    **dict.fromkeys(("value", "baseline", "cpu_seconds"), lambda text: float(text or "nan")),
    "runs": int,
    **dict.fromkeys(("verdicts", "networks"), _words),
    **dict.fromkeys(("values", "baselines"), _numbers),
}


def _cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return _BETWEEN.join(str(_cell(each)).removesuffix(".0") for each in value) or "nan"
    if isinstance(value, float):
        return "" if math.isnan(value) else float(f"{value:.6g}")
    return (json.dumps(value) if value else "") if isinstance(value, dict) else value


def as_rows(evidence: Iterable[Evidence]) -> list[Sequence[Any]]:
    rows: list[Sequence[Any]] = [_HEADER]
    above: dict[str, Any] = {}
    for item in evidence:
        cells = {name: _cell(getattr(item, name)) for name in _FIELDS}
        same = [name for name in _REPEATED if cells[name] == above.get(name)]
        same += ["verdicts"] * (set(item.verdicts) == {item.verdict})
        rows.append([*item.scenario, *(cells | dict.fromkeys(same, "")).values()])
        above = cells
    return rows


def read_evidence(path: Path) -> list[Evidence]:
    """From the CSV file of `as_rows`."""
    with path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    split, found = len(Scenario._fields), []
    own: dict[str, Any] = {}
    for row in rows:
        for name, text in zip(_FIELDS, row[split:], strict=True):
            if text or name not in _REPEATED:
                own[name] = _READERS.get(name, str)(text)
        if own["verdicts"] == ("",):
            own["verdicts"] = (own["verdict"],) * len(own["networks"])
        found.append(Evidence(Scenario(*row[:split]), **own))
    return found
