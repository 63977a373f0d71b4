"""Where each family's columns, statistics and parameters lie in flat arrays."""

import numpy as np

from bnbench_algorithms.kernels.counting.family_moments import Regressors, cell_size
from bnbench_algorithms.kernels.jit import helper, kernel

CONTINUOUS = -1  # in place of a number of states
_COUNTLESS = 2**31  # configurations: over every limit, and too few for a sum to overflow


@kernel
def lay_out(
    members: np.ndarray,
    sizes: np.ndarray,
    cards: np.ndarray,
    regressions: bool,
    slots: np.ndarray,
    chosen: np.ndarray,
    shapes: np.ndarray,
    out: Regressors,
) -> tuple[int, int, int]:
    """Lay out the families of the continuous nodes, or else those that are wholly discrete.

    Each family is the next `sizes[f]` columns of `members`, and its node is the last. `chosen` gets
    the families' numbers, and `shapes` the numbers of states of `out.discrete`. A table's cells are
    its counts and one spare. Returns how many families, the most configurations and the most
    continuous columns.
    """
    _fill_slots(cards, slots)
    count = end = most_cells = widest = 0
    for f in range(len(sizes)):
        family, end = members[end : end + sizes[f]], end + sizes[f]
        discrete, continuous, cells = out.first_discrete[count], out.first_continuous[count], 1
        for column in family:
            if cards[column] == CONTINUOUS:
                out.continuous[continuous] = slots[column]
                continuous += 1
            else:
                out.discrete[discrete], shapes[discrete] = slots[column], cards[column]
                discrete += 1
                cells = min(cells * cards[column], _COUNTLESS)
        width = continuous - out.first_continuous[count]
        if cards[family[-1]] == CONTINUOUS if regressions else width == 0:
            held = cells * cell_size(width) if regressions else cells + 1
            out.first_discrete[count + 1], out.first_continuous[count + 1] = discrete, continuous
            out.first_cell[count + 1] = out.first_cell[count] + min(held, _COUNTLESS)
            out.first_parameter[count + 1] = out.first_parameter[count] + cells * (width + 1)
            chosen[count] = f
            count, most_cells, widest = count + 1, max(most_cells, cells), max(widest, width)
    return count, most_cells, widest


@helper
def _fill_slots(cards: np.ndarray, slots: np.ndarray) -> None:
    """Each column's place among those of its kind."""
    continuous = 0
    for column in range(len(cards)):
        slots[column] = continuous if cards[column] == CONTINUOUS else column - continuous
        continuous += cards[column] == CONTINUOUS
