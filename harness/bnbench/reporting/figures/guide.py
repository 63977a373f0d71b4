"""The best structure learner of each library, on each of the guide's kinds of table."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from bnbench.guide.choosing import Guide
from bnbench.guide.gathering import gather
from bnbench.records.results import Result
from bnbench.reporting.figures.style import ROW, Drawing, Style, label_rows
from bnbench.reporting.guide_words import words_of

_SPREAD = 0.6  # of a row, so that libraries that tie do not hide each other


def draw(results: list[Result], style: Style) -> Iterator[Drawing]:
    guide = Guide(gather(run for run in results if run.task == "structure"))
    shortfalls = {}
    for case in guide.cases:
        ranking = guide.ranking(case)
        bests = [e for e in ranking.of_libraries().values() if e.metric == "SHD"]
        if bests:
            name = words_of(case._replace(method=""))
            shortfalls[name] = {e.library: ranking.shortfall[e] for e in bests}
    libraries = style.ordered(library for own in shortfalls.values() for library in own)
    if len(libraries) < 2:
        return
    figure = Figure((8, 1.3 + 1.2 * ROW * len(shortfalls)), layout="constrained")
    axes = figure.subplots()
    for place, library in enumerate(libraries):
        shift = _SPREAD * (place / (len(libraries) - 1) - 0.5)
        rows = {
            r + shift: own[library] for r, own in enumerate(shortfalls.values()) if library in own
        }
        axes.plot(list(rows.values()), list(rows), **style.point(library, size=4.5))
    label_rows(axes, list(shortfalls))
    axes.set_xscale(
        "function", functions=(lambda x: abs(x) ** 0.5 * (2 * (x > 0) - 1), lambda x: x * abs(x))
    )
    axes.set(xlim=(-0.0005, 1), xticks=[0, 0.01, 0.05, 0.1, 0.25, 0.5, 1])
    axes.set_xlabel("Mean shortfall from the best SHD, as a share of the empty graph's")
    style.legend(figure, libraries)
    caption = (
        "Each point is a library's best structure learner on that kind of table, and further left "
        "is better. At 0, it was the best on every network. A network on which it gave no answer "
        "in time counts as 1. The axis is stretched near 0."
    )
    yield Drawing(figure, "The best structure learner of each library", caption)
