"""The report's figures. Importing this package does not import matplotlib."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bnbench.records.results import Result
from bnbench.reporting.study.cells import Study
from bnbench.reporting.study.curves import axes_of

# Each is a module here, with `draw(results, style) -> Iterator[Drawing]`, and its section.
_KINDS = {
    "mean_ranks": "Ranks",
    "critical_difference": "Ranks",
    "tradeoff": "Accuracy",
    "shd": "Accuracy",
    "precision_recall": "Accuracy",
    "calibration": "Accuracy",
    "inference_error": "Accuracy",
    "forecasts": "Forecasts",
    "graphs": "Graphs",
    "speed_up": "Speed",
    "times": "Speed",
    "scaling": "Speed",
}
GUIDE_KINDS = {"guide": "Guide"}


@dataclass(frozen=True)
class Picture:
    name: str  # of its files
    section: str
    title: str
    caption: str  # how to read it, and what it leaves out
    path: Path  # of the PNG; the PDF is beside it


def draw_studies(studies: list[Study], folder: Path) -> list[Picture]:
    """Against the numbers that were asked for, or else against each that takes three values."""
    pictures: list[Picture] = []
    for study in studies:
        asked = study.outputs.against
        for axis, plots in axes_of(study, fewest=3 if asked is None else 2).items():
            if asked is None or axis in asked:
                from bnbench.reporting.figures.study import draw_curves

                pictures += draw_curves(study, axis, plots, folder)
    return pictures


def draw_figures(
    results: list[Result], folder: Path, kinds: Mapping[str, str] = _KINDS
) -> list[Picture]:
    """Draw what the results support. They are of one machine."""
    from bnbench.reporting.figures.style import Style, save, styled

    style = Style(result.library for result in results)
    pictures = []
    with styled():
        for kind, section in kinds.items():
            stem = kind.replace("_", "-")
            drawings = import_module(f"{__name__}.{kind}").draw(results, style)
            for number, (figure, title, caption) in enumerate(drawings, 1):
                name = f"{stem}-{number}" if number > 1 else stem
                path = save(figure, folder / f"{name}.png")
                pictures.append(Picture(name, section, title, caption, path))
    return pictures
