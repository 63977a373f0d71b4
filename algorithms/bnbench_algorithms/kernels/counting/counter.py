"""The indexes and workspace that contingency tables are counted with."""

from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.jit import helper, kernel
from bnbench_algorithms.kernels.simd import equal_bits, popcount
from bnbench_networks.errors import UserError

MAX_MASKS = 256
RISING_SLOTS, RISING_STEPS = 512, 96
MAX_LANE_COUNTS = 1 << 20
_MAX_BITSET_STATES = 32
_FEWEST_ALIGNED_ROWS = 2000
_MAX_FOCUS_COLUMNS = 16
_MAX_ONE_HOT_WORDS = 1 << 27
_XLOGX = np.arange(2.0**16 + 1) * np.log(np.arange(2.0**16 + 1).clip(1))


class Counter(NamedTuple):
    """Categorical columns, indexed for counting. Workspace costs memory only once it is touched.

    A *stratum* is a configuration of the conditioning columns, and a *cell* is a stratum together
    with a state of the target. A column has a *lane* for each state that must be counted: the
    last state of a complete column comes by subtraction.

    Measure before adding a field: one more array has slowed hill climbing on ALARM by a third.
    """

    codes: np.ndarray  # [column, row]
    cards: np.ndarray  # [column]: number of states
    lanes: np.ndarray  # [column]: number of lanes
    first_bitset: np.ndarray  # [column]: index in `bitsets`, or -1 if it has too many states
    bitsets: np.ndarray  # [state, word]: the rows in that state; the last one holds every row
    totals: np.ndarray  # [state]: the size of each bitset
    first_lane: np.ndarray  # [column]: where its lanes start in a one-hot row; then the row's width
    one_hot: np.ndarray  # [row × word]: a bit for each lane; then whether it is filled yet
    xlogx: np.ndarray  # [count]: for the small counts; see `n_log_n`
    # The distinct rows of a few columns; see `focus`.
    in_focus: np.ndarray  # [column]: its slot in `focus`, or -1
    focus: np.ndarray  # [slot, distinct row]
    weights: np.ndarray  # [distinct row]: how often it occurs
    focused: np.ndarray  # one entry: the number of distinct rows
    # Workspace.
    columns: np.ndarray  # the conditioning columns in use
    masks: np.ndarray  # [cell, word]: the rows of each cell, in two alternating halves
    keys: np.ndarray  # [row]: its cell
    scratch: np.ndarray
    cell_key: np.ndarray  # [cell]: stratum × target states + target state
    cell_size: np.ndarray  # [cell]
    first_cell: np.ndarray  # [stratum]
    lane_bytes: np.ndarray  # [cell × lane]: counts since the last flush
    lane_counts: np.ndarray  # [cell × lane]
    table: np.ndarray  # [(candidate states + 1) × (cells + 1)]: spare entries take the missing
    running: np.ndarray  # [cell]: cumulative counts
    sums: np.ndarray  # [2, stratum]
    terms: np.ndarray  # partial results
    rising: np.ndarray  # [slot]: a prior count, its lgamma, then its log rising factorials


