"""What can be asked of scores, and those of a list of pairs. Higher is always better."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask

BLOCK = 2**14  # pairs that are ranked at once, within the cache


class Vectors(Protocol):
    """What a search on any device needs of `VectorScores`."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def source(self) -> Floats: ...
    @property
    def target(self) -> Floats: ...
    @property
    def metric(self) -> str: ...
    @property
    def target_bias(self) -> Floats | None: ...
    @property
    def device(self) -> str: ...


class Similarity(ABC):
    """A value for pairs, which can be looked up and searched."""

    @abstractmethod
    def at(self, sources: Ints, targets: Ints) -> Floats:
        """(P,) the values of P pairs; minus infinity where a pair has none."""

    @abstractmethod
    def top(
        self, k: int, sources: Mask | None = None, targets: Mask | None = None
    ) -> "SparseScores":
        """The best k of `targets` for each of `sources`. None stands for all nodes."""


class Scores(Similarity):
    """A similarity that can also be ranked in both directions and stored with a run."""

    @abstractmethod
    def transposed(self) -> Self:
        """The same scores with source and target exchanged."""

    @abstractmethod
    def ranks(self, pairs: Ints, rivals: list[Mask]) -> Floats:
        """(len(rivals), P) the rank of each pair's target among each set of rival targets.

        The best is 1, ties count at their mean rank, and a pair with no score ranks at infinity.
        """

    def shortlist(self, k: int, sources: Mask, targets: Mask) -> "SparseScores":
        """The pairs of `sources` and `targets` in which either node is among the other's best k."""
        backward = self.transposed().top(k, targets, sources).transposed()
        return self.top(k, sources, targets).union(backward)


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
    def _rows(self) -> sp.csr_array:
        """One more than each pair's position, so that 0 is left for pairs without a score."""
        rows = np.arange(1, len(self) + 1, dtype=np.min_scalar_type(len(self)))
        return sp.csr_array((rows, (self.sources, self.targets)), self.shape)

    def at(self, sources: Ints, targets: Ints) -> Floats:
        values = np.full(len(sources), -np.inf, self.values.dtype)
        if len(sources):
            rows = self._rows[sources, targets]
            values[rows > 0] = self.values[rows[rows > 0] - 1]
        return values

    def top(
        self, k: int, sources: Mask | None = None, targets: Mask | None = None
    ) -> "SparseScores":
        """The best k for each source, sorted by source and then from best to worst."""
        allowed = np.ones(len(self), bool)
        if sources is not None:
            allowed &= sources[self.sources]
        if targets is not None:
            allowed &= targets[self.targets]
        # Integers sort fast: the source in the high half, and in the low the row.
        keys = self.sources[allowed].astype(np.int64)
        keys <<= 32
        keys |= np.flatnonzero(allowed)
        keys.sort()
        cuts = np.searchsorted(keys, keys[BLOCK::BLOCK] >> 32 << 32)
        return self.select(np.concatenate([self._best(own, k) for own in np.split(keys, cuts)]))

    def _best(self, keys: Ints, k: int) -> Ints:
        """The rows that `top` keeps of some sources. The value's bits take the row's place."""
        rows, sources = keys & 0xFFFFFFFF, (keys >> 32) - (keys[:1] >> 32)
        bits = self.values[rows].astype(np.float32).view(np.int32).astype(np.int64)
        descending = np.where(bits < 0, bits & 0xFFFFFFFF, 0x7FFFFFFF - bits)
        return rows[np.argsort(sources << 32 | descending)][places(sources) < k]

    def ranks(self, pairs: Ints, rivals: list[Mask]) -> Floats:
        if not len(pairs):
            return np.empty((len(rivals), 0))
        own, listed = self.at(pairs[:, 0], pairs[:, 1]), self._rows[pairs[:, 0]].tocoo()
        query, targets, values = listed.row, listed.col, self.values[listed.data - 1]
        ahead = ((values > own[query]) + 0.5 * (values == own[query])) * (
            targets != pairs[query, 1]
        )
        ranks = [1 + np.bincount(query, ahead * mask[targets], len(pairs)) for mask in rivals]
        return np.where(np.isfinite(own), ranks, np.inf)


def places(groups: Ints) -> Ints:
    """Each entry's position within its group, counted from 0, for sorted group numbers."""
    counts = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
