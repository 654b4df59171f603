"""Approximate search for large graphs: a source reads only the most promising cells of targets.

With n targets in c sqrt(n) cells, and a fixed number of them read, time grows as n^1.5.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.search import cpu

EXHAUSTIVE = 2**31  # pairs; a search of no more compares them all
CELLS = 2  # c
PROBES = 32  # cells that a source reads
SAMPLE, ROUNDS = 32, 4  # targets for each centre, and rounds, of k-means
CROWDED = 4  # a cell of this many times the mean size is cut up, or equal vectors would fill one
BLOCK = 2**16  # sources whose visits are held at once


def pays(rows: int, columns: int, k: int) -> bool:
    """Whether there are too many pairs, and cells save at least half, their making included."""
    count = CELLS * columns**0.5
    making = (SAMPLE * ROUNDS * count + columns) * count
    reading = rows * (count + max(PROBES, k) * columns / count)
    return rows * columns > max(EXHAUSTIVE, 2 * (making + reading))


@dataclass(frozen=True, eq=False)
class Cells:
    """Cell i holds the targets `columns[order[bounds[i] : bounds[i + 1]]]`, and is never empty.

    `centres` are the `scores` of the sources with the cells.
    """

    scores: Any
    centres: Any
    columns: Ints
    order: Ints
    bounds: Ints

    @classmethod
    def of(cls, scores: Any, columns: Ints) -> "Cells":
        """Cells of the targets `columns` of some `VectorScores`."""
        count = int(CELLS * len(columns) ** 0.5)
        sample = np.random.default_rng(0).permutation(columns)[: SAMPLE * count]
        centres = scores.target[sample[:count]]
        for _ in range(ROUNDS):
            centres = _means(scores.target, sample, _homes(scores, sample, centres))
        homes = _homes(scores, columns, centres)
        order = np.argsort(homes, kind="stable")
        place = np.arange(len(order)) - np.searchsorted(homes[order], homes[order])
        first = place % (CROWDED * len(columns) // count + 1) == 0
        members = columns[order], np.cumsum(first) - 1
        bias = None if scores.target_bias is None else _means(scores.target_bias, *members)
        centres = _means(scores.target, *members)
        if scores.metric == "dot":  # a loose cell's mean is short, but its best member is not
            lengths = _means(np.linalg.norm(scores.target, axis=1), *members)
            centres *= (lengths / np.linalg.norm(centres, axis=1).clip(1e-12))[:, None]
        promise = replace(scores, target=centres, target_bias=bias)
        return cls(scores, promise, columns, order, np.r_[np.flatnonzero(first), len(order)])

    def best(self, k: int, rows: Ints) -> Ints:
        """(k, len(rows)) the positions in `columns` of the best targets that each row finds."""
        cells, found = np.arange(len(self.bounds) - 1), []
        for part in np.array_split(rows, 1 + len(rows) // BLOCK):
            visits = cpu.best(self.centres, min(max(PROBES, k), len(cells)), part, cells)
            members = np.split(self.order, self.bounds[1:-1])
            found.append(cpu.best_in_cells(self.scores, k, part, self.columns, members, visits))
        return np.concatenate(found).T


def _homes(scores: Any, nodes: Ints, centres: Floats) -> Ints:
    """The nearest of the centres to each of some targets."""
    near = replace(scores, source=scores.target, target=centres, metric="l2", target_bias=None)
    return cpu.best(near, 1, nodes, np.arange(len(centres)))[:, 0]


def _means(values: Floats, nodes: Ints, groups: Ints) -> Floats:
    """The mean of the `values` of each group's `nodes`. Empty groups are left out."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shares = (1 / sizes[groups]).astype(np.float32)
    return sp.csr_array((shares, (groups, nodes)), (len(sizes), len(values))) @ values
