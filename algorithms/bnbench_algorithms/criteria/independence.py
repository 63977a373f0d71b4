"""Conditional independence tests, in the two batched forms that the learners need."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from bnbench_algorithms.criteria.rare_states import without_rare_states
from bnbench_algorithms.criteria.scales import linearised, ranked
from bnbench_algorithms.criteria.significance import level_for
from bnbench_algorithms.interface.criteria import Criterion, Kinds, criterion, declare
from bnbench_algorithms.interface.options import ALPHA
from bnbench_algorithms.kernels.counting.counter import make_counter
from bnbench_algorithms.kernels.criteria import bounded_search, distributions, independence
from bnbench_algorithms.kernels.criteria.gaussian import Scatter, make_scatter
from bnbench_algorithms.kernels.criteria.mixed import make_mixed
from bnbench_algorithms.kernels.criteria.one_hot_tests import make_one_hot
from bnbench_networks.dataset import DATA_KINDS, Dataset
from bnbench_networks.errors import listing, unknown

Nodes = Sequence[int] | np.ndarray

_FORMS: dict[str, int] = {}  # the kernels' number for each test
_NOTHING_TRIED = np.empty((0, 0), bool)
_NO_NODES = np.empty(0, np.int64)
_NO_SUBSETS = _NO_NODES, 0, 0, _NOTHING_TRIED
_NO_WITNESSES = np.empty((0, 0), np.int64)
# Branch and bound pays from this many subsets on, and a step of it costs as much as so many tests.
_MANY_SUBSETS, _TESTS_IN_A_STEP = 256, 8
# The adjusted tests keep their power given many columns, so a hub's search would never end.
_MOST_SUBSETS, _SURE_SIZES = 256, 3


@dataclass(slots=True)
class Separation:
    """For each candidate: the largest p-value met, and the subset that first took it past alpha."""

    p_values: np.ndarray
    witnesses: np.ndarray  # padded with -1; undefined where the p-value is at most alpha

    def witness(self, i: int) -> list[int]:
        return [node for node in self.witnesses[i].tolist() if node >= 0]


class IndependenceTest(ABC):
    """Nodes are column numbers. A pair is independent when its p-value exceeds `alpha`.

    A new test, or an oracle, needs only `p_values`.
    """

    most_subsets: int | None = None  # of one pool; the sizes that would pass it are not tried

    def __init__(self, size: int, alpha: float | None = None, max_depth: int | None = None):
        self.size = size
        self.alpha = float(alpha or ALPHA.default)
        self.by_name = list(range(size))  # an order for ties, which moving columns does not change
        self.max_depth = size if max_depth is None else min(max_depth, size)

    @abstractmethod
    def p_values(self, target: int, given: Nodes, candidates: Nodes) -> np.ndarray:
        """The target against each candidate, given the members of `given` other than that one."""

    def associations(self, target: int, given: Nodes, candidates: Nodes) -> np.ndarray:
        """`p_values` with each candidate as x and the target as y, as the IAMB family ranks them.

        The order matters only to `mi` on mixed data.
        """
        return self.p_values(target, given, candidates)

    def rows_per_cell(self, nodes: Nodes) -> float:
        """The mean count in the contingency table of these nodes, if the test builds one."""
        return np.inf

    @cached_property
    def marginal(self) -> np.ndarray:
        """The p-value of every pair given nothing; 1 on the diagonal."""
        matrix, nodes = np.ones((self.size, self.size)), np.arange(self.size)
        for x in range(1, self.size):
            matrix[x, :x] = matrix[:x, x] = self.p_values(x, _NO_NODES, nodes[:x])
        return matrix

    def separate(
        self,
        target: int,
        candidates: Nodes,
        pool: Nodes,
        sizes: range | None = None,
        fixed: Nodes = _NO_NODES,
        tried: np.ndarray = _NOTHING_TRIED,
        floors: np.ndarray | float | None = None,
    ) -> Separation:
        """Test each candidate given `fixed` plus each subset of `pool`, until it is independent.

        Subsets come by size, then in the pool's lexicographic order, and those that hold the
        candidate are skipped. So are, for a candidate numbered below the target, those within
        `tried[candidate]`. A candidate that is never tested gets the p-value -1.

        `floors`, at most alpha, allow a quicker search: a p-value that is at most its floor may
        be any such, and among several sizes, the witness may be any subset that separates.
        """
        stop = min(len(pool), self.max_depth - len(fixed)) + 1
        if self.most_subsets:
            stop = min(stop, max(sizes_within(len(pool), self.most_subsets), _SURE_SIZES))
        sizes = range(stop) if sizes is None else range(sizes.start, min(sizes.stop, stop))
        shape = len(candidates), max(sizes.stop - 1, 0)
        found = Separation(np.empty(len(candidates)), np.empty(shape, np.int64))
        if floors is None:
            self._search(target, candidates, fixed, pool, sizes, tried, found)
        else:
            self._search_above(floors, target, candidates, fixed, pool, sizes, tried, found)
        return found

    def largest_p_values(
        self, target: int, candidates: Nodes, pool: Nodes, sizes: range, fixed: Nodes
    ) -> np.ndarray:
        """As `separate`, but no candidate's search stops early."""
        alpha, self.alpha = self.alpha, 1.0
        try:
            return self.separate(target, candidates, pool, sizes, fixed).p_values
        finally:
            self.alpha = alpha

    def _search_above(self, floors: np.ndarray | float, *arguments: Any) -> None:
        self._search(*arguments)

    def _search(
        self,
        target: int,
        candidates: Nodes,
        fixed: Nodes,
        pool: Nodes,
        sizes: range,
        tried: np.ndarray,
        found: Separation,
    ) -> None:
        found.p_values[:], found.witnesses[:] = -1, -1
        for i, candidate in enumerate(candidates):
            others = [node for node in pool if node != candidate]
            for subset in (s for size in sizes for s in combinations(others, size)):
                p_value = self.p_values(target, [*fixed, *subset], [candidate])[0]
                found.p_values[i] = max(found.p_values[i], p_value)
                if p_value > self.alpha:
                    found.witnesses[i, : len(subset)] = subset
                    break


