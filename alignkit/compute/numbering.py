"""Numbers hashes in the order in which they first occur."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from alignkit.arrays import Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch

AHEAD = 32
LOW = np.uint64(2**32 - 1)


def number_hashes(blocks: Iterable[Ints], rows: int, most: int) -> tuple[Ints, Ints]:
    """The row at which each distinct 64-bit hash first stands, and each row's index among those.

    Check the result: hashes that differ only in their middle bits may get one number, and so do
    all beyond the `most` that are expected.
    """
    table = np.zeros(1 << (most + most // 2).bit_length(), np.uint64)
    firsts, numbers = np.empty(most, np.int64), np.zeros(rows, np.int32)
    first = count = 0
    for hashes in blocks:
        count = _number(hashes, first, count, table, firsts, numbers)
        first += len(hashes)
    return firsts[:count], numbers


@compiled(error_model="numpy", _nrt=False)
def _number(hashes: Any, first: int, count: int, table: Any, firsts: Any, numbers: Any) -> int:
    """An entry of the table is a hash's upper half, and one more than its number."""
    mask, one = np.uint64(len(table) - 1), np.uint64(1)
    for row in range(len(hashes)):
        prefetch(table, hashes[min(row + AHEAD, len(hashes) - 1)] & mask)
        place, upper = hashes[row] & mask, hashes[row] & ~LOW
        while table[place] and table[place] & ~LOW != upper:
            place = (place + one) & mask
        if not table[place]:
            if count == len(firsts):
                break
            firsts[count] = first + row
            count += 1
            table[place] = upper | np.uint64(count)
        numbers[first + row] = (table[place] & LOW) - one
    return count