def make_counter(codes: np.ndarray, cards: np.ndarray, candidates: int | None = None) -> Counter:
    """Index `codes`. Only its first `candidates` columns, by default all, can be tabulated."""
    count, rows = codes.shape
    cards = np.maximum(cards, 1)
    widest = int(cards.max(initial=1)) + 1
    cells = max(rows, MAX_MASKS) + 1
    if cells * widest >= 2**31:
        raise UserError(f"{rows:,} rows are too many for a column of {widest - 1:,} states.")
    lanes = cards - (codes.min(axis=1) >= 0)
    indexed = np.where(cards <= _MAX_BITSET_STATES, cards, 0)
    first_lane = np.concatenate(([0], lanes[:candidates].cumsum()))
    width = first_lane[-1] = -(-first_lane[-1] // 32) * 32
    one_hot = rows * width // 32
    lane_counts = min(cells * width, MAX_LANE_COUNTS)
    counter = Counter(
        codes=codes,
        cards=cards,
        lanes=lanes,
        first_bitset=np.where(indexed, indexed.cumsum() - indexed, -1),
        bitsets=empty_bitsets(indexed.sum() + 1, rows),
        totals=np.empty(indexed.sum() + 1, np.int64),
        first_lane=first_lane,
        one_hot=np.empty(one_hot + 1 if one_hot < _MAX_ONE_HOT_WORDS else 1, np.uint32),
        xlogx=_XLOGX,
        in_focus=np.full(count, -1),
        focus=np.empty((_MAX_FOCUS_COLUMNS, rows // 3), np.int16),
        weights=np.empty(rows // 3, np.int32),
        focused=np.zeros(1, np.int64),
        columns=np.empty(count + 1, np.int64),
        masks=empty_bitsets(2 * MAX_MASKS, rows),
        keys=np.empty(rows, np.uint32),
        scratch=np.empty(cells * widest, np.uint32),
        cell_key=np.empty(cells, np.uint32),
        cell_size=np.empty(cells, np.int32),
        first_cell=np.empty(cells, np.int64),
        lane_bytes=_aligned_bytes(lane_counts),
        lane_counts=np.empty(lane_counts, np.int32),
        table=np.empty(cells * widest, np.int32),
        running=np.empty(cells, np.int32),
        sums=np.empty((2, cells), np.int32),
        terms=np.empty(max(2 * widest, 5 * cells)),
        rising=np.empty((RISING_SLOTS, RISING_STEPS + 2)),
    )
    counter.one_hot[-1] = False
    counter.rising[:, 0] = 0.0
    fill_bitsets(codes, cards, counter.first_bitset, counter.bitsets, counter.totals)
    return counter


def empty_bitsets(count: int, rows: int) -> np.ndarray:
    """Each takes whole cache lines, unless they are too short to repay that."""
    if rows < _FEWEST_ALIGNED_ROWS:
        return np.empty((count, -(-rows // 64)), np.uint64)
    words = -(-rows // 512) * 8
    return _aligned_bytes(8 * count * words).view(np.uint64).reshape(count, words)


def _aligned_bytes(size: int) -> np.ndarray:
    """Vectors that straddle cache lines make repeated updates half again as slow."""
    spare = np.empty(size + 64, np.uint8)
    return spare[-spare.ctypes.data % 64 :][:size]


@kernel
def fill_bitsets(
    codes: np.ndarray, cards: np.ndarray, first: np.ndarray, bitsets: np.ndarray, totals: np.ndarray
) -> None:
    rows = codes.shape[1]
    whole = rows // 64
    for column in range(len(codes)):
        values = codes[column]
        states = cards[column] if first[column] >= 0 else 0
        for start in range(0, whole, 128):  # so that each state reads the codes from the cache
            for state in range(states):
                bits = bitsets[first[column] + state, start : min(start + 128, whole)]
                for word in range(len(bits)):
                    bits[word] = equal_bits(values, 64 * (start + word), np.int16(state))
        for state in range(states):
            bits = bitsets[first[column] + state]
            for word in range(whole, len(bits)):
                bits[word] = 0
            for row in range(64 * whole, rows):
                bits[whole] |= np.uint64(values[row] == state) << np.uint64(row % 64)
            total = 0
            for word in range(len(bits)):
                total += popcount(bits[word])
            totals[first[column] + state] = total
    for word in range(bitsets.shape[1]):
        bitsets[-1, word] = ~np.uint64(0) if word < whole else np.uint64(0)
    for row in range(64 * whole, rows):
        bitsets[-1, whole] |= np.uint64(1) << np.uint64(row % 64)
    totals[-1] = rows


@helper
def n_log_n(logs: np.ndarray, count: int) -> float:
    """`logs` is a counter's `xlogx`."""
    return logs[np.uint32(count)] if count < len(logs) else count * np.log(count)
