"""`mle`, `bayes` and `map`: parameters from one pass over the table."""

from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.adapter import Problem, UnsupportedError
from bnbench_algorithms.interface.notes import note
from bnbench_algorithms.interface.options import ISS
from bnbench_algorithms.interface.parameters import ParameterLearner, ParameterProblem
from bnbench_algorithms.native.parameters.estimation import (
    BAYES,
    MAP,
    MLE,
    Estimates,
    Estimator,
    estimates,
    with_softmax_nodes,
)
from bnbench_algorithms.native.parameters.graph_families import (
    FamilyColumns,
    families_of,
    named_parents,
    parents_in,
)
from bnbench_algorithms.native.parameters.layout import Layout
from bnbench_algorithms.native.parameters.softmax import usable_rows
from bnbench_algorithms.native.parameters.sufficient import observe
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import listing
from bnbench_networks.network import Network


class ClosedForm(ParameterLearner):
    missing_values = interventions = exact = True

    def __init__(self, algorithm: str, estimator: Estimator) -> None:
        self.name, self._estimator = f"native/{algorithm}", estimator
        self.options = () if estimator is MLE else (ISS,)

    def prepare(self, problem: Problem) -> Problem:
        return problem

    def run(self, prepared: ParameterProblem) -> Network:
        data, graph = prepared.data, prepared.graph
        iss = prepared.options.get(ISS.name, ISS.default)
        layout = Layout.over(data, named_parents(graph, data))
        found = estimates(layout, observe(layout, data), self._estimator, iss)
        is_plain = layout.is_whole and found.are_sound
        families = [] if is_plain else families_of(data, parents_in(graph, data))
        if data.missing_cells or data.interventions:
            _account_for_rows(data, families, found)
        if self._estimator is MLE:
            _note_undetermined(found)
        if is_plain:
            return Network.of_checked(found.nodes(), graph.in_order(data.names))
        return Network(with_softmax_nodes(found.nodes(), data, families, self._estimator, iss))

    def decode(self, result: Network, problem: Problem) -> Network:
        return result


def _account_for_rows(data: Dataset, families: list[FamilyColumns], found: Estimates) -> None:
    """Say which families lost rows, and refuse one that has none."""
    names = found.layout.grouped_names()
    used = dict.fromkeys(data.names, 0.0) | dict(zip(names, found.rows.tolist(), strict=True))
    used |= {f.name: len(usable_rows(data, f)) for f in families if f.is_softmax}
    free = dict.fromkeys(used, data.rows)
    free |= {name: int((~marks).sum()) for name, marks in data.interventions.items()}
    empty = [name for name, rows in used.items() if not rows]
    if hidden := [name for name in empty if name in data.hidden]:
        raise UnsupportedError(f"No row has a value of {listing(hidden)}. Use --method em.")
    for name in empty:
        if free[name]:
            raise UnsupportedError(f"No row has {name!r} and all its parents. Use --method em.")
        if data.states[data.index(name)] is None:
            raise UnsupportedError(f"{name!r} is manipulated in every row, so it cannot be fitted.")
    if empty:
        note(f"Manipulated in every row, and so left uniform: {listing(empty)}.")
    if short := [name for name in used if used[name] < free[name]]:
        fewest = min(short, key=used.__getitem__)
        note(
            f"Each node was fitted on the rows where it and its parents are present: as few as "
            f"{used[fewest]:,.0f} of {data.rows:,}, for {fewest}. That is sound only if values are "
            "missing completely at random. em uses every row."
        )


def _note_undetermined(found: Estimates) -> None:
    """Say where the likelihood alone does not settle the parameters."""
    if not (sparse := found.sparse.nonzero()[0].tolist()):
        return
    layout, names = found.layout, found.layout.grouped_names()
    tables, first = len(layout.tables.numbers), layout.regressions.columns.first_continuous
    uniform, pooled, exact = [], [], []
    for i in sparse:
        if i < tables:
            uniform.append(names[i])
        elif found.rows[i] <= first[i - tables + 1] - first[i - tables]:
            exact.append(names[i])
        else:
            pooled.append(names[i])
    if uniform:
        note(f"Parent configurations that no row has are uniform, for {listing(uniform)}.")
    if pooled:
        note(
            "Parent configurations with no more rows than coefficients take the regression of "
            f"all rows, for {listing(pooled)}."
        )
    if exact:
        note(f"With no more rows than coefficients, the sd is near 0, for {listing(exact)}.")


for _algorithm, _estimator in (("mle", MLE), ("bayes", BAYES), ("map", MAP)):
    registry.register(ClosedForm(_algorithm, _estimator))
