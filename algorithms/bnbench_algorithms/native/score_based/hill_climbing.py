"""Greedy search over DAGs by single-arc additions, deletions and reversals.

Hill climbing follows Heckerman, Geiger and Chickering (1995), who also restart it from a perturbed
graph. Tabu search follows Glover (1989) as Bouckaert (1995) applies it to DAGs: what is tabu is a
recently visited graph, not a move.
"""

import numpy as np

from bnbench_algorithms.criteria.score import Score
from bnbench_algorithms.interface.knowledge import Knowledge
from bnbench_algorithms.interface.options import MAX_PARENTS, PERTURB, RESTARTS, START, TABU
from bnbench_algorithms.native.learner import native_learner
from bnbench_algorithms.native.score_based.neighbourhood import Move, Neighbourhood, as_dag, inverse
from bnbench_networks.pdag import Pdag


@native_learner("hc", "dag", (MAX_PARENTS, START), preferred="adaptive")
def hill_climbing(score: Score, knowledge: Knowledge) -> Pdag:
    search = Neighbourhood(score, knowledge, uphill=True)
    climb(search)
    return as_dag(search.arcs)


def climb(search: Neighbourhood) -> list[Move]:
    made = []
    while move := search.make_best_move():
        made.append(move)
    return made


@native_learner("gsrr", "dag", (RESTARTS, PERTURB, MAX_PARENTS, START), preferred="adaptive")
def random_restarts(
    score: Score, knowledge: Knowledge, rng: np.random.Generator, restarts: int, perturb: int
) -> Pdag:
    """Each restart makes `perturb` random moves from the best graph so far, and climbs again."""
    search = Neighbourhood(score, knowledge)
    climb(search)
    for _ in range(restarts):
        best_total, made = search.total, []
        for _ in range(perturb):
            if move := search.random_move(rng):
                search.apply(move)
                made.append(move)
        made += climb(search)
        if search.total <= best_total + search.tolerance:
            for move in reversed(made):
                search.apply(inverse(move))
    return as_dag(search.arcs)


# Its moves without gain lead furthest where equivalent graphs tie.
@native_learner("tabu", "dag", (TABU, MAX_PARENTS, START), preferred="adaptive-bdeu")
def tabu_search(score: Score, knowledge: Knowledge, tabu: int) -> Pdag:
    """Stops after `tabu` moves that gain nothing, unless the best graph improves in between."""
    search = Neighbourhood(score, knowledge)
    best, best_total = search.arcs.copy(), search.total
    recent = np.zeros(tabu, np.uint64)  # hashes of how the last graphs differ from this one
    step = losses = 0
    while True:
        recent[step % tabu] = 0
        move = search.make_best_move(0.0, recent)
        if move is None and losses < tabu:
            move = search.make_best_move(-np.inf, recent)
            losses += 1
        if move is None:
            return as_dag(best)
        step += 1
        if search.total > best_total + search.tolerance:
            best, best_total, losses = search.arcs.copy(), search.total, 0
