"""Similarities that come from outside the comparators."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.search import Similarity, SparseScores


class Across(Similarity):
    """A similarity of source and target, over one list of the nodes of both."""

    def __init__(self, similarity: Similarity, shape: tuple[int, int]) -> None:
        self.similarity, self.sources, self.size = similarity, shape[0], sum(shape)

    def at(self, sources: Ints, targets: Ints) -> Floats:
        low, high = np.minimum(sources, targets), np.maximum(sources, targets) - self.sources
        values, own = np.full(len(low), -np.inf, np.float32), (low < self.sources) & (high >= 0)
        values[own] = self.similarity.at(low[own], high[own])
        return values

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        best = self.similarity.top(k)
        pairs = SparseScores(
            (self.size,) * 2, best.sources, best.targets + self.sources, best.values
        )
        return pairs.union(pairs.transposed()).top(k, sources, targets)


class Ranked(Similarity):
    """Scores on any scale, by their rank. An unlisted pair has 0 if one of its nodes is listed."""

    def __init__(self, scores: SparseScores) -> None:
        ranks = pl.Series(scores.values).rank("max").to_numpy() / len(scores)
        values = (0.3 + 0.7 * ranks).astype(np.float32)
        self.scores = SparseScores(scores.shape, scores.sources, scores.targets, values)
        self.listed = [
            np.bincount(nodes, minlength=size) > 0
            for nodes, size in zip((scores.sources, scores.targets), scores.shape, strict=True)
        ]

    def at(self, sources: Ints, targets: Ints) -> Floats:
        known = self.listed[0][sources] | self.listed[1][targets]
        return np.where(known, np.maximum(self.scores.at(sources, targets), 0), -np.inf)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        return self.scores.top(k, sources, targets)
