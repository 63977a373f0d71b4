"""The second stage of parameter learning: from observed or expected statistics to parameters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnbench_algorithms.interface.options import ISS
from bnbench_algorithms.kernels.parameters.estimation import (
    LIKELIEST,
    MEAN,
    MODE,
    fit_regressions,
    fit_tables,
)
from bnbench_algorithms.native.parameters import softmax
from bnbench_algorithms.native.parameters.graph_families import FamilyColumns
from bnbench_algorithms.native.parameters.layout import Layout
from bnbench_algorithms.native.parameters.sufficient import Statistics, observe, packed
from bnbench_networks.dataset import Dataset
from bnbench_networks.network import Discrete, Gaussian, Node


class Estimator(NamedTuple):
    """The forms of `kernels/parameters/estimation.py`."""

    table: int
    regression: int


MLE, BAYES, MAP = (Estimator(form, form) for form in (LIKELIEST, MEAN, MODE))


class Estimates(NamedTuple):
    layout: Layout
    tables: np.ndarray
    regressions: np.ndarray
    # For each of the layout's tables, and then its regressions:
    rows: np.ndarray
    sparse: np.ndarray  # the configurations with no rows, or no more than coefficients

    def nodes(self) -> dict[str, Node]:
        """Those of a `Network`. A continuous one needs some rows, however few."""
        layout = self.layout
        names, states, parents = layout.names, layout.states, layout.parents
        nodes: list[Any] = [None] * len(names)
        if numbers := layout.tables.numbers:
            for i, table in zip(numbers, layout.each_table(self.tables), strict=True):
                nodes[i] = Discrete(states[i] or (), table, parents[i])
        if numbers := layout.regressions.numbers:
            found, shapes = self.regressions, layout.regressions.each_shape()
            starts = layout.regressions.columns.first_parameter.tolist()
            for i, shape, start, end in zip(numbers, shapes, starts, starts[1:], strict=False):
                if shape:
                    cells = found[start:end].reshape(*shape, len(parents[i]) - len(shape) + 2)
                    intercept, sd = cells[..., 0].copy(), cells[..., 1].copy()
                    weights = cells[..., 2:].copy()
                else:
                    intercept, sd = found[start, ...], found[start + 1, ...]
                    weights = found[start + 2 : end]
                nodes[i] = Gaussian(intercept, sd, parents[i], weights)
        return {name: node for name, node in zip(names, nodes, strict=True) if node}

    @property
    def are_sound(self) -> bool:
        """Whether `nodes` would pass a network's checks. The kernels see to all the others."""
        for states in set(self.layout.states) - {None}:
            if not states or len(set(states)) < len(states):
                return False
        return all(np.isfinite(own).all() for own in (self.tables, self.regressions) if len(own))


def estimates(
    layout: Layout, statistics: Statistics, estimator: Estimator, iss: float = ISS.default
) -> Estimates:
    """The counts among the statistics are overwritten."""
    counts, moments = statistics
    count, side = len(layout.tables.numbers), layout.regressions.widest + 1
    both = count + len(layout.regressions.numbers)
    totals, sparse = np.empty(both), np.empty(both, np.int64)
    regressions, regressors = moments, layout.regressions.columns
    if count:
        own = layout.tables.columns
        states = layout.tables.shapes[own.first_discrete[1:] - 1]
        fit_tables(counts, own.first_cell, states, estimator.table, float(iss), totals, sparse)
    if count < both:
        regressions = np.zeros(regressors.first_parameter[-1])
        fit_regressions(
            moments,
            regressors.first_continuous,
            regressors.first_cell,
            estimator.regression,
            float(iss),
            np.empty((2, side, side)),
            np.empty((3, side * side)),
            np.arange(side),
            regressions,
            totals[count:],
            sparse[count:],
        )
    return Estimates(layout, counts, regressions, totals, sparse)


def fit_nodes(
    data: Dataset, families: Sequence[FamilyColumns], estimator: Estimator
) -> dict[str, Node]:
    """From the table itself."""
    layout = Layout.of([family for family in families if not family.is_softmax], data)
    nodes = estimates(layout, observe(layout, data), estimator).nodes()
    return with_softmax_nodes(nodes, data, families, estimator)


def with_softmax_nodes(
    nodes: dict[str, Node],
    data: Dataset,
    families: Sequence[FamilyColumns],
    estimator: Estimator,
    iss: float = ISS.default,
) -> dict[str, Node]:
    """They have no sufficient statistics, so each is fitted to the rows themselves."""
    return {
        f.name: softmax.fit_node(data, f, estimator.table, iss) if f.is_softmax else nodes[f.name]
        for f in families
    }


def estimate(
    families: Sequence[FamilyColumns],
    statistics: Sequence[np.ndarray],
    estimator: Estimator,
    iss: float = ISS.default,
) -> dict[str, Node]:
    """From each family's own statistic, as `observed_statistics` gives them."""
    return estimates(Layout.of(families), packed(families, statistics), estimator, iss).nodes()
