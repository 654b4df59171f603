"""Scores for every pair, computed from node vectors a block at a time."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Literal

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.search.dividing import Search, divided
from alignkit.search.scores import Scores, SparseScores


@dataclass(frozen=True, eq=False)
class VectorScores(Scores):
    """score(u, v) = metric(source[u], target[v]) + source_bias[u] + target_bias[v].

    Attributes:
        source, target: (n1, d) and (n2, d) float32 vectors.
        metric: the inner product, minus the L1 distance, or minus the squared L2 distance.
        device: the torch device that searches and ranks. On `cpu`, torch is not used.
    """

    source: Floats
    target: Floats
    metric: Literal["dot", "l1", "l2"] = "dot"
    source_bias: Floats | None = None
    target_bias: Floats | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.source.ndim != 2 or self.source.shape[1:] != self.target.shape[1:]:
            shapes = f"{self.source.shape} and {self.target.shape}"
            raise ValueError(f"Vectors must have the shapes (n1, d) and (n2, d), not {shapes}.")
        for side in ("source", "target"):  # the one layout that the kernels are compiled for
            object.__setattr__(
                self, side, np.require(getattr(self, side), np.float32, ["C", "W", "E"])
            )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.source), len(self.target)

    def transposed(self) -> "VectorScores":
        return replace(
            self,
            source=self.target,
            target=self.source,
            source_bias=self.target_bias,
            target_bias=self.source_bias,
        )

    def shifted(self, source_bias: Floats, target_bias: Floats) -> "VectorScores":
        """These scores plus one number for each source node and one for each target node."""
        if self.source_bias is not None:
            source_bias = source_bias + self.source_bias
        if self.target_bias is not None:
            target_bias = target_bias + self.target_bias
        return replace(
            self,
            source_bias=source_bias.astype(np.float32),
            target_bias=target_bias.astype(np.float32),
        )

    def at(self, sources: Ints, targets: Ints) -> Floats:
        values = _backend("cpu").values(self, sources, targets)
        if self.source_bias is not None:
            values += self.source_bias[sources]
        return values

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        """The best k for each source, sorted by source and then from best to worst.

        On a CPU, a search of more than 2^31 pairs is approximate. Its values are still exact.
        """
        rows = np.arange(self.shape[0]) if sources is None else np.flatnonzero(sources)
        columns = np.arange(self.shape[1]) if targets is None else np.flatnonzero(targets)
        k = min(k, len(columns))
        if not k * len(rows):
            return SparseScores(self.shape, rows[:0], columns[:0], np.empty(0, np.float32))
        best = columns[divided(self._search(k, len(rows), columns), rows, self).T]
        values = self.at(np.repeat(rows, k), best.ravel()).reshape(-1, k)
        order = np.argsort(-values, axis=1)
        best, ranked = np.take_along_axis(best, order, 1), np.take_along_axis(values, order, 1)
        return SparseScores(self.shape, np.repeat(rows, k), best.ravel(), ranked.ravel())

    def _search(self, k: int, rows: int, columns: Ints) -> Search:
        if self.device == "cpu":
            from alignkit.search import cells  # which imports Numba

            if cells.pays(rows, len(columns), k):
                return partial(cells.Cells.of(self, columns).best, k)
        return partial(_best, self, k, columns)

    def ranks(self, pairs: Ints, rivals: list[Mask]) -> Floats:
        return divided(partial(_backend(self.device).ranks, self, rivals=rivals), pairs, self)


def _best(scores: VectorScores, k: int, columns: Ints, rows: Ints) -> Ints:
    return _backend(scores.device).best(scores, k, rows, columns).T


def _backend(device: str) -> ModuleType:
    """Numba and torch are slow to import, so each waits until it is needed."""
    return import_module(f"alignkit.search.{'cpu' if device == 'cpu' else 'accelerated'}")
