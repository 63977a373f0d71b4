"""Each method's mean rank, with its intervals."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bnbench.records.results import Result
from bnbench.reporting.figures.style import INK, ROW, Drawing, Style, label_rows, legend, short
from bnbench.reporting.ranks.leagues import League, all_leagues
from bnbench.reporting.ranks.statistics import intervals

_MOST_FIGURES = 3
_MOST_ROWS = 45
_BARS: dict[str, dict[str, Any]] = {
    "seeds": {"color": "0.65", "linewidth": 5},
    "networks": {"color": INK, "linewidth": 1},
}
_MOVED_BY = {"seeds": "new samples of these datasets", "networks": "other networks"}


def draw(results: list[Result], style: Style) -> Iterator[Drawing]:
    repeated = [x for x in all_leagues(results) if max(x.networks, len(x.by_seed)) >= 3]
    for league in repeated[:_MOST_FIGURES]:
        yield _draw(league, style)


def _draw(league: League, style: Style) -> Drawing:
    ranks = league.mean_ranks[:_MOST_ROWS]
    figure = Figure((8, 1.3 + ROW * len(ranks)), layout="constrained")
    axes = figure.subplots()
    keys, meanings = {}, ""
    for over, samples in (("seeds", league.by_seed), ("networks", league.by_network)):
        if (ends := intervals(samples)) is not None:
            ends = ends.loc[ranks.index]
            axes.hlines(range(len(ranks)), ends["low"], ends["high"], **_BARS[over])
            keys[f"95% interval over {len(samples)} {over}"] = _BARS[over]
            meanings += f" The interval over {over} shows how far {_MOVED_BY[over]} would move it."
    for row, (method, rank) in enumerate(ranks.items()):
        axes.plot(rank, row, **style.point(league.library(method)))
        failed = len(league.failed(method))
        note = f"{rank:.1f}" + f"  ({failed} of {len(league.trials)} failed)" * bool(failed)
        axes.text(1.01, row, note, va="center", transform=axes.get_yaxis_transform())
    label_rows(axes, list(ranks.index))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlim=(0.5, len(league.runs) + 0.5), xlabel="Mean rank (1 is best)")
    figure.suptitle(f"{league.title}: {short(league.extent)}")
    legend(figure, keys)
    caption = (
        f"The methods are ranked by {league.metric.label} on each dataset, with failed runs last. "
        f"A point is a method's mean rank, and further left is better.{meanings}"
    )
    if len(ranks) < len(league.runs):
        caption += f" These are the best {len(ranks)} of {len(league.runs)}."
    if league.left_out:
        caption += " The table of ranks names what is left out."
    return Drawing(figure, f"Mean rank by {league.title}", caption)
