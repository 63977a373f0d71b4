"""What all figures share: the libraries' looks, time axes, rows of labels, and saving."""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import seaborn as sns
from matplotlib import style as matplotlib_style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from bnbench.reporting.figures.fonts import SHIPPED, families_for
from bnbench.wording import seconds
from bnbench_networks import storage
from bnbench_networks.graph_files import write_picture
from bnbench_networks.picture import Picture

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, _, SKY = sns.color_palette("colorblind")
# Darker than the palette above, which has run out. From Paul Tol's scheme for colour-blind readers.
INDIGO, OLIVE, WINE = "#332288", "#999933", "#882255"
INK = "0.15"
ROW = 0.2  # inches for a row of text
SHORTEST = 1e-5  # seconds, below which the clocks say nothing

_LIBRARIES = {
    "native": (BLUE, "o"),
    "baseline": (GREY, "X"),
    "andrey": (WINE, "d"),
    "bnlearn": (ORANGE, "s"),
    "causal-learn": (BROWN, "p"),
    "dagma": (INDIGO, ">"),
    "flop": (OLIVE, "<"),
    "pgmpy": (GREEN, "^"),
    "pomegranate": (PINK, "h"),
    "pyagrum": (RED, "D"),
    "pybnesian": (PURPLE, "v"),
    "sklearn": (SKY, "P"),
}
_RC = {
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": [SHIPPED],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "figure.dpi": 110,
    "figure.titlesize": 10,
    "figure.labelsize": 9,
}


class Drawing(NamedTuple):
    figure: Figure | Picture
    title: str
    caption: str


class Style:
    """A colour and a marker for each library. Users' own libraries are dark."""

    def __init__(self, libraries: Iterable[str]) -> None:
        own = sorted(set(libraries) - _LIBRARIES.keys())
        spare = ((shade, marker) for shade in cycle((INK, "0.45")) for marker in "*<>d")
        self._looks: dict[str, tuple[Any, str]] = _LIBRARIES | dict(zip(own, spare, strict=False))

    def ordered(self, libraries: Iterable[str]) -> list[str]:
        return sorted(set(libraries), key=list(self._looks).index)

    def point(self, library: str, hollow: bool = False, size: float = 6) -> dict[str, Any]:
        """Arguments of `Axes.plot`."""
        colour, marker = self._looks[library]
        return {
            "linestyle": "none",
            "marker": marker,
            "markersize": size * (1.5 if marker == "*" else 1),
            "markeredgecolor": colour,
            "markerfacecolor": "white" if hollow else colour,
            "zorder": 3,
        }

    def legend(self, figure: Figure, libraries: Iterable[str], hollow: str = "") -> None:
        keys = {short(library): self.point(library) for library in self.ordered(libraries)}
        if hollow:
            keys[hollow] = self.point("native", hollow=True) | {"markeredgecolor": INK}
        legend(figure, keys)


def legend(
    figure: Figure, keys: dict[str, dict[str, Any]], place: Any = "outside lower center"
) -> None:
    """Each key holds arguments of a line."""
    handles = [Line2D([], [], **arguments) for arguments in keys.values()]
    columns = max(1, int(figure.get_figwidth() / (max(map(text_width, keys)) + 0.6)))
    box = figure.legend(
        handles, [" "] * len(keys), loc=place, ncols=columns, columnspacing=1.2, handletextpad=0.4
    )
    for text, label in zip(box.get_texts(), keys, strict=True):
        text.set_text(label)  # a legend would drop one that starts with an underscore


@contextmanager
def styled() -> Iterator[None]:
    """Our settings alone: a user's own, such as TeX for all text, could misread names."""
    with (
        matplotlib_style.context(["default", sns.axes_style("ticks"), _RC]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def fix_layout(figure: Figure) -> None:
    """Lay the figure out once: it is the slow part of each drawing."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(families_for(text.get_text()))
    if engine := figure.get_layout_engine():
        FigureCanvasAgg(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)


def save(figure: Figure | Picture, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(figure, Picture):
        write_picture(figure, path)
        write_picture(figure, path.with_suffix(".pdf"))
        return path
    fix_layout(figure)
    for kind, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        # In memory first: matplotlib's PDF writer cannot recover from a full disk.
        figure.savefig(content := io.BytesIO(), format=kind, metadata=metadata)
        storage.write_bytes(path.with_suffix(f".{kind}"), content.getvalue())
    return path


def short(text: str, most: int = 44) -> str:
    """On one line, and cut in the middle, since names often differ at their ends."""
    text = "".join(c for c in " ".join(text.split()) if c.isprintable())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def text_width(text: str, size: float = 9) -> float:
    """In inches."""
    font = FontProperties(family=families_for(text), size=size)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Row i is at height i, from the top."""
    axes.set_yticks(range(len(labels)), [short(label) for label in labels])
    axes.tick_params(axis="y", length=0)
    stripe(axes, len(labels))


def stripe(axes: Axes, rows: int) -> None:
    bands = [[(0, y - 0.5), (1, y - 0.5), (1, y + 0.5), (0, y + 0.5)] for y in range(0, rows, 2)]
    across = axes.get_yaxis_transform()
    shades = PolyCollection(bands, transform=across, facecolor="0.95", zorder=0)
    axes.add_collection(shades, autolim=False)
    axes.set_ylim(rows - 0.5, -0.5)


def decades(values: Iterable[float], most: int = 7) -> list[float]:
    """Evenly spaced powers of ten, at least two, that span the values."""
    logs = [math.log10(value) for value in values]
    low = math.floor(min(logs))
    high = max(math.ceil(max(logs)), low + 1)
    step = math.ceil((high - low + 1) / most)
    return [10.0**power for power in range(low - low % step, high + step, step)]


def log_axis(
    axes: Axes, values: Sequence[float], label: Callable[[float], str], most: int = 7
) -> None:
    ticks = decades(values, most)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(ticks, [label(tick) for tick in ticks])
    low, high = min(values) / 2, max(values) * 2
    if sum(low <= tick <= high for tick in ticks) < 2:  # too few to read the scale by
        low, high = ticks[0] / 1.5, ticks[-1] * 1.5
    axes.set_xlim(low, high)


def time_axis(axes: Axes, times: Sequence[float], most: int = 7) -> None:
    log_axis(axes, times, lambda t: seconds(t) if t > 2 * SHORTEST else f"{t * 1e6:g} µs", most)
