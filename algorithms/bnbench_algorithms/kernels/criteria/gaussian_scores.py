"""Scores of complete Gaussian data."""

import math

import numpy as np

from bnbench_algorithms.kernels.cholesky import SINGULAR, eliminate
from bnbench_algorithms.kernels.criteria.gaussian import Scatter, regress_all
from bnbench_algorithms.kernels.indices import contains, copy_without
from bnbench_algorithms.kernels.jit import helper, kernel

LIKELIHOOD, BGE, DISCOUNTED = range(3)  # the last is the first, with later parents cheaper


@kernel
def toggled_scores(
    scatter: Scatter,
    form: int,
    setting: float,
    child: int,
    parents: np.ndarray,
    candidates: np.ndarray,
    out: np.ndarray,
) -> None:
    """As the discrete kernel of this name. For BGe, `setting` is the prior's ridge."""
    k = len(parents)
    skipped = regress_all(scatter, child, parents, candidates)
    residual, log_det = scatter.residual[k], _log_determinant(scatter, k) if form == BGE else 0.0
    constants = size_term(scatter, form, setting, k - 1), size_term(scatter, form, setting, k + 1)
    for i, candidate in enumerate(candidates):
        step = -1 if contains(parents, candidate) else 1
        if np.isnan(scatter.odds[i]) or (skipped and step < 0):  # the child, or collinear columns
            size = copy_without(parents, candidate, scatter.columns)
            scatter.columns[size] = candidate
            size += step > 0 and candidate != child
            scatter.columns[size] = child
            eliminate(
                scatter.matrix, scatter.columns[: size + 1], size, scatter.factor, scatter.residual
            )
            left, own_log_det = scatter.residual[size], _log_determinant(scatter, size)
            constant = size_term(scatter, form, setting, size)
        else:
            size, own_log_det = k + step, log_det
            left = (
                residual / (1 + scatter.odds[i]) if step > 0 else residual * (1 + scatter.odds[i])
            )
            constant = constants[1] if step > 0 else constants[0]
            if form == BGE:
                own_log_det += step * np.log(scatter.spread[i] * scatter.scale[candidate])
        out[i] = constant + fit_term(
            form, scatter.rows, size, left, scatter.scale[child], own_log_det
        )


@helper
def size_term(scatter: Scatter, form: int, setting: float, parents: int) -> float:
    """The part of a family's score that depends only on how many parents it has."""
    if form == BGE:
        return _bge_constant(scatter, setting, parents)
    discount = math.lgamma(max(parents, 0) + 1.0) / 2 if form == DISCOUNTED else 0.0
    return discount - setting * (parents + 2)


@helper
def fit_term(
    form: int, rows: int, parents: int, left: float, scale: float, log_det: float
) -> float:
    """The rest, from the share `left` of the child's `scale`, and the parents' determinant."""
    if left <= SINGULAR:
        return -np.inf
    if form == BGE:
        return -(log_det + (rows + parents + 3) * np.log(left * scale)) / 2
    return normal_log_likelihood(rows, rows - parents - 1, left * scale)


@helper
def normal_log_likelihood(rows: float, freedom: float, squares: float) -> float:
    """As in bnlearn, the variance is the unbiased estimate, not the maximum-likelihood one."""
    if freedom <= 0:
        return -np.inf
    return -rows / 2 * np.log(2 * np.pi * squares / freedom) - freedom / 2


@helper
def _log_determinant(scatter: Scatter, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += np.log(max(scatter.residual[i], SINGULAR) * scatter.scale[scatter.columns[i]])
    return total


@helper
def _bge_constant(scatter: Scatter, ridge: float, parents: int) -> float:
    """Kuipers, Moffa and Heckerman (2014), with prior weights 1 and the number of columns + 2."""
    n, shape = scatter.rows, parents + 3
    gammas = math.lgamma((n + shape) / 2) - math.lgamma(shape / 2)
    return (
        gammas - np.log(1 + n) / 2 - n / 2 * np.log(np.pi) + (shape + parents) / 2 * np.log(ridge)
    )
