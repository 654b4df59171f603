"""Similarities that come from outside the comparators."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.fields.comparisons import Layout
from alignkit.search import Similarity, SparseScores


class Given(Similarity):
    """A similarity of source and target that came from outside, turned to fit a `Layout`."""

    def __init__(self, similarity: Similarity, layout: Layout) -> None:
        self.similarity, self.layout = similarity, layout

    def at(self, sources: Ints, targets: Ints) -> Floats:
        values, own = np.full(len(sources), -np.inf, np.float32), sources < self.layout.rows
        values[own] = self.similarity.at(*(sources[own], targets[own])[self.layout.order])
        return values

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        best = self.similarity.top(k)
        best = best.transposed() if self.layout.turned else best
        return SparseScores(self.layout.shape, best.sources, best.targets, best.values).top(
            k, sources, targets
        )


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
