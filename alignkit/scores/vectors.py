"""Scores for every pair, computed from node vectors a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.scores.base import Scores
from alignkit.scores.sparse import SparseScores

if TYPE_CHECKING:
    from torch import Tensor

BLOCK = 2**22  # scores held at once


@dataclass(frozen=True, eq=False)
class VectorScores(Scores):
    """score(u, v) = metric(source[u], target[v]) + source_bias[u] + target_bias[v].

    Attributes:
        source, target: (n1, d) and (n2, d) float32 vectors.
        metric: the inner product, minus the L1 distance, or minus the squared L2 distance.
        device: the torch device that searches and ranks. `at` needs no torch.
    """

    source: Floats
    target: Floats
    metric: Literal["dot", "l1", "l2"] = "dot"
    source_bias: Floats | None = None
    target_bias: Floats | None = None
    device: str = "cpu"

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
        values = np.empty(len(sources), np.float32)
        for start in range(0, len(sources), 2048):
            rows = slice(start, start + 2048)
            a, b = self.source[sources[rows]], self.target[targets[rows]]
            if self.metric == "dot":
                values[rows] = np.einsum("pd,pd->p", a, b)
            else:
                values[rows] = -(np.abs(a - b) if self.metric == "l1" else (a - b) ** 2).sum(1)
        if self.source_bias is not None:
            values += self.source_bias[sources]
        if self.target_bias is not None:
            values += self.target_bias[targets]
        return values

    def _blocks(self, rows: Ints, columns: Ints) -> Iterator[tuple[slice, "Tensor"]]:
        """Blocks of scores, right up to a constant for each row."""
        import torch

        right = torch.as_tensor(self.target[columns], device=self.device)
        bias = right.new_zeros(len(columns))
        if self.target_bias is not None:
            bias += torch.as_tensor(self.target_bias[columns], device=self.device)
        if self.metric == "l2":
            bias -= right.square().sum(1)
        step = max(1, BLOCK // max(1, len(columns)))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            left = torch.as_tensor(self.source[rows[part]], device=self.device)
            if self.metric == "l1":
                yield part, bias - torch.cdist(left, right, p=1)
            else:
                yield part, torch.addmm(bias, left, right.T, alpha=2 if self.metric == "l2" else 1)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        rows = np.arange(self.shape[0]) if sources is None else np.flatnonzero(sources)
        columns = np.arange(self.shape[1]) if targets is None else np.flatnonzero(targets)
        best = np.empty((len(rows), min(k, len(columns))), np.int64)
        for part, block in self._blocks(rows, columns):
            best[part] = block.topk(best.shape[1]).indices.cpu().numpy()
        found = np.repeat(rows, best.shape[1]), columns[best.ravel()]
        return SparseScores(self.shape, *found, self.at(*found))

    def ranks(self, pairs: Ints, rivals: list[Mask]) -> Floats:
        import torch

        masks = torch.as_tensor(np.array(rivals), dtype=torch.float32, device=self.device)
        partners = torch.as_tensor(pairs[:, 1:], dtype=torch.int64, device=self.device)
        ranks = np.empty((len(rivals), len(pairs)))
        for part, block in self._blocks(pairs[:, 0], np.arange(self.shape[1])):
            ahead = block.sub_(block.gather(1, partners[part])).sign_().add_(1)
            ahead.scatter_(1, partners[part], 0)
            ranks[:, part] = 1 + (masks @ ahead.T).cpu().numpy() / 2
        return ranks
