"""Augmented naive Bayes (Friedman, Geiger and Goldszmidt 1997): the class is a parent of every
predictor. All structures but AODE's are fitted, and predict, here.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from bnbench_algorithms.interface.classification import class_prior
from bnbench_algorithms.kernels.classifiers.class_densities import add_log_densities, raise_sds
from bnbench_algorithms.kernels.parameters.estimation import GUARDED, LIKELIEST
from bnbench_algorithms.native.classifiers.tables import Tables, index_of, log_of
from bnbench_algorithms.native.inference.softmax_tree import tree_for
from bnbench_algorithms.native.parameters.estimation import Estimator, estimates
from bnbench_algorithms.native.parameters.layout import Layout
from bnbench_algorithms.native.parameters.sufficient import observe
from bnbench_networks.dataset import Dataset
from bnbench_networks.network import Discrete, Network, Node


class Structure(NamedTuple):
    parents: Mapping[int, Sequence[int]]  # of each predictor in use, apart from the class
    pooled: Mapping[int, int] = {}  # how many cells of a joined table a predictor's cell stands for


class Augmented:
    def __init__(self, data: Dataset, structure: Structure, smoothing: float) -> None:
        self._names, self._states, self._parents = data.names, data.states, structure.parents
        self.prior = class_prior(data.codes[-1], data.cardinalities[-1], smoothing)
        self._discrete = [node for node in self._parents if data.states[node]]
        self._tables = _tables(data, structure, self._discrete, smoothing)
        self._regressions = _Regressions(data, structure, smoothing) if len(data.values) else None

    def network(self) -> Network:
        names, states = self._names, self._states
        nodes: dict[str, Node] = {names[-1]: Discrete(states[-1] or (), self.prior)}
        for i, node in enumerate(self._discrete):
            table = np.moveaxis(np.exp(cast(Tables, self._tables).table(i)), -1, 0)
            parents = [names[parent] for parent in (-1, *self._parents[node])]
            nodes[names[node]] = Discrete(states[node] or (), table, parents)
        return Network(nodes | (self._regressions.fitted.nodes() if self._regressions else {}))

    def log_joint(self, test: Dataset) -> np.ndarray:
        """[class, row]. A missing leaf drops out; a missing parent needs the junction tree."""
        joint = log_of(self.prior)[:, None].repeat(test.rows, axis=1)
        if self._tables:
            self._tables.add_to(joint, test.codes)
        if self._regressions:
            self._regressions.add_to(joint, test)
        open_rows = np.zeros(test.rows, bool)
        for parent in set().union(*self._parents.values()):
            open_rows |= test.missing(parent)
        if open_rows.any():
            rows = test.take(np.flatnonzero(open_rows))
            joint[:, open_rows] = network_log_joint(self.network(), self._names[-1], rows)
        return joint


def _tables(
    data: Dataset, structure: Structure, nodes: Sequence[int], smoothing: float
) -> Tables | None:
    if not nodes:
        return None
    slots = data.slots.tolist()
    families = [[slots[i] for i in (*structure.parents[v], v, -1)] for v in nodes]
    added = smoothing * np.array([structure.pooled.get(v, 1) for v in nodes])
    return Tables.count_each(index_of(data), families).estimated(added)


class _Regressions:
    """Least squares, as in the other libraries. Only where that leaves no spread is it smoothed."""

    def __init__(self, data: Dataset, structure: Structure, smoothing: float) -> None:
        names = data.names
        parents = {
            names[node]: [names[-1], *map(names.__getitem__, own)]
            for node, own in structure.parents.items()
            if data.states[node] is None
        }
        layout = Layout.over(data, parents)
        estimator = Estimator(LIKELIEST, GUARDED if smoothing else LIKELIEST)
        self.fitted = estimates(layout, observe(layout, data), estimator, smoothing)
        self._families = layout.regressions.columns
        self._cards = data.code_states
        raise_sds(self._families, data.values, self.fitted.regressions)

    def add_to(self, joint: np.ndarray, test: Dataset) -> None:
        parameters = self.fitted.regressions
        work = np.empty(test.rows, np.uint32), np.empty(test.rows), np.empty(len(parameters))
        add_log_densities(
            test.codes, self._cards, test.values, self._families, parameters, *work, joint
        )


def network_log_joint(network: Network, target: str, test: Dataset) -> np.ndarray:
    """[class, row]: the log probability of the class with the row's observed cells."""
    tree, rows = tree_for(network), network.align(test)
    joint = np.empty((len(network.states[target] or ()), test.rows))
    for label in range(len(joint)):
        rows.column(rows.index(target))[:] = label
        joint[label] = tree.log_evidence(rows)
    return joint
