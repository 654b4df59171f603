"""Scores for a list of pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.scores.base import Scores


@dataclass(frozen=True, eq=False)
class SparseScores(Scores):
    """`values[i]` scores the pair `(sources[i], targets[i])`. Pairs are distinct, in any order."""

    shape: tuple[int, int]
    sources: Ints
    targets: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def select(self, rows: Mask | Ints) -> "SparseScores":
        return SparseScores(self.shape, self.sources[rows], self.targets[rows], self.values[rows])

    def transposed(self) -> "SparseScores":
        return SparseScores((self.shape[1], self.shape[0]), self.targets, self.sources, self.values)

    def union(self, other: "SparseScores") -> "SparseScores":
        """These pairs, and then those that only `other` has."""
        new = other.select(np.isneginf(self.at(other.sources, other.targets)))
        sources, targets = np.r_[self.sources, new.sources], np.r_[self.targets, new.targets]
        return SparseScores(self.shape, sources, targets, np.r_[self.values, new.values])

    def spacing(self) -> float:
        """The scale on which rivals' values differ, or 1 if they never do.

        If values thin out as exp(-value / scale), the gap from a source's i-th best to its next is
        scale / i on average. The best is left out, since it is often the partner and no rival.
        """
        best = self.top(6)
        place = places(best.sources)
        rivals = np.flatnonzero(place >= 2)
        gaps = (best.values[rivals - 1] - best.values[rivals]) * place[rivals]
        return float(gaps.mean()) if gaps.any() else 1.0

    @cached_property
    def _lookup(self) -> tuple[Ints, Floats]:
        keys = self.sources.astype(np.int64) << 32 | self.targets
        order = np.argsort(keys, kind="stable")
        # The last entry answers every search that runs past the end.
        return np.append(keys[order], np.iinfo(np.int64).max), np.append(
            self.values[order], -np.inf
        )

    def at(self, sources: Ints, targets: Ints) -> Floats:
        keys, values = self._lookup
        wanted = sources.astype(np.int64) << 32 | targets
        found = np.searchsorted(keys, wanted)
        return np.where(keys[found] == wanted, values[found], -np.inf).astype(self.values.dtype)

    def top(
        self, k: int, sources: Mask | None = None, targets: Mask | None = None
    ) -> "SparseScores":
        """The best k for each source, sorted by source and then from best to worst."""
        allowed = np.ones(len(self), bool)
        if sources is not None:
            allowed &= sources[self.sources]
        if targets is not None:
            allowed &= targets[self.targets]
        rows = np.flatnonzero(allowed)
        # One integer sort: the source in the high half, the value's bits, reordered, in the low.
        bits = self.values[rows].astype(np.float32).view(np.int32).astype(np.int64)
        descending = np.where(bits < 0, bits & 0xFFFFFFFF, 0x7FFFFFFF - bits)
        rows = rows[np.argsort(self.sources[rows].astype(np.int64) << 32 | descending)]
        return self.select(rows[places(self.sources[rows]) < k])

    def ranks(self, pairs: Ints, rivals: list[Mask]) -> Floats:
        own = self.at(pairs[:, 0], pairs[:, 1])
        counts = np.bincount(self.sources, minlength=self.shape[0])
        lengths = counts[pairs[:, 0]]
        query = np.repeat(np.arange(len(pairs)), lengths)
        first = (np.cumsum(counts) - counts)[pairs[:, 0]]
        rows = np.argsort(self.sources, kind="stable")[first[query] + places(query)]
        values, targets = self.values[rows], self.targets[rows]
        ahead = ((values > own[query]) + 0.5 * (values == own[query])) * (
            targets != pairs[query, 1]
        )
        ranks = [1 + np.bincount(query, ahead * mask[targets], len(pairs)) for mask in rivals]
        return np.where(np.isfinite(own), ranks, np.inf)


def places(groups: Ints) -> Ints:
    """Each entry's position within its group, counted from 0, for sorted group numbers."""
    counts = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
