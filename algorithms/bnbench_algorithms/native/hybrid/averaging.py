"""Model averaging: how often each edge appears over bootstrap samples (Friedman et al. 1999).

Each sample also has its columns shuffled, so that no order is favoured, and it is the learned
graph's equivalence class that votes.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.adapter import Problem, Timing, UnsupportedError, clocked
from bnbench_algorithms.interface.criteria import CRITERIA
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.interface.notes import collecting_notes, note
from bnbench_algorithms.interface.options import (
    ARC_CONSTRAINTS,
    MAX_PARENTS,
    NATIVE_TEST_OPTIONS,
    SCORE_OPTIONS,
    Option,
    resolve,
)
from bnbench_algorithms.interface.structure import knowledge_of
from bnbench_algorithms.native.hybrid.delegate import Delegate, Delegating
from bnbench_algorithms.native.score_based.directions import class_of
from bnbench_networks.dataset import DataKind, Dataset
from bnbench_networks.errors import UserError
from bnbench_networks.graph import Graph
from bnbench_networks.pdag import Pair, Pdag
from bnbench_networks.picture import Drawable, Picture
from bnbench_networks.scored_graph import ScoredGraph

LEARNER = Option("learner", str, "native/boss", "the method that learns each sample's graph")
LEARNER_OPTIONS = Option("learner_options", dict[str, Any], {}, "a table of that method's options")
MOST_REPLICATES = 100_000
REPLICATES = Option(
    "replicates", Annotated[int, Ge(1), Le(MOST_REPLICATES)], 200, "the number of bootstrap samples"
)
THRESHOLD = Option(
    "threshold",
    Annotated[float, Ge(0), Le(1)] | None,
    None,
    "the strength above which an edge is kept, by default estimated",
)
_PASSED_ON = (*NATIVE_TEST_OPTIONS, *SCORE_OPTIONS, *ARC_CONSTRAINTS, MAX_PARENTS)


class Strength(NamedTuple):
    source: str
    target: str
    strength: float  # the share of graphs that join the two
    direction: float  # the share of those that point from source to target; at least a half


@dataclass(frozen=True)
class Averaged(Drawable):
    """What `average` returns: the edges whose strength is above `threshold`, and all strengths."""

    graph: ScoredGraph
    threshold: float
    strengths: list[Strength]  # of every pair that was ever joined, the strongest first

    def picture(self) -> Picture:
        return self.graph.picture()


def resamples(problem: Problem, count: int) -> Iterator[Problem]:
    table, rng = problem.data, np.random.default_rng(problem.seed)
    for _ in range(count):
        columns = (table.names[i] for i in rng.permutation(len(table.names)))
        sample = table.select(columns).take(rng.integers(table.rows, size=table.rows))
        yield replace(problem, data=sample, seed=int(rng.integers(2**31)))


def commonest_notes(notes: Iterable[str]) -> list[str]:
    """Samples' notes that differ only in what they list after a colon are given once."""
    by_opening: dict[str, list[str]] = {}
    for text in notes:
        by_opening.setdefault(text.partition(": ")[0], []).append(text)
    return [mode(texts) for texts in by_opening.values()]


def average_of(graphs: Sequence[Graph], problem: Problem, threshold: float | None) -> Averaged:
    knowledge = knowledge_of(problem)
    classes = [_class_of(graph, problem.data, knowledge) for graph in graphs]
    return combine(classes, problem.data.names, knowledge, threshold)


def combine(
    graphs: Sequence[Graph], names: Sequence[str], knowledge: Knowledge, threshold: float | None
) -> Averaged:
    """Keep the edges above the threshold, each in its more frequent direction."""
    position = {name: i for i, name in enumerate(names)}
    votes = np.zeros((len(names), len(names)))
    for graph in graphs:
        for tail, mark, head in graph.edges:
            forward = 1.0 if mark in ("-->", "o->") else 0.5
            votes[position[tail], position[head]] += forward
            votes[position[head], position[tail]] += 1 - forward
    joined = votes + votes.T
    if threshold is None:
        threshold = significance_threshold(joined[np.triu_indices(len(names), 1)] / len(graphs))

    pairs = [(a, b) for a, b in np.argwhere(joined).tolist() if (votes[a, b], b) > (votes[b, a], a)]
    pairs.sort(key=lambda pair: (pair not in knowledge.required, -joined[pair], -votes[pair]))
    kept = [p for p in pairs if joined[p] / len(graphs) > threshold or p in knowledge.required]
    strengths = [
        Strength(
            names[a],
            names[b],
            joined.item(a, b) / len(graphs),
            votes.item(a, b) / joined.item(a, b),
        )
        for a, b in pairs
    ]
    if graphs[0].kind == "pag":
        graph = _commonest_marks(graphs, names, kept)
    else:
        graph = _commonest_directions(votes, names, kept)
        graph = graph.skeleton() if graphs[0].kind == "skeleton" else graph
    return Averaged(ScoredGraph.of(graph, votes / len(graphs), True), threshold, strengths)


