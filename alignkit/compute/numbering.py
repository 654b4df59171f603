"""Numbers keys in the order in which they first occur."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from alignkit.arrays import Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch

AHEAD, BLOCK = 32, 2**15
#: A key has zeros here. In the table, these bits hold one more than its number.
PLACE, SHIFT = np.uint64(2**32 - 2**4), np.uint64(4)
MOST = 2**28 - 1


def number_keys(pieces: Iterable[Ints], rows: int) -> tuple[Ints, Ints]:
    """The row at which each distinct key first stands, and each row's index among those.

    The keys come in `pieces` (R, 2) of unsigned 64 bits, and up to `MOST` of them may be distinct.
    """
    table, firsts = np.zeros((4 * BLOCK, 2), np.uint64), np.empty(min(rows, MOST), np.int64)
    numbers, first, count = np.empty(rows, np.int32), 0, 0
    for piece in pieces:
        for keys in np.split(piece, range(BLOCK, len(piece), BLOCK)):
            if count + len(keys) > MOST:
                raise OverflowError(f"There are more than {MOST:,} distinct values.")
            if 3 * (count + len(keys)) > 2 * len(table):
                table, old = np.zeros((2 * len(table), 2), np.uint64), table
                _move(old, table)
            count = _number(keys, first, count, table, firsts, numbers)
            first += len(keys)
    return firsts[:count], numbers


@compiled(error_model="numpy", _nrt=False, inline="always")
def _home(low: Any, high: Any, table: Any) -> Any:
    """By the upper bits of a hash, so that entries keep their order when the table grows."""
    mixed = low * np.uint64(0x9E3779B97F4A7C15) + high
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)


@compiled(error_model="numpy", _nrt=False, inline="always")
def _place(low: Any, high: Any, table: Any) -> Any:
    """That of the key, or else a free one."""
    place = _home(low, high, table)
    while table[place, 0] and (table[place, 0] & ~PLACE != low or table[place, 1] != high):
        place = (place + np.uint64(1)) & np.uint64(len(table) - 1)
    return place


@compiled(error_model="numpy", _nrt=False)
def _move(old: Any, table: Any) -> None:
    for row in range(len(old)):
        if old[row, 0]:
            place = _place(old[row, 0] & ~PLACE, old[row, 1], table)
            table[place, 0], table[place, 1] = old[row, 0], old[row, 1]


@compiled(error_model="numpy", _nrt=False)
def _number(keys: Any, first: int, count: int, table: Any, firsts: Any, numbers: Any) -> int:
    for row in range(len(keys)):
        later = min(row + AHEAD, len(keys) - 1)
        prefetch(table[_home(keys[later, 0], keys[later, 1], table)], 0)
        low, high = keys[row, 0], keys[row, 1]
        place = _place(low, high, table)
        if not table[place, 0]:
            firsts[count] = first + row
            count += 1
            table[place, 0], table[place, 1] = low | np.uint64(count) << SHIFT, high
        numbers[first + row] = ((table[place, 0] & PLACE) >> SHIFT) - np.uint64(1)
    return count