class DataTest(IndependenceTest):
    """A named test on a table. Each test uses the rows that are complete in its columns."""

    def __init__(
        self, data: Dataset, name: str, alpha: float | None = None, max_depth: int | None = None
    ) -> None:
        if name not in _FORMS:
            raise unknown("test", name, _FORMS)
        declared = criterion(name)
        if alpha is None and declared.sets_level:
            alpha = level_for(data)
        super().__init__(len(data.names), alpha, max_depth)
        self.by_name.sort(key=data.names.__getitem__)
        data = declared.rescale(data) if declared.rescale else data
        if max_depth is None and declared.sets_level and data.kind != "gaussian":
            self.most_subsets = _MOST_SUBSETS
        self._data, self._form = data, _FORMS[name]
        shrinks = self._form == distributions.MI_SH
        self._cards: list[float] = data.cardinalities.astype(float).tolist()
        self._state = _state_of(data, name)
        self._boundable = isinstance(self._state, Scatter) and not shrinks
        self._work = independence.make_workspace(self.size)

    def p_values(self, target: int, given: Nodes, candidates: Nodes) -> np.ndarray:
        p_values = np.empty(len(candidates))
        independence.search_subsets(
            self._state,
            self._work,
            self._form,
            self.alpha,
            target,
            np.ascontiguousarray(candidates, np.int64),
            np.ascontiguousarray(given, np.int64),
            *_NO_SUBSETS,
            p_values,
            _NO_WITNESSES,
        )
        return p_values

    def associations(self, target: int, given: Nodes, candidates: Nodes) -> np.ndarray:
        form = self._form
        asymmetric = self._data.kind == "mixed" and form == distributions.MI
        self._form = distributions.MI_SWAPPED if asymmetric else form
        p_values = self.p_values(target, given, candidates)
        self._form = form
        return p_values

    def pairwise_statistics(self) -> np.ndarray:
        """The statistic of every pair given nothing; 0 on the diagonal."""
        statistics = np.empty((self.size, self.size))
        independence.pair_statistics(self._state, self._work, self._form, statistics)
        return statistics

    def rows_per_cell(self, nodes: Nodes) -> float:
        if self._data.kind != "discrete":
            return np.inf
        return self._data.rows / math.prod(self._cards[node] for node in nodes)

    def _search_above(self, floors: np.ndarray | float, *arguments: Any) -> None:
        """By branch and bound, where that applies and pays, and otherwise plainly."""
        target, candidates, fixed, pool, sizes, tried, found = arguments
        given = len(fixed) + len(pool)
        boundable = self._boundable and given <= min(bounded_search.MAX_GIVEN, self._data.rows - 4)
        subsets = _count_subsets(len(pool), sizes) if boundable else 0
        if subsets < _MANY_SUBSETS:
            self._search(*arguments)
            return
        candidates = np.ascontiguousarray(candidates, np.int64)
        found.p_values[:], rest = floors, np.empty(len(candidates), bool)
        bounded_search.search_bounded(
            self._state,
            self._branches,
            self._form,
            self.alpha,
            target,
            candidates,
            np.ascontiguousarray(fixed, np.int64),
            np.ascontiguousarray(pool, np.int64),
            sizes.start,
            sizes.stop - 1,
            subsets / _TESTS_IN_A_STEP,
            found.p_values,
            found.witnesses,
            rest,
        )
        if rest.any():
            plain = self.separate(target, candidates[rest], pool, sizes, fixed, tried)
            found.p_values[rest], found.witnesses[rest] = plain.p_values, plain.witnesses

    @cached_property
    def _branches(self) -> bounded_search.Branches:
        return bounded_search.make_branches()

    def _search(
        self,
        target: int,
        candidates: Nodes,
        fixed: Nodes,
        pool: Nodes,
        sizes: range,
        tried: np.ndarray,
        found: Separation,
    ) -> None:
        independence.search_subsets(
            self._state,
            self._work,
            self._form,
            self.alpha,
            target,
            np.ascontiguousarray(candidates, np.int64),
            np.ascontiguousarray(fixed, np.int64),
            np.ascontiguousarray(pool, np.int64),
            sizes.start,
            sizes.stop - 1,
            np.ascontiguousarray(tried, bool),
            found.p_values,
            found.witnesses,
        )