def _commonest_directions(votes: np.ndarray, names: Sequence[str], pairs: list[Pair]) -> Graph:
    result = Pdag(len(names))
    for a, b in pairs:
        if votes[a, b] == votes[b, a]:
            result.link(a, b)
        elif result.reaches(b, a):
            note(f"{names[a]} -> {names[b]} is left out: it would close a cycle.")
        else:
            result.orient(a, b)
    return Graph.from_pdag(names, result, "cpdag" if result.lines() else "dag")


def _commonest_marks(pags: Sequence[Graph], names: Sequence[str], pairs: list[Pair]) -> Graph:
    marks, edges = [pag.marks() for pag in pags], []
    for a, b in (sorted((names[i], names[j])) for i, j in pairs):
        edges.append((a, mode(own[a, b] for own in marks if (a, b) in own), b))
    return Graph(names, edges, "pag")


def _class_of(graph: Graph, data: Dataset, knowledge: Knowledge) -> Graph:
    if graph.kind != "dag":
        return graph
    dag = Graph(data.names, graph.edges).to_pdag()
    return Graph.from_pdag(data.names, class_of(dag, data, knowledge), "cpdag")


def significance_threshold(strengths: np.ndarray) -> float:
    """Scutari and Nagarajan (2013): fit the strengths' distribution by one on 0 and 1 alone.

    The share at 0 that is nearest in L1 is the median of the distribution function over [0, 1],
    which is its value at a half. The threshold is that quantile of the strengths.
    """
    return float(strengths[strengths <= 0.5].max(initial=0.0))


class Average(Delegating):
    name = "native/average"
    family = "score-based"
    criteria = CRITERIA
    delegates = (LEARNER,)
    options = (LEARNER, LEARNER_OPTIONS, REPLICATES, THRESHOLD, *_PASSED_ON)

    def default_criterion(self, kind: DataKind) -> str | None:
        return registry.get(LEARNER.default).default_criterion(kind)

    def _delegated(self, problem: Problem) -> tuple[Delegate, Problem]:
        """The learner keeps its own defaults, and must take each option that was changed."""
        given = problem.options
        delegate = Delegate(given[LEARNER.name], problem)
        learner = delegate.adapter
        if learner.name == self.name:
            raise UserError("Bad learner: average cannot call itself.")
        changed = {o.name: given[o.name] for o in _PASSED_ON if given[o.name] != o.default}
        for name in sorted(changed.keys() - {option.name for option in learner.options}):
            raise UnsupportedError(f"{learner.name} has no option {name}.")
        options = resolve(learner.options, changed | given[LEARNER_OPTIONS.name])
        return delegate, replace(delegate.problem(), options=options)

    def check(self, problem: Problem) -> None:
        delegate, own = self._delegated(problem)
        if problem.criterion != self.default_criterion(problem.kind):
            own = replace(own, criterion=problem.criterion)  # it was asked for, so it must serve
        delegate.adapter.check(own)

    def timed_run(self, prepared: Problem) -> tuple[Graph, Timing]:
        delegate, own = self._delegated(prepared)

        def work() -> Graph:
            graphs, notes = [], list[str]()
            for sample in resamples(own, prepared.options[REPLICATES.name]):
                with collecting_notes() as found:
                    graphs.append(delegate.solve(sample))
                notes += found
            for text in commonest_notes(notes):
                note(text)
            return average_of(graphs, own, prepared.options[THRESHOLD.name]).graph

        graph, spent = clocked(work)
        return graph, Timing(*(delegate.extra_seconds + spent).tolist())

    def decode(self, result: Graph, problem: Problem) -> Graph:
        return result


registry.register(Average())
