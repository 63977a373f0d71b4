"""Decomposable scores. Higher is better, and a family that cannot be fitted scores -inf."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bnbench_algorithms.criteria import penalties
from bnbench_algorithms.criteria.adaptive import adaptive_score
from bnbench_algorithms.criteria.imaginary_sample import imaginary_sample
from bnbench_algorithms.criteria.rare_states import without_rare_states
from bnbench_algorithms.criteria.scales import linearised
from bnbench_algorithms.criteria.score import (
    KernelScore,
    MixedScore,
    Score,
    ScoreByChild,
    WithArcCost,
)
from bnbench_algorithms.criteria.splits import split_rows
from bnbench_algorithms.interface.criteria import SCORES, Criterion, Kinds, criterion, declare
from bnbench_algorithms.interface.options import HOLDOUT, ISS
from bnbench_algorithms.kernels.counting.counter import make_counter
from bnbench_algorithms.kernels.criteria import (
    discrete_scores,
    gaussian,
    gaussian_scores,
    master_prior,
    mixed,
)
from bnbench_networks.dataset import DATA_KINDS, Dataset
from bnbench_networks.errors import UserError, unknown
from bnbench_networks.graph import Graph

_BGE_RIDGE = 0.5


class ScoreSettings(NamedTuple):
    table: Dataset  # all of it, though a node's score may see only some rows
    penalty: float
    iss: float
    holdout: float
    seed: int


def make_score(
    data: Dataset,
    name: str,
    iss: float = ISS.default,
    holdout: float = HOLDOUT.default,
    seed: int = 0,
) -> Score:
    if name not in SCORES:
        raise unknown("score", name, SCORES)
    return score_as_scaled(rescaled(data, name), name, iss, holdout, seed)


def rescaled(data: Dataset, name: str) -> Dataset:
    """The table as this score models it."""
    rescale = criterion(name).rescale
    return rescale(data) if rescale else data


def score_as_scaled(data: Dataset, name: str, iss: float, holdout: float, seed: int) -> Score:
    """A row where a node was manipulated says nothing of its parents, so its score omits it."""
    build = criterion(name).build
    settings = ScoreSettings(data, parameter_penalty(name, data), float(iss), holdout, seed)
    score: Score = build(data, settings)
    if not data.interventions:
        return score
    by_child = [score] * len(data.names)
    for column, manipulated in data.interventions.items():
        if manipulated.all():
            raise UserError(f"{column!r} is manipulated in every row, so it cannot be scored.")
        by_child[data.index(column)] = build(data.take(np.flatnonzero(~manipulated)), settings)
    return ScoreByChild(by_child)


def parameter_penalty(name: str, data: Dataset) -> float:
    return (criterion(name).penalty or penalties.none)(data)


def likelihood_score(data: Dataset, penalty: float, training: int) -> Score:
    """The penalised likelihood or, if some rows follow the `training` ones, the predictive one."""
    predictive = training < data.rows
    if data.kind == "gaussian" and not predictive and not data.missing_cells:
        scatter = gaussian.make_scatter(data.values)
        return KernelScore(
            gaussian_scores.toggled_scores, scatter, gaussian_scores.LIKELIHOOD, penalty
        )

    codes, cards = data.codes, data.code_states
    if predictive:
        doubled = 2 * codes + (np.arange(data.rows) >= training).astype(np.int16)
        counter = make_counter(np.vstack([codes, doubled]), np.r_[cards, 2 * cards], len(codes))
    else:
        counter = make_counter(codes, cards)
    form = discrete_scores.PREDICTIVE if predictive else discrete_scores.LIKELIHOOD
    of_categorical = KernelScore(discrete_scores.toggled_scores, counter, form, penalty)
    if data.kind == "discrete":
        return of_categorical
    state = mixed.make_mixed(
        without_rare_states(counter, data),
        data.values,
        data.cardinalities,
        training,
        not predictive,
    )
    of_continuous = KernelScore(mixed.toggled_scores, state, int(predictive), penalty)
    return MixedScore(data, of_categorical, of_continuous)


def score_graph(score: Score, data: Dataset, graph: Graph) -> float | None:
    """The score of a DAG, or of a DAG in a CPDAG's class. None if there is no finite one."""
    if graph.kind not in ("dag", "cpdag") or (dag := graph.extension()) is None:
        return None
    total = math.fsum(
        score.local(data.index(child), map(data.index, parents))
        for child, parents in dag.parents().items()
        if child not in data.constants
    )
    return total if math.isfinite(total) else None


