"""Whole contingency tables of families."""

from typing import NamedTuple

import numpy as np

from bnbench_algorithms.kernels.counting.counter import empty_bitsets, fill_bitsets
from bnbench_algorithms.kernels.counting.sorting import fill_keys
from bnbench_algorithms.kernels.jit import helper, kernel
from bnbench_algorithms.kernels.simd import popcount

_MAX_BITSET_CELLS = 160  # beyond this, a pass over the rows is cheaper
_MAX_BITSET_STATES = _MAX_BITSET_COLUMNS = 16


class Index(NamedTuple):
    """The fields of a `Counter` that whole tables need. Making the others would double the time."""

    codes: np.ndarray
    cards: np.ndarray
    first_bitset: np.ndarray
    bitsets: np.ndarray
    masks: np.ndarray
    keys: np.ndarray


def make_index(codes: np.ndarray, cards: np.ndarray) -> Index:
    indexed = np.where(cards <= _MAX_BITSET_STATES, cards, 0)
    first = np.where(indexed, indexed.cumsum() - indexed, -1)
    bitsets = empty_bitsets(indexed.sum() + 1, codes.shape[1])
    fill_bitsets(codes, cards, first, bitsets, np.empty(len(bitsets), np.int64))
    masks = empty_bitsets(_MAX_BITSET_COLUMNS, codes.shape[1])
    return Index(codes, cards, first, bitsets, masks, np.empty(codes.shape[1], np.uint32))


@kernel
def count_families(
    index: Index, first: np.ndarray, members: np.ndarray, ends: np.ndarray, counts: np.ndarray
) -> None:
    """Count the columns `members[first[i] : first[i + 1]]` into `counts[ends[i] : ends[i + 1]]`.

    The last column runs fastest. Each table has one spare cell at its end.
    """
    for i in range(len(first) - 1):
        columns, table = members[first[i] : first[i + 1]], counts[ends[i] : ends[i + 1]]
        small = 1 < len(table) <= _MAX_BITSET_CELLS and len(columns) <= len(index.masks)
        for column in columns:
            small &= index.first_bitset[column] >= 0
        if small:
            _count_bits(index, columns, table)
        else:
            _count_rows(index, columns, table)


@helper
def _count_bits(index: Index, columns: np.ndarray, table: np.ndarray) -> None:
    """Mask d holds the rows that match the cell in its first d + 1 columns."""
    size = len(table) - 1
    for cell in range(size):
        stride, mask = size, index.bitsets[-1]
        for depth in range(len(columns)):
            card = index.cards[columns[depth]]
            stride //= card
            bits = index.bitsets[index.first_bitset[columns[depth]] + cell // stride % card]
            if depth == len(columns) - 1:
                total = 0
                for word in range(len(bits)):
                    total += popcount(mask[word] & bits[word])
                table[cell] = total
            else:
                narrower = index.masks[depth]
                if cell % stride == 0:
                    for word in range(len(bits)):
                        narrower[word] = mask[word] & bits[word]
                mask = narrower


@helper
def _count_rows(index: Index, columns: np.ndarray, table: np.ndarray) -> None:
    keys = index.keys
    fill_keys(index.codes, index.cards, columns, len(table) - 1, 0, keys)
    for row in range(len(keys)):
        table[keys[row]] += 1
