"""Contingency tables of one target against many candidates, over observed configurations only.

`partition` splits the rows into cells once; `tabulate` then counts one candidate in each cell.
They take the cheapest of four routes, which give the same counts:

- BITSETS: a count is the popcount of a cell's mask AND a state's bitset. Best for few cells.
  A long table is counted in blocks, for all candidates at once, and then read as ONE_HOT is.
- ONE_HOT: each row's one-hot vector is added to its cell's, which counts every candidate in one
  pass, whatever the number of cells. Best for many candidates.
- ROWS: a plain histogram for each candidate. It has no size limit.
- FOCUS: the same, over the distinct rows of the columns in focus.

A row is left out of a table if any column of that table is missing in it.
"""

from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.counting.bitset_blocks import can_count_in_blocks, count_in_blocks
from bnbench_algorithms.kernels.counting.counter import MAX_MASKS, Counter, n_log_n
from bnbench_algorithms.kernels.counting.one_hot import add_one_hot_rows, gather_cells
from bnbench_algorithms.kernels.indices import copy_without
from bnbench_algorithms.kernels.jit import helper, inlined_helper, summing_helper
from bnbench_algorithms.kernels.simd import has_vector_popcount, popcount

BITSETS, ONE_HOT, ROWS, FOCUS = range(4)
NO_COLUMN = -1
_BLOCK_ROWS = 1 << 11  # whose keys stay in the nearest cache


class Partition(NamedTuple):
    route: int
    strata: int
    cells: int
    first_mask: int
    every_row: bool


@helper
def partition(
    counter: Counter,
    given: np.ndarray,
    left_out: int,
    target: int,
    candidates: np.ndarray,
    keep_settled: bool,
) -> Partition:
    """Split the rows by `given`, less `left_out`, and by `target`, to tabulate `candidates`.

    Unless `keep_settled`, the strata in which the target has one state may be left out.
    """
    count = copy_without(given, left_out, counter.columns)
    counter.columns[count] = target
    columns = counter.columns[: count + 1]

    span, masks_made, indexed, focused, every_row = 1.0, 0.0, True, True, True
    for column in columns:
        span *= counter.cards[column]
        masks_made += span
        indexed &= counter.first_bitset[column] >= 0
        focused &= counter.in_focus[column] >= 0
        every_row &= counter.lanes[column] < counter.cards[column]
    lanes = 0
    for column in candidates:
        lanes += counter.lanes[column]
        indexed &= counter.first_bitset[column] >= 0
        focused &= counter.in_focus[column] >= 0

    # Rough costs, in cycles a row.
    rows, width = len(counter.keys), counter.first_lane[-1]
    by_bitsets = cost_by_bitsets(masks_made, span, lanes) if indexed else np.inf
    by_rows = 0.3 * len(columns) + 2.0 * max(1, len(candidates))
    by_one_hot = 0.3 * len(columns) + 4.0 + width / 16 + min(span / rows, 1.0) * width / 4
    if focused:
        by_rows *= counter.focused[0] / rows
    if len(counter.one_hot) == 1 or focused:
        by_one_hot = np.inf

    if by_bitsets <= min(by_rows, by_one_hot) and can_count_in_blocks(counter, span, lanes):
        route, first_mask = ONE_HOT, 0
        cells = count_in_blocks(counter, columns, candidates, lanes, every_row)
    elif by_bitsets <= min(by_rows, by_one_hot):
        route = BITSETS
        cells, first_mask = _split_masks(counter, columns)
    else:
        sparse = span * max(lanes, 1) * 2 > (counter.focused[0] if focused else rows)
        if by_one_hot < by_rows:  # it drops the empty cells itself, which pays if they are few
            sparse = (span + 1) * width > min(48 * rows, len(counter.lane_counts))
        cells, first_mask = key_rows(counter, columns, sparse, focused), 0
        fits = (cells + 1) * width <= len(counter.lane_counts)
        route = ONE_HOT if by_one_hot < by_rows and fits else FOCUS if focused else ROWS
        if route == ONE_HOT:
            add_one_hot_rows(counter, cells)
            cells = gather_cells(counter, cells, counter.cards[target], keep_settled)
    strata = index_strata(counter, cells, counter.cards[target])
    return Partition(route, strata, cells, first_mask, every_row)


