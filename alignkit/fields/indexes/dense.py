"""Similarity as a falling function of the distance between vectors."""

from collections.abc import Callable, Iterator

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import distinct
from alignkit.search import Similarity, SparseScores, VectorScores

EXHAUSTIVE = 2**31  # pairs; past this, a search looks only in the cells near each source
PROBES = 4  # such cells
CROWD = 20_000  # the most targets that are read in one cell


class Dense(Similarity):
    """Two nodes are as alike as the nearest of their vectors.

    Args:
        owners: for each side, (B,) each vector's node, ascending. A node may have several or none.
        vectors: for each side, (B, d).
        falling: from squared distances to [0, 1].
        weights: for each side, (B,) a factor on each vector's similarities.
        keys: for each side, (B,). Vectors with equal keys are at no distance.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        owners: list[Ints],
        vectors: list[Floats],
        falling: Callable[[Floats], Floats],
        weights: list[Floats] | None = None,
        keys: list[Ints] | None = None,
    ) -> None:
        self.weights, self.keys = weights, keys
        self.shape, self.owners, self.falling = shape, owners, falling
        self.scores = VectorScores(vectors[0], vectors[1], "l2")
        self.counts = [np.bincount(o, minlength=n) for o, n in zip(owners, shape, strict=True)]
        self.starts = [np.cumsum(counts) - counts for counts in self.counts]

    def at(self, sources: Ints, targets: Ints) -> Floats:
        across = self.counts[1][targets]
        counts = self.counts[0][sources] * across
        first, pair = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
        row, column = np.divmod(np.arange(len(pair)) - first[pair], across[pair])
        row, column = row + self.starts[0][sources][pair], column + self.starts[1][targets][pair]
        gaps = -self.scores.at(row, column)
        if self.keys:
            gaps[self.keys[0][row] == self.keys[1][column]] = 0
        each = self.falling(gaps)
        if self.weights:
            each = each * self.weights[0][row] * self.weights[1][column]
        values = np.full(len(counts), -np.inf, np.float32)
        values[counts > 0] = np.maximum.reduceat(each, first[counts > 0])
        return values

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        rows, columns = (
            np.arange(len(owners)) if mask is None else np.flatnonzero(mask[owners])
            for owners, mask in zip(self.owners, (sources, targets), strict=True)
        )
        # One node's synonyms can take several places.
        wanted = k * min(2, int(self.counts[1].max(initial=1)))
        pairs = []
        for left, right in self._cells(rows, columns):
            best = self._between(self.scores.source[left], right).top(wanted)
            nodes = self.owners[0][left[best.sources]], self.owners[1][right[best.targets]]
            pairs.append(np.column_stack(nodes))
        found = distinct(np.concatenate(pairs))
        return SparseScores(self.shape, found[:, 0], found[:, 1], self.at(*found.T)).top(k)

    def _between(self, vectors: Floats, columns: Ints) -> VectorScores:
        return VectorScores(vectors, self.scores.target[columns], "l2")

    def _cells(self, rows: Ints, columns: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Groups of source and target vectors to compare: those around the same drawn centre."""
        if len(rows) * len(columns) <= EXHAUSTIVE:
            yield rows, columns
            return
        centres = np.random.default_rng(0).choice(columns, int(np.sqrt(len(columns))), False)
        centres = centres[np.unique(self.scores.target[centres], axis=0, return_index=True)[1]]
        homes = self._between(self.scores.target[columns], centres).top(1)
        visits = self._between(self.scores.source[rows], centres).top(PROBES)
        for left, right in zip(_by_target(visits), _by_target(homes), strict=True):
            yield rows[left], columns[right[:CROWD]]


def _by_target(pairs: SparseScores) -> list[Ints]:
    ends = np.cumsum(np.bincount(pairs.targets, minlength=pairs.shape[1]))
    return np.split(pairs.sources[np.argsort(pairs.targets, kind="stable")], ends[:-1])
