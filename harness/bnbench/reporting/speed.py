"""How many times as fast the native code is as each peer, on both clocks."""

import math
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

from bnbench.records.results import Result, grouped
from bnbench.reporting.formats import (
    ABSENT,
    PEER_WINS,
    Cell,
    Linked,
    Panel,
    Table,
    Valued,
    figure,
    parts_of,
    timed,
)
from bnbench.reporting.phrases import failures, machine_note
from bnbench.reporting.speed_ratios import (
    ALGORITHM,
    CLOCKS,
    FASTEST,
    FASTEST_COMPILED,
    SMALL_CELLS,
    WHOLE_JOB,
    Ratio,
    Row,
    speed_rows,
)
from bnbench.wording import counted
from bnbench_networks.errors import listing

_LEGEND = (
    "The peer's CPU time divided by the native one; below 1, the peer is faster. ★ marks that, "
    "and a peer that succeeded where native code did not. One clock times "
    "the algorithm alone, and the other the whole job, from a DataFrame to a result. A peer marked "
    "“other work” does something else under the same name, and is left out of the means. For a "
    "peer that passed the time limit, the limit gives a lower bound. The means leave that out too, "
    "unless a slower peer with a longer limit would otherwise count as the fastest. A compiled "
    "peer runs its search as machine code; R bnlearn is given apart. For forecasts only inference "
    "counts, since a peer may be given its parameters. A small table has at most "
    f"{SMALL_CELLS:,} cells. A dash means that there is no such run, time or criterion."
)
_LABELS = ["dataset", "method", "criterion"]


def speed_table(results: list[Result]) -> Iterator[Table]:
    """The results are of one machine. Records of release 0.1.0 have only the first clock."""
    by_clock = {clock: list(speed_rows(results, clock)) for clock in CLOCKS}
    every = by_clock[ALGORITHM]
    if not every:
        return
    clocks = {c: rows for c, rows in by_clock.items() if c == ALGORITHM or _by_peer(rows)}
    peers = sorted({peer for row in every for peer in row.ratios})
    summed = ["Task", "Tables", "Peer", "Rows", "Geometric mean", "Least", "Most"]
    header = [*map(str.capitalize, _LABELS), "Native", *peers]
    panels = [Panel(f"The {c}: over the rows", summed, _summary(r)) for c, r in clocks.items()]
    panels += [
        Panel(f"The {clock}: by row", header, [_cells(row, peers) for row in rows])
        for clock, rows in clocks.items()
    ]
    figures: list[Any] = [[*_LABELS]]
    for time, ratio in (("cpu", "ratio"), ("total", "total_ratio"))[: len(clocks)]:
        figures[0] += [f"native_{time}_seconds", *(f"{peer}_{ratio}" for peer in peers)]
    for rows in zip(*clocks.values(), strict=True):
        numbers = (n for row in rows for n in (row.seconds, *map(row.values.get, peers)))
        figures.append([*rows[0].labels, *numbers])
    remarks = {
        f"Other work, {ratio.runs[0].method}: {ratio.other_work}": None
        for row in every
        for ratio in row.ratios.values()
        if ratio.other_work
    }
    yield Table(
        "speed",
        "Speed of native code against each peer",
        _LEGEND,
        panels,
        [*remarks, machine_note(results)],
        figures,
        "Speed",
        [_finding(clocks)] if _by_peer(every) else [],
    )


def _cells(row: Row, peers: list[str]) -> list[Cell]:
    native = Linked(timed(row.seconds) if row.seconds else failures(row.native), row.native)
    rivals = (_cell(row, row.ratios[p]) if p in row.ratios else "" for p in peers)
    return [cell if parts_of(cell) else ABSENT for cell in (*row.labels, native, *rivals)]


def _cell(row: Row, ratio: Ratio) -> Cell:
    size = times(ratio.value) if ratio.value else f"> {times(ratio.bound)}" if ratio.bound else ""
    time = timed(ratio.seconds or None)
    remark = "other work" if ratio.other_work else PEER_WINS if _wins(row, ratio) else ""
    return Linked(
        [Valued(size, {"ratio": ratio.value or ratio.bound}), time, failures(ratio.runs), remark],
        ratio.runs,
    )


def _wins(row: Row, ratio: Ratio) -> bool:
    """The peer was faster, or succeeded where native code did not."""
    if ratio.value:
        return ratio.value < 1
    return all(run.ok for run in ratio.runs) and not all(run.ok for run in row.native)


def _summary(rows: list[Row]) -> list[list[Cell]]:
    def tables(row: Row) -> str:
        built_in = row.native[0].data["built_in"]
        return "small" if row.is_small else "large, built in" if built_in else "large, other"

    parts = {("all", "all"): rows, ("all", "large"): [row for row in rows if not row.is_small]}
    parts |= dict(sorted(grouped(rows, lambda row: row.native[0].task, tables).items()))
    return [
        [*group, peer, str(len(own)), *(figure(f(own), times) for f in (geometric_mean, min, max))]
        for group, members in parts.items()
        for peer, own in _by_peer(members).items()
    ]


def _by_peer(rows: list[Row]) -> dict[str, list[float]]:
    every = [row.values for row in rows]
    peers = dict.fromkeys([FASTEST_COMPILED, FASTEST, *sorted({p for v in every for p in v})])
    return {p: own for p in peers if (own := [values[p] for values in every if p in values])}


def _finding(clocks: dict[str, list[Row]]) -> str:
    """One for both clocks, so that a report never opens with the algorithm's alone."""
    rows = clocks[ALGORITHM]
    whole = _by_library(clocks.get(WHOLE_JOB, []))
    means = ", ".join(
        f"{peer} {times(geometric_mean(own))}"
        + (f" ({times(geometric_mean(whole[peer]))})" if peer in whole else "")
        for peer, own in _by_library(rows).items()
    )
    brackets = ", and in brackets for the whole job" * bool(whole)
    failed = (row for row in rows if not all(run.ok for run in row.native))
    lost = sum(any(ratio.seconds for ratio in row.ratios.values()) for row in failed)
    return (
        f"Other libraries took this many times as long as native code for the algorithm alone"
        f"{brackets}: {means}. These are geometric means over the work that both finished. "
        + " ".join(_quicker(clock, own) for clock, own in clocks.items())
        + (f" Native code failed in {counted(lost, 'row')} that a peer finished." if lost else "")
    )


def _by_library(rows: list[Row]) -> dict[str, list[float]]:
    return {p: own for p, own in _by_peer(rows).items() if p not in (FASTEST, FASTEST_COMPILED)}


def _quicker(clock: str, rows: list[Row]) -> str:
    wins = ", ".join(
        f"{peer} in {count} of {counted(len(values), 'row')} ({listing(_won(peer, rows), 2)})"
        for peer, values in _by_library(rows).items()
        if (count := sum(value < 1 for value in values))
    )
    return f"For the {clock}, " + (f"a peer was faster: {wins}." if wins else "no peer was faster.")


def _won(peer: str, rows: list[Row]) -> list[str]:
    """The work on which the peer was faster, its clearest win first."""
    won = sorted((r for r in rows if r.values.get(peer, 1) < 1), key=lambda r: r.values[peer])
    return list(dict.fromkeys(f"{row.labels[1]} on {row.labels[0]}" for row in won))


def times(ratio: float) -> str:
    return f"{math.floor(ratio):,}×" if ratio >= 10 else f"{ratio:.2g}×"
