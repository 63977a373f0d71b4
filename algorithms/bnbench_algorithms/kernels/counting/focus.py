"""A few columns, reduced to their distinct rows, for the many tests of a search among them."""

import numpy as np

from bnbench_algorithms.kernels.counting.contingency import cost_by_bitsets, key_rows
from bnbench_algorithms.kernels.counting.counter import Counter
from bnbench_algorithms.kernels.jit import helper

_FEWEST_ROWS = 2000


@helper
def focus_on(counter: Counter, columns: np.ndarray, tests: float, depth: int) -> None:
    """Focus, if so many `tests` among these columns, each given `depth` of them, would repay it."""
    keys, weights = counter.keys, counter.weights
    if len(keys) < _FEWEST_ROWS or len(columns) > len(counter.focus):
        return
    covered, complete, states = True, True, 0.0
    for column in columns:
        states += counter.cards[column] / len(columns)
        covered &= counter.in_focus[column] >= 0
        complete &= counter.lanes[column] < counter.cards[column]
    # In cycles a row. Without a focus, a test takes the cheaper of bitsets and a histogram.
    cells = states ** (depth + 1.0)
    if tests * min(cost_by_bitsets(1.5 * cells, cells, states - 1), 2.0) < 8 + len(columns) / 2:
        return
    # A wider focus has more rows, so it is narrowed again when that is well worth it.
    if not complete or (covered and (tests * counter.focused[0] < 6 * len(keys))):
        return
    for column in range(len(counter.in_focus)):
        counter.in_focus[column] = -1
    span = key_rows(counter, columns, False, False)
    sizes, example, distinct = counter.cell_size, counter.scratch, 0
    for key in range(span):
        sizes[key] = 0
    for row in range(len(keys)):
        sizes[keys[row]] += 1
        example[keys[row]] = row
    for key in range(span):
        size = sizes[key]
        sizes[distinct], example[distinct] = size, example[key]
        distinct += size > 0
    if distinct > len(weights):
        return
    for key in range(distinct):
        weights[key] = sizes[key]
    for slot, column in enumerate(columns):
        values, reduced = counter.codes[column], counter.focus[slot]
        for key in range(distinct):
            reduced[key] = values[example[key]]
        counter.in_focus[column] = slot
    counter.focused[0] = distinct
