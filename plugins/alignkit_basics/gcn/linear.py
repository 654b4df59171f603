"""Propagation without weights or activations: H = A^L X, with X the node vectors at unit length.

The map is linear in X, so its gradient needs no activations. Values are therefore computed once,
outside autograd and in reused buffers, and serve both the sampler and the loss.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from alignkit import Batch
from alignkit.arrays import Ints
from alignkit_basics.gcn.sparse import SparseMatrix


class LinearPropagation(nn.Module):
    """Holds A and the buffers. Calling it begins a pass over the graph."""

    scratch: Tensor

    def __init__(self, adjacency: sp.csr_array, layers: int, dim: int) -> None:
        super().__init__()
        self.adjacency, self.layers = adjacency, layers
        self.matrix, self.transposed = SparseMatrix(adjacency), SparseMatrix(adjacency.T)
        space = torch.empty(3, adjacency.shape[0], dim, device="cpu")
        self.register_buffer("scratch", space, persistent=False)

    def forward(self, vectors: Tensor, heard: Tensor | None, split: Batch.Split) -> "WholePass":
        """Only the vectors of the nodes in `heard` (n,) count, if it is given."""
        if self.scratch.shape[1:] != vectors.shape:  # the ranks have divided or joined the columns
            self.scratch = vectors.new_empty(3, *vectors.shape)
        # Finding the part that a batch needs would make a GPU wait for the host.
        started = (PartialPass if vectors.is_cpu else WholePass)(self, vectors, split)
        if heard is not None:
            started.scale *= heard
        return started


class WholePass:
    """Embeds nodes under the present vectors (n, d). It is valid until the next pass begins."""

    def __init__(self, graph: LinearPropagation, vectors: Tensor, split: Batch.Split) -> None:
        self.graph, self.vectors, self.split = graph, vectors, split
        self.scale = split.norm(vectors.detach()).reciprocal()
        self.table: Tensor | None = None

    def _chain(self, matrices: Sequence[SparseMatrix], dense: Tensor, **first: Tensor) -> Tensor:
        """Apply the matrices in turn, between two buffers."""
        for layer, matrix in enumerate(matrices):
            dense = matrix.times(dense, self.graph.scratch[layer % 2], **first)
            first = {}
        return dense

    def values(self, nodes: Tensor) -> Tensor:
        """(K, d) rows of H, without gradient."""
        if self.table is None:
            matrices = [self.graph.matrix] * self.graph.layers
            self.table = self._chain(matrices, self.vectors.detach(), scale=self.scale)
        return self.table[nodes]

    def _backwards(self, nodes: Tensor, gradient: Tensor) -> tuple[list[SparseMatrix], Tensor]:
        """The matrices that carry the rows' gradient back to X, and their input."""
        spread = self.graph.scratch[2].zero_().index_add_(0, nodes, gradient)
        return [self.graph.transposed] * self.graph.layers, spread

    def gradient(self, nodes: Tensor, gradient: Tensor) -> Tensor:
        """The vectors' gradient (n, d), given that of the rows (K, d) of H."""
        (*inner, last), gradient = self._backwards(nodes, gradient)
        vectors = self.vectors.detach()
        result = last.times(self._chain(inner, gradient), torch.empty_like(vectors))
        # Through x = e / |e|: drop the part along e, and divide by |e|.
        along = self.split.sum(torch.mul(result, vectors, out=self.graph.scratch[0]).sum(1))
        along *= self.scale**2
        return result.addcmul_(vectors, along[:, None], value=-1).mul_(self.scale[:, None])

    def __call__(self, nodes: Tensor) -> Tensor:
        """(K, d) rows of H, with gradient."""
        return _Rows.apply(self.vectors, nodes, self)


class PartialPass(WholePass):
    """Computes only the rows asked for, and of earlier layers only the rows that those hear."""

    def __init__(self, graph: LinearPropagation, vectors: Tensor, split: Batch.Split) -> None:
        super().__init__(graph, vectors, split)
        self.known = np.zeros(len(vectors), bool)

    def _blocks(self, rows: Ints) -> list[sp.csr_array]:
        """Each layer's block of A, last layer first. Only the first layer keeps all columns."""
        blocks = [self.graph.adjacency[rows]]
        for _ in range(self.graph.layers - 1):
            heard = np.flatnonzero(np.bincount(blocks[-1].indices))
            blocks[-1:] = blocks[-1][:, heard], self.graph.adjacency[heard]
        return blocks

    def values(self, nodes: Tensor) -> Tensor:
        table, wanted = self.graph.scratch[2], np.zeros_like(self.known)
        wanted[nodes.numpy()] = True
        missing = np.flatnonzero(wanted & ~self.known)
        if len(missing):
            matrices = [SparseMatrix(block) for block in reversed(self._blocks(missing))]
            rows = self._chain(matrices, self.vectors.detach(), scale=self.scale)
            table.index_copy_(0, torch.from_numpy(missing), rows)
            self.known |= wanted
        return table.index_select(0, nodes)

    def _backwards(self, nodes: Tensor, gradient: Tensor) -> tuple[list[SparseMatrix], Tensor]:
        return [SparseMatrix(block.T) for block in self._blocks(nodes.numpy())], gradient


class _Rows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, vectors: Tensor, nodes: Tensor, step: WholePass) -> Tensor:
        ctx.nodes, ctx.step = nodes, step
        return step.values(nodes)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.step.gradient(ctx.nodes, gradient.contiguous()), None, None
