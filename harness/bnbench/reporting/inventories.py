"""The thesis's feature inventories (Tables 4–12), from what the adapters declared."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from bnbench.guide.gathering import probes
from bnbench.records.results import Result, grouped
from bnbench.reporting.formats import Panel, Table
from bnbench.tasks import TASKS
from bnbench_algorithms.interface.criteria import SCORES, TESTS
from bnbench_algorithms.interface.options import CONSTRAINTS
from bnbench_networks.dataset import DATA_KINDS

Method = Mapping[str, Any]  # a method's declarations, with its task, library and algorithm
Feature = Callable[[Method], bool]

_LEGEND = (
    "What the adapters declare, which is what bnbench can call: a library may have more. "
    "The guide has what was measured."
)


def _has(key: str, value: object = True) -> Feature:
    return lambda m: value in m[key] if isinstance(m.get(key), list) else m.get(key) == value


def inventory_tables(results: list[Result]) -> Iterator[Table]:
    """Only the guide's runs cover every method, so only they make an inventory."""
    methods: list[Method] = [
        {**run.declared, "task": run.task, "library": run.library, "algorithm": run.algorithm}
        | {"offers": run.record["offers"]}
        for run, *_ in grouped(probes(results), "method").values()
    ]
    if not methods:
        return
    methods.sort(key=lambda m: (m["library"] != "native", m["library"]))
    libraries = {name: own for (name,), own in grouped(methods, itemgetter("library")).items()}
    notes = [
        f"These records hold only {len(own)} of the {offered} methods of {name}."
        for name, own in libraries.items()
        if len(own) < (offered := max(m["offers"]["methods"] for m in own))
    ]
    for number, (title, header, *rows) in enumerate(_contents(methods, libraries), 4):
        yield Table(
            f"inventory{number:02}",
            f"Table {number}. {title}",
            _LEGEND,
            [Panel(str(title), header, rows)],
            notes or ["Every method of these libraries is included."],
            [header, *rows],
            "Inventories",
        )


def _contents(
    methods: list[Method], libraries: Mapping[str, list[Method]]
) -> Iterator[list[Sequence[str]]]:
    """Each table's title, header and rows."""

    def ticks(title: str, features: Mapping[str, Feature]) -> list[Sequence[str]]:
        rows = (
            [name, *("✓" * any(map(has, own)) for own in libraries.values())]
            for name, has in features.items()
        )
        return [title, ["", *libraries], *rows]

    def listed(title: str, task: str, columns: Mapping[str, Callable[[Method], str]]) -> list:
        own = (method for method in methods if method["task"] == task)
        rows = (
            [m["library"], m["algorithm"], *(cell(m) for cell in columns.values())] for m in own
        )
        return [title, ["Library", "Method", *columns], *rows]

    def words(key: str) -> Callable[[Method], str]:
        return lambda method: " ".join(method.get(key, ()))

    def either(key: str, yes: str = "✓", no: str = "") -> Callable[[Method], str]:
        return lambda method: yes if method.get(key) else no

    def used_by_learners(criteria: Mapping[str, object]) -> dict[str, Feature]:
        def feature(name: str) -> Feature:
            return lambda method: method["task"] == "structure" and name in method["criteria"]

        used = {name for method in methods for name in method["criteria"]}
        return {name: feature(name) for name in criteria if name in used}

    data = {"Data": words("data_kinds"), "Incomplete data": either("missing_values")}
    learners = [m for m in methods if m["task"] in ("structure", "classification")]
    groups = sorted(
        {(m.get("family", "classifier") or "undeclared", m["algorithm"]) for m in learners}
    )
    yield ticks(
        "Tasks and kinds of data",
        {task.title: _has("task", task.name) for task in TASKS.values() if task.guidance}
        | {f"{kind.capitalize()} data": _has("data_kinds", kind) for kind in DATA_KINDS}
        | {"Incomplete data": _has("missing_values")},
    )
    yield listed(
        "Structure learners",
        "structure",
        {"Family": lambda m: m["family"] or "undeclared", **data, "Criteria": words("criteria")},
    )
    yield ticks("Algorithms", {f"{f}: {name}": _has("algorithm", name) for f, name in groups})
    yield ticks("Independence tests", used_by_learners(TESTS))
    yield ticks("Scores", used_by_learners(SCORES))
    yield listed("Parameter learners", "parameters", data)
    yield listed(
        "Inference engines",
        "inference",
        {
            "Answer": either("exact", "exact", "approximate"),
            "Networks": words("data_kinds"),
            "Queries": words("query_kinds"),
            "Evidence": either("soft_evidence", "hard and soft", "hard"),
        },
    )
    yield ticks(
        "Further functions",
        {
            "Learning from interventions": _has("interventions"),
            "A provably best graph": lambda m: m["task"] == "structure" and m["exact"],
            "Joint queries": _has("query_kinds", "joint"),
            "Most probable explanations": _has("query_kinds", "map"),
        },
    )
    yield ticks("Prior knowledge", {c.name: _has("constraints", c.name) for c in CONSTRAINTS})
