"""Mean ranks over datasets, as tables and as sentences. `docs/figures.md` gives the method."""

from collections.abc import Iterator
from typing import Any

from bnbench.records.results import Result
from bnbench.reporting.formats import Cell, Linked, Panel, Table, Valued, figure, timed
from bnbench.reporting.phrases import machine_note
from bnbench.reporting.ranks.entries import USUAL_CRITERIA
from bnbench.reporting.ranks.leagues import League, leagues, ranked_metrics
from bnbench.reporting.ranks.statistics import intervals
from bnbench.wording import capital, number, seconds
from bnbench_networks.errors import listing

_LEGEND = (
    "Each ranking holds only the methods that take all of its datasets. "
    "Methods are ranked on each dataset and seed, where failed runs share the last places. Ranks "
    "are averaged over the seeds, then over the datasets of one network, then over the networks. "
    "The 95% interval is over the networks. The last columns are over the datasets, each at its "
    "mean over the seeds, and only for methods that finished every run. Over several kinds of "
    f"data, {USUAL_CRITERIA}."
)
_COLUMNS = ("scope", "method", "rank", "mean_rank", "low", "high", "runs", "failed")


def rank_tables(results: list[Result]) -> Iterator[Table]:
    """The results are of one machine."""
    for task, metric in ranked_metrics():
        if not (found := leagues(results, task, metric)):
            continue
        panels, notes = [], []
        figures: list[Any] = [[*_COLUMNS, metric.key, "cpu_seconds"]]
        for league in found:
            cells, numbers = zip(*_rows(league), strict=True)
            header = ["Rank", "Method", "Mean rank", "Interval", "Failed"]
            header += [capital(league.summary_name), "Total time"]
            panels.append(Panel(f"{capital(league.scope)}: {league.extent}", header, cells))
            figures += numbers
            remarks = [f"Datasets: {', '.join(league.datasets)}."]
            remarks += [f"{why}: {', '.join(names)}." for why, names in league.left_out.items()]
            notes += [f"{capital(league.scope)}. {remark}" for remark in remarks]
        runs = [result for result in results if result.task == task]
        if len({run.record["time_limit"] for run in runs if run.status == "timeout"}) > 1:
            notes.append("The runs had different time limits, which favours those with the longer.")
        notes.append(machine_note(runs))
        title = f"Mean ranks by {metric.label}"
        yield Table(f"ranks-{metric.key}", title, _LEGEND, panels, notes, figures, section="Ranks")


def _rows(league: League) -> Iterator[tuple[list[Cell], list[Any]]]:
    ends, summary, runs = intervals(league.by_network), league.summary, len(league.trials)
    for method, position in league.mean_ranks.rank(method="min").astype(int).items():
        rank, failed = float(league.mean_ranks[method]), league.failed(method)
        low, high = [None, None] if ends is None else ends.loc[method].tolist()
        quality, time = [None, None] if failed else summary.loc[method].tolist()
        cells: list[Cell] = [
            *(str(position), method, figure(rank, "{:.2f}")),
            "" if low is None else Valued(f"{low:.1f}–{high:.1f}", low),
            Linked(Valued(f"{len(failed)} of {runs}", len(failed)), failed),
            figure(quality, number),
            timed(time),
        ]
        numbers = [position, rank, low, high, runs, len(failed), quality, time]
        yield cells, [league.scope, method, *numbers]


def rank_findings(results: list[Result]) -> list[str]:
    """Of each metric's league with the most datasets."""
    drawn = (pair for pair in ranked_metrics() if pair[1].plotted)
    largest = (found[0] for task, metric in drawn if (found := leagues(results, task, metric)))
    return [sentence for league in largest for sentence in _findings(league, results)]


def _findings(league: League, results: list[Result]) -> Iterator[str]:
    ranks = league.mean_ranks
    first = list(ranks.index[ranks == ranks.iloc[0]])
    opening = f"By {league.title} ({league.extent}),"
    answered = {r.library for r in results if r[league.metric.key] is not None}
    omitted = " The table's notes name what is left out." if league.left_out else ""
    if absent := sorted(answered - league.libraries):
        omitted = f" No method of {listing(absent, 8)} is in this ranking.{omitted}"
    if len(first) == len(ranks):
        yield f"{opening} all {len(ranks)} ranked methods tie.{omitted}"
        return
    leaders = " and ".join(first) if len(first) < 4 else listing(first, 3)
    lead = f"{leaders} {'rank' if first[1:] else 'ranks'} first of {len(ranks)} methods"
    yield f"{opening} {lead}, with a mean rank of {ranks.iloc[0]:.1f}.{omitted}"
    if league.metric.additive and len(league.datasets) > 1 and len(league.summary) > 1:
        yield _lowest_total(league)


def _lowest_total(league: League) -> str:
    summary = league.summary
    best = summary[summary["quality"] == summary["quality"].min()].sort_values("seconds")
    quality, time = best.iloc[0]
    tie = f", the quickest of {len(best)} with that total" if len(best) > 1 else ""
    return (
        f"Of the {len(summary)} that finished every run there, {best.index[0]} has the lowest "
        f"{league.summary_name}, {number(quality)}, in {seconds(time)}{tie}."
    )