def _penalised(data: Dataset, settings: ScoreSettings) -> Score:
    return likelihood_score(data, settings.penalty, data.rows)


def _predictive(data: Dataset, settings: ScoreSettings) -> Score:
    training, held_out = split_rows(data.rows, settings.holdout, settings.seed)
    return likelihood_score(data.take(np.concatenate([training, held_out])), 0.0, len(training))


def _dirichlet(form: int, data: Dataset, settings: ScoreSettings) -> Score:
    counter = make_counter(data.codes, data.cardinalities)
    return KernelScore(discrete_scores.toggled_scores, counter, form, settings.iss)


def _bdeu(data: Dataset, settings: ScoreSettings) -> Score:
    """On mixed data, the master prior of Bøttcher (2001)."""
    if data.kind == "discrete":
        return _dirichlet(discrete_scores.BDEU, data, settings)
    iss, configurations = imaginary_sample(settings.table, settings.iss)
    counter = make_counter(data.codes, data.code_states)
    state = mixed.make_mixed(counter, data.values, data.cardinalities, data.rows)
    prior = master_prior.make_prior(state, iss - configurations)
    return MixedScore(
        data,
        KernelScore(discrete_scores.toggled_scores, counter, discrete_scores.BDEU, iss),
        KernelScore(master_prior.toggled_scores, prior, 0, iss),
    )


def _bge(data: Dataset, _: ScoreSettings) -> Score:
    scatter = gaussian.make_scatter(data.values, _BGE_RIDGE)
    return KernelScore(gaussian_scores.toggled_scores, scatter, gaussian_scores.BGE, _BGE_RIDGE)


def _sparse(data: Dataset, settings: ScoreSettings) -> Score:
    """BDeu for a categorical node, whose large tables BIC overcharges, and BIC for the others."""
    score, size = _penalised(data, settings), len(data.names)
    counting = score.of_categorical if isinstance(score, MixedScore) else score
    if isinstance(counting, KernelScore) and data.kind != "gaussian":
        counting.form, counting.setting = discrete_scores.BDEU, settings.iss
    return WithArcCost(score, math.log(size), size)


def _adaptive(bdeu: bool, data: Dataset, settings: ScoreSettings) -> Score:
    score, size = adaptive_score(data, settings.penalty, settings.iss, bdeu), len(data.names)
    if isinstance(score, KernelScore) and data.kind == "gaussian":
        score.form = gaussian_scores.DISCOUNTED  # so the kth parent costs log(columns / √k)
    return WithArcCost(score, math.log(size), size)


_DISCRETE: Kinds = ("discrete",)

declare(
    Criterion("bic", "score", DATA_KINDS, _penalised, penalty=penalties.bic),
    Criterion("aic", "score", DATA_KINDS, _penalised, penalty=penalties.aic),
    Criterion("loglik", "score", DATA_KINDS, _penalised),
    Criterion(
        "pnal", "score", DATA_KINDS, _penalised, penalty=penalties.pnal, compares_incomplete=True
    ),
    Criterion("pred-loglik", "score", DATA_KINDS, _predictive),
    Criterion("bdeu", "score", ("discrete", "mixed"), _bdeu),
    Criterion("bds", "score", _DISCRETE, partial(_dirichlet, discrete_scores.BDS)),
    Criterion("bdj", "score", _DISCRETE, partial(_dirichlet, discrete_scores.BDJ)),
    Criterion("mbde", "score", _DISCRETE, partial(_dirichlet, discrete_scores.BDEU)),
    Criterion("bdla", "score", _DISCRETE, partial(_dirichlet, discrete_scores.BDLA)),
    Criterion("k2", "score", _DISCRETE, partial(_dirichlet, discrete_scores.K2)),
    Criterion("bge", "score", ("gaussian",), _bge),
    Criterion("sparse", "score", DATA_KINDS, _sparse, penalty=penalties.bic),
    *(
        Criterion(
            name,
            "score",
            DATA_KINDS,
            partial(_adaptive, bdeu),
            penalty=penalties.bic,
            rescale=linearised,
            any_direction=True,
            completes=True,
        )
        for name, bdeu in (("adaptive", False), ("adaptive-bdeu", True))
    ),
)