def _state_of(data: Dataset, name: str) -> Any:
    """The table, as the test's kernel reads it."""
    if data.kind == "gaussian" and not data.missing_cells and name != "one-hot":
        return make_scatter(data.values, with_noise=name == "mi-sh")
    counter = make_counter(data.codes, data.code_states)
    if data.kind == "discrete":
        return counter
    if name == "one-hot":
        return make_one_hot(counter, data.values, data.cardinalities)
    counter = without_rare_states(counter, data)
    return make_mixed(counter, data.values, data.cardinalities, data.rows)


@cache
def sizes_within(pool: int, budget: int) -> int:
    """How many sizes of subset, from 0 up, fit in the budget."""
    size = 0
    while size <= pool and (budget := budget - math.comb(pool, size)) >= 0:
        size += 1
    return size


@cache
def _count_subsets(pool: int, sizes: range) -> int:
    return sum(math.comb(pool, size) for size in sizes)


def _has_continuous_holes(data: Dataset) -> str | None:
    if data.kind == "gaussian" and data.missing_cells:
        return "needs complete data where columns are continuous"
    return None


def _has_unordered_labels(data: Dataset) -> str | None:
    sizes = zip(data.names, data.cardinalities, strict=True)
    if unordered := [name for name, states in sizes if states > 2 and name not in data.ordered]:
        return f"needs the order of the labels of {listing(unordered)}: see --ordered"
    return None


def _test(name: str, kinds: Kinds, form: int, **declared: Any) -> Criterion:
    _FORMS[name] = form
    return Criterion(name, "test", kinds, partial(DataTest, name=name), **declared)


declare(
    _test("mi", DATA_KINDS, distributions.MI),
    _test("x2", ("discrete",), distributions.X2),
    _test("mi-sh", ("discrete", "gaussian"), distributions.MI_SH, objection=_has_continuous_holes),
    _test("jt", ("discrete",), distributions.JT, objection=_has_unordered_labels),
    _test("cor", ("gaussian",), distributions.COR),
    _test("fisher-z", ("gaussian",), distributions.FISHER_Z),
    _test("mi-adf", ("discrete",), distributions.MI_ADF, sets_level=True),
    _test("x2-adf", ("discrete",), distributions.X2_ADF, sets_level=True),
    _test("rank-cor", ("gaussian",), distributions.COR, sets_level=True, rescale=ranked),
    _test("scaled-cor", ("gaussian",), distributions.COR, sets_level=True, rescale=linearised),
    _test(
        "one-hot",
        DATA_KINDS,
        distributions.MI_ADF,
        sets_level=True,
        rescale=linearised,
        any_direction=True,
    ),
)
