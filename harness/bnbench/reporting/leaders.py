"""On each dataset, the most accurate method and the fastest."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bnbench.metrics.metric import Metric
from bnbench.records.results import Result, grouped, middle
from bnbench.reporting.formats import PEER_WINS, Cell, Linked, Panel, Table, figure, timed
from bnbench.tasks import TASKS
from bnbench.tasks.outcome import CPU_TIME
from bnbench.wording import counted
from bnbench_networks.errors import listing

_LEGEND = (
    "Medians over the seeds. An entry is a method with its criterion and settings, and counts only "
    "if it succeeded on every seed of the dataset. The fastest need not be accurate, and no "
    "baseline counts as the fastest. A lead may be chance: the ranks have the intervals. "
    "The method that the others' errors are measured against cannot be the most accurate. "
    "★ marks where another library beat every native method."
)
_HEADER = ["Dataset", "Entries", "Most accurate", "Measure", "Value", "Fastest", "Time"]

Entries = list[list[Result]]


def leaders_table(results: list[Result]) -> Iterator[Table]:
    panels, findings = [], []
    figures: list[Any] = [["task", *(heading.lower().replace(" ", "_") for heading in _HEADER)]]
    for task in (task for task in TASKS.values() if task.leading):
        title, measures = task.title, list(map(task.metric, task.leading))
        rows: list[list[Cell]] = []
        accurate, fast, fields, varied = [], [], set(), False
        upsets: list[str] = []
        used: dict[str, None] = {}
        own = (r for r in results if r.task == task.name)
        for (name,), runs in grouped(own, _problem).items():
            entries = _complete(runs)
            if len(entries) < 2:
                continue
            judged = [entry for entry in entries if entry[0].method != task.reference]
            measure = next((m for m in measures if _best(judged, m)[0]), None)
            best, value = _best(judged, measure) if measure else ([], None)
            quickest, time = _best([e for e in entries if e[0].library != "baseline"], CPU_TIME)
            accurate.append(best)
            fast.append(quickest)
            used |= {measure.label: None} if measure else {}
            methods = frozenset(entry[0].method for entry in entries)
            fields.add(methods)
            varied |= len(methods) < len(entries)
            labels = [name, str(len(entries))]
            by = measure.label if measure else ""
            figures.append(
                [
                    task.name,
                    *labels,
                    "; ".join(_names(best)),
                    by,
                    value,
                    "; ".join(_names(quickest)),
                    time,
                ]
            )
            upset, outrun = _peer_wins(best, judged), _peer_wins(quickest, entries)
            upsets += [f"{best[0][0].method} on {name}"] if upset else []
            leading = [_cell(best, upset), by, figure(value, "{:.4g}")]
            rows.append([*labels, *leading, _cell(quickest, outrun), timed(time)])
        if rows:
            besides = f" besides {task.reference}, the reference" if task.reference else ""
            panels.append(Panel(title, _HEADER, rows))
            text = _lead(f"Most accurate{besides}, by {' or '.join(used)}", accurate) + _lead(
                "Fastest", fast
            )
            text += f" More accurate than all native code: {listing(upsets, 4)}." * bool(upsets)
            unequal = " The methods that succeeded differ between datasets." * (len(fields) > 1)
            title += ", with each method at its best criterion and settings" * varied
            findings += [f"{title}.{text}{unequal}"] if text else []
    if panels:
        title = "The most accurate and the fastest on each dataset"
        yield Table("leaders", title, _LEGEND, panels, [], figures, "Leaders", findings)


def _problem(run: Result) -> str:
    """The dataset, with the settings that change the question, such as the class or evidence."""
    return ", ".join(filter(None, (run.dataset, run.posed)))


def _complete(runs: list[Result]) -> Entries:
    seeds = len({run.seed for run in runs})
    good = (run for run in runs if run.ok)
    entries = grouped(good, "method", "criterion", "steps", "settings").values()
    return [entry for entry in entries if len(entry) == seeds]


def _best(entries: Entries, measure: Metric) -> tuple[Entries, float | None]:
    """Those that tie for the lead, up to rounding error, and their figure."""
    scored = [(v, entry) for entry in entries if (v := middle(entry, measure.key)) is not None]
    values = (value for value, _ in scored if math.isfinite(value))
    best = min(values, key=lambda value: measure.sign * value, default=None)
    if best is None:
        return [], None
    return [entry for value, entry in scored if math.isclose(value, best, abs_tol=1e-9)], best


def _names(entries: Entries) -> list[str]:
    return [
        f"{run.library}/{run.label}" + (f" with {c}" if (c := run.criterion) else "")
        for run, *_ in entries
    ]


def _peer_wins(best: Entries, field: Entries) -> bool:
    """Whether a peer leads, and native code took part and does not tie with it."""
    leading = {entry[0].library for entry in best} - {"baseline"}
    return bool(leading) and "native" in {entry[0].library for entry in field} - leading


def _cell(entries: Entries, peer_wins: bool) -> Cell:
    names = _names(entries)
    more = [f"and {len(names) - 3} more"] if names[3:] else []
    return Linked(
        names[:3] + more + [PEER_WINS] * peer_wins, [run for entry in entries for run in entry]
    )


def _lead(heading: str, winners: list[Entries]) -> str:
    """The methods that lead on most datasets. A tie counts for each method in it."""
    judged = [dict.fromkeys(entry[0].method for entry in best) for best in winners if best]
    wins = Counter(method for best in judged for method in best)
    if not wins:
        return ""
    most = max(wins.values())
    leaders = [method for method, count in wins.items() if count == most]
    where = f", {'each ' if leaders[1:] else ''}on {most} of {counted(len(judged), 'dataset')}"
    ties = ", counting ties" * any(len(best) > 1 for best in judged)
    return f" {heading}: {listing(leaders, 3)}{where}{ties}."
