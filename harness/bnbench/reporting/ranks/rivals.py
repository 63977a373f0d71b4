"""The best method of each library against the others', as tables and as sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bnbench.metrics.metric import Metric
from bnbench.records.results import Result, grouped
from bnbench.reporting.formats import Panel, Table, Valued, figure
from bnbench.reporting.ranks.entries import APART, entries_of, usual
from bnbench.reporting.ranks.leagues import League, leagues, ranked_metrics
from bnbench.reporting.ranks.paired import Comparison, compare_all
from bnbench.reporting.ranks.statistics import Estimate
from bnbench.wording import capital, counted, number
from bnbench_networks.errors import listing

LEGEND = (
    "Each row compares two methods on the tables that both take. The seeds and sizes of one "
    "network count once, and a method that fails more often on a network loses it. The p-value is "
    "that of Wilcoxon's signed-rank test, with Holm's correction for the method's rivals; under "
    "0.05 is significant. The difference (the method less its rival, on a typical network) and the "
    "ratio of totals are over the runs that both finished, with uncorrected 95% intervals. A "
    "library's best method is chosen by mean rank on these same tables, which favours a library "
    "with many."
)
HEADER = (
    *("Rival", "Wins–ties–losses", "Difference", "Ratio of totals", "p", "Verdict"),
    *("Failed runs", "Loses on"),
)
_COLUMNS = (
    *("scope", "method", "rival", "networks", "wins", "ties", "losses"),
    *("difference", "difference_low", "difference_high", "ratio", "ratio_low", "ratio_high"),
    *("p_value", "verdict", "failed", "rival_failed", "lost_on"),
)
_MOST_OF_ONE_LIBRARY = 5


class Contest(NamedTuple):
    league: League  # the largest on this kind of data
    comparisons: dict[str, list[Comparison]]  # by method, the best first


def best_of_each(libraries: Mapping[str, str]) -> list[str]:
    """From each method's library, the best method first. Baselines are no library."""
    groups = grouped(libraries, libraries.__getitem__)
    return [methods[0] for (library,), methods in groups.items() if library != "baseline"]


def contests(results: list[Result], task: str, metric: Metric) -> Iterator[Contest]:
    """Over all kinds of data, and for each. The most datasets come first."""
    entries = entries_of(results, task)
    for (kind,), own in grouped(leagues(results, task, metric), "kind").items():
        libraries = {m: league.library(m) for league in own for m in league.mean_ranks.index}
        best = best_of_each(libraries)
        if len(best) == 1:
            best = [m for m in libraries if libraries[m] != "baseline"][:_MOST_OF_ONE_LIBRARY]
        if len(best) < 2:
            continue
        if kind:
            pool = [entry for entry in entries if entry.kind == kind]
        else:
            pool = usual(entry for entry in entries if not entry.kind.startswith(APART))
        measured = {entry.trial.dataset for entry in pool if entry.run[metric.key] is not None}
        by_name = grouped((entry for entry in pool if entry.trial.dataset in measured), "name")
        runs = {m: {entry.trial: entry.run for entry in by_name[m,]} for m in best}
        if met := compare_all(runs, metric):
            yield Contest(own[0], met)


def paired_tables(results: list[Result]) -> Iterator[Table]:
    for task, metric in ranked_metrics():
        if not (found := list(contests(results, task, metric))):
            continue
        panels, findings = [], []
        figures: list[Sequence[Any]] = [_COLUMNS]
        for position, (league, by_method) in enumerate(found):
            listed = [comparison for own in by_method.values() for comparison in own]
            panels.append(panel(capital(league.scope), listed))
            figures += ([league.scope, *_numbers(comparison)] for comparison in listed)
            if metric.plotted and not (position and league.scope.startswith(APART)):
                findings.append(_finding(league, next(iter(by_method.values()))))
        name, title = f"paired-{metric.key}", f"Paired comparisons by {metric.label}"
        yield Table(name, title, LEGEND, panels, [], figures, "Ranks", findings)


def panel(heading: str, comparisons: Sequence[Comparison]) -> Panel:
    header, *rows = filled(
        [["Method", *HEADER], *([own.method, *cells(own)] for own in comparisons)]
    )
    return Panel(heading, header, rows)


def filled(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Without the columns that have only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return list(zip(*columns, strict=True))


def cells(own: Comparison) -> list[str]:
    """Under `HEADER`."""
    any_failed = own.failed or own.rival_failed
    return [
        own.rival,
        Valued(f"{own.wins}–{own.ties}–{own.losses}", own.wins - own.losses),
        _estimate(own.difference),
        _estimate(own.ratio, "{:.2f}".format),
        figure(own.p_value, "{:.2g}"),
        "too few networks to tell" if own.verdict == "too few" else own.verdict,
        Valued(f"{own.failed} against {own.rival_failed}", own.failed) if any_failed else "",
        listing(own.lost, 8) if own.lost else "",
    ]


def _estimate(estimate: Estimate | None, written: Any = number) -> str:
    if estimate is None:
        return ""
    value, low, high = estimate
    interval = "" if low is None else f" ({written(low)} to {written(high)})"
    return Valued(written(value) + interval, value)


def _numbers(own: Comparison) -> list[Any]:
    return [
        *(own.method, own.rival, own.networks, own.wins, own.ties, own.losses),
        *(own.difference or [None] * 3),
        *(own.ratio or [None] * 3),
        *(own.p_value, own.verdict, own.failed, own.rival_failed, ", ".join(own.lost)),
    ]


def _finding(league: League, comparisons: list[Comparison]) -> str:
    """The strongest rival is the one with the best record against the leader."""
    own = min(comparisons, key=lambda c: (c.p_value is None, (c.wins - c.losses) / c.networks))
    lost = f" ({listing(own.lost, 5)})" if own.lost else ""
    among = "" if league.kind else " that takes every kind"
    text = (
        f"By {league.title}, {own.method}'s strongest rival{among} is {own.rival}. Of "
        f"{counted(own.networks, 'network')}, {own.method} wins {own.wins}, ties {own.ties} and "
        f"loses {own.losses}{lost}. "
    )
    where = "Where both finished, its" if own.failed or own.rival_failed else "Its"
    if own.ratio:
        text += f"{where} total is {_estimate(own.ratio, '{:.2f}'.format)} times the rival's. "
    elif own.difference:
        text += f"{where} typical difference from the rival is {_estimate(own.difference)}. "
    if own.verdict == "too few":
        return text + "There are too few networks to tell whether that is significant."
    subject = "It" if own.significant else "The difference"
    return text + f"{subject} is {own.verdict} (p = {own.p_value:.2g})."
