"""The top of a report: what was compared, and what was found."""

from collections.abc import Sequence
from dataclasses import dataclass

from bnbench.records.results import Result
from bnbench.reporting.figures import Picture
from bnbench.reporting.formats import Table, Terms
from bnbench.reporting.glossary import Glossary
from bnbench.reporting.meanings import THESIS
from bnbench.reporting.phrases import started
from bnbench.sweep.about import About
from bnbench.tasks import TASKS
from bnbench.wording import counted
from bnbench_networks.errors import listing

_MOST_FINDINGS = 3
_HEADLINES = ("Guide", "Forecasts", "Ranks", "Speed", "Leaders")  # sections, the most telling first
_FIGURES = ("Paper", "Forecasts", "Ranks", "Accuracy", "Speed")


@dataclass
class Opening:
    name: str
    title: str
    compared: str
    found: list[tuple[str, str]]  # each sentence, and the name of its table
    terms: Terms


def opening_of(
    about: About, results: list[Result], tables: Sequence[Table], glossary: Glossary
) -> Opening:
    """A section's first finding stands for it, but forecasts have one for each series."""
    firsts = (
        next(((t.findings[0], t.name) for t in tables if t.section == name and t.findings), None)
        for name in _in_order(about, _HEADLINES)
    )
    found = [(text, t.name) for t in tables if t.section == "Machine" for text in t.findings]
    headlines = list(filter(None, firsts))
    headlines += [(text, t.name) for t in tables if t.section == "Forecasts" for text in t.findings]
    found += list(dict.fromkeys(headlines))[:_MOST_FINDINGS]
    compared = _compared(results)
    title = f"{about.name}: {about.description}" if about.description else about.name
    terms = [("The thesis", THESIS)] * ("thesis's" in title)
    terms += glossary.of_text(*(text for text, _ in found))
    return Opening(about.name, title, compared, found, terms)


def main_picture(about: About, pictures: Sequence[Picture]) -> Picture | None:
    sections = _in_order(about, _FIGURES)
    ordered = (picture for name in sections for picture in pictures if picture.section == name)
    return next(ordered, pictures[0] if pictures else None)


def _in_order(about: About, sections: Sequence[str]) -> list[str]:
    """An experiment that is named for time opens with it."""
    about_time = about.name in ("speed", "scaling")
    return sorted(sections, key=lambda name: not (about_time and name == "Speed"))


def _compared(results: list[Result]) -> str:
    ran = started(results)
    methods, datasets = {run.method for run in ran}, {run.dataset for run in ran}
    libraries = sorted({run.library for run in ran} - {"baseline"})
    libraries.sort(key=lambda name: name != "native")
    names = ["bnbench's own “native” code" if name == "native" else name for name in libraries]
    used = {run.task for run in ran}
    tasks = ", ".join(task.title.lower() for task in TASKS.values() if task.name in used)
    declined = sum(run.status == "unsupported" for run in results)
    good = sum(run.ok for run in results)
    others = [f"{declined:,} asked for what the method does not do"] * bool(declined)
    skipped = sum(bool(run.record.get("skipped")) for run in results)
    others += [f"{skipped:,} not tried, after the method passed a limit"] * bool(skipped)
    rest = len(results) - good - declined - skipped
    others += [f"{rest:,} failed or could not start"] * bool(rest)
    return (
        f"This report compares {counted(len(methods), 'method')} on "
        f"{counted(len(datasets), 'dataset')} ({listing(sorted(datasets), 3)}). "
        + f"It covers {tasks}. " * bool(tasks)
        + f"The methods come from {listing(names, 12)}. " * bool(names)
        + f"Of {counted(len(results), 'run')}, {'; '.join([f'{good:,} succeeded', *others])}."
    )
