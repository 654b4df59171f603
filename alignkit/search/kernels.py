"""Compiled loops over vectors and tiles of scores. Arrays are C-contiguous float32 or int64.

They allocate nothing and call no NumPy function, which keeps their first compilation short.
"""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled

DOT, L1, L2 = range(3)
DEPTH = 8  # dimensions that `overlap` takes at once
STRETCH = 64  # scores that `keep_best` dismisses at once

# Sums may be reordered, so that they use vector instructions; infinities keep their meaning.
kernel = compiled(fastmath={"reassoc", "contract", "nsz"})


@kernel
def _pair_value(left: Floats, row: int, right: Floats, column: int, metric: int) -> np.float32:
    total = np.float32(0)
    if metric == DOT:
        for i in range(left.shape[1]):
            total += left[row, i] * right[column, i]
    elif metric == L1:
        for i in range(left.shape[1]):
            total -= abs(left[row, i] - right[column, i])
    else:
        for i in range(left.shape[1]):
            difference = left[row, i] - right[column, i]
            total -= difference * difference
    return total


@kernel
def pair_values(
    left: Floats, right: Floats, metric: int, rows: Ints, columns: Ints, out: Floats
) -> None:
    """out[p] = metric(left[rows[p]], right[columns[p]])."""
    for pair in range(len(rows)):
        out[pair] = _pair_value(left, rows[pair], right, columns[pair], metric)


@compiled(fastmath=True)
def overlap(left: Floats, right: Floats, out: Floats) -> None:
    """out[i, j] = sum over k of min(left[i, k], right[k, j]); DEPTH divides the number of k."""
    for row in range(len(left)):
        for column in range(right.shape[1]):
            out[row, column] = 0
    for block in range(len(right) // DEPTH):
        b = right[block * DEPTH : (block + 1) * DEPTH]
        for row in range(len(left)):
            a = left[row, block * DEPTH : (block + 1) * DEPTH]
            a0, a1, a2, a3, a4, a5, a6, a7 = a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
            for j in range(right.shape[1]):
                low = min(a0, b[0, j]) + min(a1, b[1, j]) + min(a2, b[2, j]) + min(a3, b[3, j])
                high = min(a4, b[4, j]) + min(a5, b[5, j]) + min(a6, b[6, j]) + min(a7, b[7, j])
                out[row, j] += low + high


@kernel
def push(values: Floats, items: Ints, value: float, item: int, place: int) -> None:
    """Replace an entry of a heap by a greater one. The least entry is at place 0."""
    while 2 * place + 1 < len(values):
        child = 2 * place + 1
        if child + 1 < len(values):
            child += int(values[child + 1] < values[child])
        if values[child] >= value:
            break
        values[place], items[place] = values[child], items[child]
        place = child
    values[place], items[place] = value, item


@kernel
def keep_best(tile: Floats, bias: Floats, first: int, values: Floats, columns: Ints) -> None:
    """Offer tile + bias, whose columns are numbered from `first`, to a heap for each row."""
    for row in range(len(tile)):
        best, found = values[row], columns[row]
        for stretch in range(tile.shape[1] // STRETCH):
            start, least, better = stretch * STRETCH, best[0], False
            for j in range(STRETCH):
                better |= tile[row, np.uint64(start + j)] + bias[np.uint64(start + j)] > least
            if better:
                for j in range(start, start + STRETCH):
                    value = tile[row, np.uint64(j)] + bias[np.uint64(j)]
                    if value > best[0]:
                        push(best, found, value, first + j, 0)


@kernel
def count_ahead(
    tile: Floats, bias: Floats, low: Floats, high: Floats, rivals: Floats, out: Floats, close: Ints
) -> int:
    """Add to out[m, row] how many columns in the mask rivals[m] score above high[row].

    Scores from low[row] to high[row] are too close to call. Their flat positions go into `close`,
    and their number is returned.
    """
    found, width = 0, tile.shape[1]
    for row in range(len(tile)):
        least, most = low[row], high[row]
        for mask in range(len(rivals)):
            ahead = np.float32(0)
            for j in range(width):
                ahead += rivals[mask, j] * np.float32(tile[row, j] + bias[j] > most)
            out[mask, row] += ahead
        for stretch in range(width // STRETCH):
            start, unsure = stretch * STRETCH, False
            for j in range(STRETCH):
                value = tile[row, np.uint64(start + j)] + bias[np.uint64(start + j)]
                unsure |= (value >= least) & (value <= most)
            if unsure:
                for j in range(start, start + STRETCH):
                    if least <= tile[row, j] + bias[j] <= most:
                        close[found] = row * width + j
                        found += 1
    return found