@helper
def cost_by_bitsets(masks: float, cells: float, lanes: float) -> float:
    """In cycles a row: to make the masks, and to count the lanes in each cell."""
    if cells > MAX_MASKS:
        return np.inf
    counts = (cells - 1) * lanes
    return (2 * masks + counts) / 330 if has_vector_popcount() else (masks + counts) / 100


@inlined_helper
def tabulate(counter: Counter, split: Partition, candidate: int) -> int:
    """Count a candidate's states in each cell, into `table`, and return how many states it has.

    `NO_COLUMN` stands for a candidate with one state, and so gives the sizes of the cells.
    """
    table, cells, stride = counter.table, split.cells, split.cells + 1
    states = counter.cards[candidate] if candidate != NO_COLUMN else 1
    if split.route >= ROWS:
        keys = counter.keys
        for i in range((states + 1) * stride):
            table[i] = 0
        if split.route == FOCUS:
            values = counter.focus[counter.in_focus[candidate]]
            step = 0 if candidate == NO_COLUMN else stride
            for row in range(counter.focused[0]):
                table[np.uint64(values[row] * step + keys[row])] += counter.weights[row]
        elif candidate == NO_COLUMN:
            for row in range(len(keys)):
                table[keys[row]] += 1
        else:
            values = counter.codes[candidate]
            for row in range(len(keys)):
                state = min(np.int64(np.uint16(values[row])), states)
                table[np.uint64(state * stride + keys[row])] += 1
        return states

    lanes = counter.lanes[candidate] if candidate != NO_COLUMN else 0
    last = table[lanes * stride :]
    for cell in range(cells):
        last[cell] = counter.cell_size[cell]
    for lane in range(lanes):
        counts = table[lane * stride :]
        if split.route == ONE_HOT:
            source = counter.lane_counts[counter.first_lane[candidate] + lane :]
            for cell in range(cells):
                counts[cell] = source[np.uint64(cell * counter.first_lane[-1])]
        else:
            state, counted = counter.first_bitset[candidate] + lane, cells - split.every_row
            bits, rest = counter.bitsets[state], counter.totals[state]
            for cell in range(counted):
                mask, common = counter.masks[split.first_mask + cell], 0
                for word in range(len(bits)):
                    common += popcount(mask[word] & bits[word])
                counts[cell] = common
                rest -= common
            counts[counted] = rest
        for cell in range(cells):
            last[cell] -= counts[cell]
    return states


@inlined_helper
def sum_strata(counter: Counter, strata: int, counts: np.ndarray, out: np.ndarray) -> None:
    """Add up `counts` within each stratum, in flat loops: short nested ones mispredict."""
    running, first, total = counter.running, counter.first_cell, 0
    running[0] = 0
    for cell in range(len(counts)):
        total += counts[cell]
        running[cell + 1] = total
    for stratum in range(strata):
        out[stratum] = running[np.uint64(first[stratum + 1])] - running[np.uint64(first[stratum])]


@inlined_helper
def entropy_within(counter: Counter, strata: int, counts: np.ndarray) -> float:
    """Σ n log(n / N) over the cells, where N is the total of the cell's stratum."""
    if len(counter.keys) < len(counter.xlogx):
        return _entropy_by_table(counter.running, counter.first_cell, counter.xlogx, strata, counts)
    return _entropy_of_any(counter.running, counter.first_cell, counter.xlogx, strata, counts)


@summing_helper
def _entropy_by_table(
    running: np.ndarray, first: np.ndarray, logs: np.ndarray, strata: int, counts: np.ndarray
) -> float:
    running[0], total, result = 0, 0, 0.0
    for cell in range(len(counts)):
        total += counts[cell]
        running[cell + 1] = total
        result += logs[np.uint32(counts[cell])]
    for stratum in range(strata):
        size = running[np.uint64(first[stratum + 1])] - running[np.uint64(first[stratum])]
        result -= logs[np.uint32(size)]
    return result


