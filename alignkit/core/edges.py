"""Sorts a graph's edges and merges their repeats."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError


class Edges(NamedTuple):
    """As in `Graph`."""

    heads: Ints
    tails: Ints
    kinds: Ints
    weights: Floats | None


def distinct_edges(edges: Edges, directed: bool, number: Ints, kind_number: Ints) -> Edges:
    """Renumbered and sorted, without loops and repeats."""
    node_bits, kind_bits = len(number).bit_length(), (len(kind_number) - 1).bit_length()
    if 2 * node_bits + kind_bits > 63:
        raise InputError(f"{len(number):,} nodes with {len(kind_number):,} relations are too many.")
    # An edge is one number, so that it sorts fast. Blocks keep the steps in the cache.
    keys: Ints = np.empty(len(edges.heads), np.int64)
    for block in _blocks(len(keys)):
        heads, tails = number.take(edges.heads[block]), number.take(edges.tails[block])
        if not directed:
            heads, tails = np.minimum(heads, tails), np.maximum(heads, tails)
        key = heads.astype(np.int64) << node_bits | tails
        if kind_bits:
            key = key << kind_bits | kind_number.take(edges.kinds[block])
        key[heads == tails] = 0  # which is itself a loop
        keys[block] = key

    weights = edges.weights
    if weights is None:
        keys.sort()
    else:
        keys, order = sorted_with_order(keys, 2 * node_bits + kind_bits)
        weights = weights.take(order).astype(np.float32, copy=False)
    first = np.r_[keys[:1] > 0, keys[1:] != keys[:-1]]
    if weights is not None:
        weights = np.maximum.reduceat(weights, np.flatnonzero(first))
    keys = keys[first]

    heads, tails, kinds = (np.zeros(len(keys), np.int32) for _ in range(3))
    for block in _blocks(len(keys)):
        heads[block] = keys[block] >> node_bits + kind_bits
        tails[block] = keys[block] >> kind_bits & (1 << node_bits) - 1
        if kind_bits:
            kinds[block] = keys[block] & (1 << kind_bits) - 1
    return Edges(heads, tails, kinds, weights)


def sorted_with_order(keys: Ints, bits: int) -> tuple[Ints, Ints]:
    """Where there is room, each key carries its row: sorting is much faster than `argsort`."""
    row_bits = len(keys).bit_length()
    if bits + row_bits > 64:
        order = np.argsort(keys)
        return keys.take(order), order
    packed: Ints = keys.view(np.uint64) << np.uint64(row_bits)
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    rows = packed & np.uint64((1 << row_bits) - 1)
    return (packed >> np.uint64(row_bits)).view(np.int64), rows.view(np.int64)


def _blocks(size: int) -> list[slice]:
    return [slice(start, start + 65_536) for start in range(0, size, 65_536)]
