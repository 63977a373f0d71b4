"""Learn one graph, in this process."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bnbench.api.calling import call, choose
from bnbench.api.cutting import GivenCuts, cut, cuts_in
from bnbench.api.inputs import DataSource, data_notes, load_data
from bnbench.metrics.rescoring import rescore
from bnbench_algorithms.interface.adapter import Adapter, Problem
from bnbench_algorithms.interface.criteria import CRITERIA
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.interface.notes import collecting_notes
from bnbench_algorithms.interface.options import resolve
from bnbench_algorithms.interface.structure import score_name
from bnbench_algorithms.native.learner import problem_score
from bnbench_algorithms.native.score_based.directions import undecided_arcs
from bnbench_algorithms.steps import kind_after, options_of
from bnbench_networks.errors import unknown
from bnbench_networks.graph import Graph
from bnbench_networks.picture import Drawable, Picture, check_size

DEFAULT_METHOD = "native/boss"

log = logging.getLogger("bnbench")


@dataclass(frozen=True, repr=False)
class Learned(Drawable):
    """What `learn` returns: the `graph`, how it was learned, and the method's `notes`."""

    graph: Graph
    method: str
    criterion: str | None
    cpu_seconds: float
    notes: list[str]
    _problem: Problem = field(compare=False)  # as the method got it

    def __repr__(self) -> str:
        shown = ("graph", "method", "criterion", "score", "cpu_seconds", "notes")
        return f"Learned({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @cached_property
    def score(self) -> float | None:
        """The graph's score, worked out when first read. None for a method that uses no score."""
        with collecting_notes():  # they were given when it was learned
            return rescore(self.graph, self._problem, score_name(self._problem))

    @cached_property
    def undecided(self) -> list[tuple[str, str]]:
        """The arcs of a DAG whose direction the data do not settle. Other graphs have marks."""
        if self.graph.kind != "dag":
            return []
        problem, data, score = self._problem, self._problem.data, None
        if self.score is not None:
            with collecting_notes():  # they were given when it was learned
                score = problem_score(problem, str(score_name(problem)))
        # A direction that only the criterion forbids is not one that the data settle.
        knowledge = Knowledge.from_options(data, problem.options, any_direction=True)
        dag = Graph(data.names, self.graph.edges).to_pdag()
        found = undecided_arcs(dag, data, knowledge, score)
        return [(data.names[a], data.names[b]) for a, b in found]

    def picture(self) -> Picture:
        check_size(len(self.graph.nodes), len(self.graph.edges))
        return self.graph.picture(self.undecided)


def learn(
    data: DataSource,
    method: str = DEFAULT_METHOD,
    criterion: str | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    steps: Sequence[str] = (),
    cuts: GivenCuts = None,
    seed: int = 0,
    benchmark: bool = False,
) -> Learned:
    """Learn a graph. With `benchmark`, it is timed as in a sweep: repeated, on one thread."""
    adapter = choose(method, "structure", seed)
    problem = pose(adapter, cut(load_data(data), cuts), criterion, options or {}, seed, steps)
    notes = data_notes(problem.data)
    for note in notes:
        log.warning(note)
    graph, measured = call(adapter, problem, benchmark)
    graph = graph.with_cuts(cuts_in(measured.problem.data))
    notes += measured.notes
    return Learned(
        graph,
        adapter.name,
        problem.criterion,
        measured.timing.cpu_seconds,
        notes,
        measured.problem,
    )


def pose(
    adapter: Adapter,
    data: DataSource,
    criterion: str | None,
    options: Mapping[str, Any],
    seed: int,
    steps: Sequence[str],
) -> Problem:
    """The problem with its defaults filled in, once the method is known to take it."""
    if criterion is not None and criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    resolved = resolve((*adapter.options, *options_of(steps)), options)
    table = load_data(data)
    criterion = criterion or adapter.default_criterion(kind_after(steps, table.kind))
    problem = Problem(table, criterion, resolved, seed, tuple(steps))
    if not steps:  # otherwise it is checked once they are done
        adapter.check(problem)
    return problem
