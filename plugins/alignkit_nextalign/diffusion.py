"""Spreading the anchors over one graph, keeping only each node's strongest.

A table is two (rows, k) arrays: the seeds that each row lists, and a value for each. Slots that
are not used hold seed 0 with value 0.
"""

import numpy as np
import scipy.sparse as sp

from alignkit import Graph, compiled
from alignkit.arrays import Floats, Ints

Table = tuple[Ints, Floats]


def normalised(graph: Graph) -> sp.csr_array:
    """(n, n) the adjacency with each edge divided by sqrt(|N(u)| |N(b)|)."""
    scale = sp.diags_array(np.maximum(graph.degrees, 1).astype(np.float32) ** -0.5)
    return sp.csr_array(scale @ graph.adjacency @ scale)


def strongest(matrix: sp.csr_array, limit: int) -> Table:
    """The largest entries of each row, `limit` at most."""
    counts = np.diff(matrix.indptr)
    rows = np.repeat(np.arange(len(counts)), counts)
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    slots = np.arange(len(rows)) - matrix.indptr[rows]
    shape = len(counts), min(limit, counts.max(initial=1))
    seeds, values = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    kept = slots < limit
    seeds[rows[kept], slots[kept]] = matrix.indices[order[kept]]
    values[rows[kept], slots[kept]] = matrix.data[order[kept]]
    return seeds, values


def restart_walks(graph: Graph, anchors: Ints, restart: float, steps: int, limit: int) -> Table:
    """RWR scores to M anchor nodes: R <- (1 - restart) D^-1 A R + restart E, `steps` times.

    R[u, i] is the chance that a walk from u stops at anchor i. Each step keeps the best `limit`
    entries of a row, so the cost does not grow with M.
    """
    count = len(anchors)
    ends = sp.csr_array((np.full(count, restart), (anchors, np.arange(count))), (graph.size, count))
    shape = graph.size, min(limit, count)
    table = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    spare = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    edges = graph.adjacency.indptr.astype(np.int64), graph.adjacency.indices.astype(np.int64)
    own = ends.indptr.astype(np.int64), ends.indices.astype(np.int64)
    for _ in range(steps + 1):
        _step(*edges, *own, restart, *table, *spare)
        table, spare = spare, table
    return table


@compiled()
def _step(
    starts: Ints,
    neighbours: Ints,
    own_starts: Ints,
    own_seeds: Ints,
    restart: float,
    seeds: Ints,
    values: Floats,
    new_seeds: Ints,
    new_values: Floats,
) -> None:
    nodes, width = seeds.shape
    sums = np.zeros(len(own_seeds), np.float32)
    met = np.empty(len(own_seeds) + 1, np.int32)
    spare = np.empty(len(own_seeds), np.float32)
    for node in range(nodes):
        count = 0
        for seed in own_seeds[own_starts[node] : own_starts[node + 1]]:
            sums[seed], met[count] = restart, seed
            count += 1
        share = np.float32((1 - restart) / max(1, starts[node + 1] - starts[node]))
        for neighbour in neighbours[starts[node] : starts[node + 1]]:
            for slot in range(width):
                seed, value = seeds[neighbour, slot], share * values[neighbour, slot]
                if value == 0:
                    break
                met[count] = seed
                count += sums[seed] == 0
                sums[seed] += value
        floor = np.float32(0)
        if count > width:
            for place in range(count):
                spare[place] = sums[met[place]]
            floor = _largest(spare[:count], width)
        # Entries that tie with the first one left out go too: seed order must not choose.
        slot = 0
        for seed in met[:count]:
            if sums[seed] > floor:
                new_seeds[node, slot], new_values[node, slot] = seed, sums[seed]
                slot += 1
            sums[seed] = 0
        new_seeds[node, slot:], new_values[node, slot:] = 0, 0


@compiled()
def _largest(values: Floats, rank: int) -> np.float32:
    """The value with `rank` others above it, by quickselect in place.

    `np.partition` would take Numba seconds longer to compile.
    """
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[rank], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right
    return values[rank]