@helper
def _entropy_of_any(
    running: np.ndarray, first: np.ndarray, logs: np.ndarray, strata: int, counts: np.ndarray
) -> float:
    total, result = 0, 0.0
    for stratum in range(strata):
        before = total
        for cell in range(first[stratum], first[stratum + 1]):
            total += counts[cell]
            result += n_log_n(logs, counts[cell])
        result -= n_log_n(logs, total - before)
    running[len(counts)] = total
    return result


@inlined_helper
def _split_masks(counter: Counter, columns: np.ndarray) -> tuple[int, int]:
    """Refine the mask of all rows by each column in turn, dropping the empty masks."""
    cells, first = 1, 0
    for depth in range(len(columns)):
        column, made, into = columns[depth], 0, MAX_MASKS - first
        states = counter.cards[column]
        for cell in range(cells):
            mask = counter.masks[first + cell] if depth else counter.bitsets[-1]
            for state in range(states):
                bits = counter.bitsets[counter.first_bitset[column] + state]
                refined, size = counter.masks[into + made], 0
                for word in range(len(bits)):
                    common = mask[word] & bits[word]
                    refined[word] = common
                    size += popcount(common)
                counter.cell_key[made], counter.cell_size[made] = cell * states + state, size
                made += size > 0
        cells, first = made, into
    return cells, first


@helper
def key_rows(counter: Counter, columns: np.ndarray, sparse: bool, focused: bool) -> int:
    """Write each row's cell to `keys`, and return the number of cells.

    Incomplete rows get the key after the last cell. Empty cells are dropped whenever there could
    be more cells than rows, and at the end if `sparse`.
    """
    keys, span = counter.keys[: counter.focused[0] if focused else len(counter.keys)], 1
    counter.cell_key[0], done = 0, 0
    if len(columns) == 0:
        for row in range(len(keys)):
            keys[row] = 0
    for depth in range(len(columns)):
        span *= counter.cards[columns[depth]]
        last = depth == len(columns) - 1
        if span > len(counter.keys) or last:
            _extend_keys(counter, keys, columns[done : depth + 1], done == 0, focused)
            done = depth + 1
        if span > len(counter.keys) or (last and sparse):
            rank, observed = counter.scratch, 0
            for key in range(span):
                rank[key] = 0
            for row in range(len(keys)):
                rank[keys[row]] = 1
            for key in range(span):
                counter.cell_key[observed] = key
                rank[key], observed = observed, observed + rank[key]
            for row in range(len(keys)):
                keys[row] = rank[keys[row]]
            span = observed
        elif last:
            for key in range(span):
                counter.cell_key[key] = key
    for column in columns:
        if counter.lanes[column] == counter.cards[column]:
            values = counter.codes[column]
            for row in range(len(keys)):
                keys[row] = np.uint32(span) if values[row] < 0 else keys[row]
    return span


@inlined_helper
def _extend_keys(
    counter: Counter, keys: np.ndarray, columns: np.ndarray, afresh: bool, focused: bool
) -> None:
    """Append a digit for each column, to a block of keys at a time, so that they stay cached."""
    for start in range(0, len(keys), _BLOCK_ROWS):
        block = keys[start : start + _BLOCK_ROWS]
        if afresh:
            for row in range(len(block)):
                block[row] = 0
        for column in columns:
            whole = counter.focus[counter.in_focus[column]] if focused else counter.codes[column]
            values, states = whole[start:], np.uint32(counter.cards[column])
            for row in range(len(block)):
                block[row] = block[row] * states + np.uint32(max(values[row], np.int16(0)))


@inlined_helper
def index_strata(counter: Counter, cells: int, target_states: int) -> int:
    """Find where each stratum's cells start, and return the number of strata."""
    strata, end = 0, 0
    for cell in range(cells):
        if counter.cell_key[cell] >= end:
            end = (counter.cell_key[cell] // np.uint32(target_states) + 1) * target_states
            counter.first_cell[strata] = cell
            strata += 1
    counter.first_cell[strata] = cells
    return strata
