"""What the encoders share that pass over both graphs in every step."""

from functools import partial
from typing import Any

import scipy.sparse as sp
import torch
from torch import Tensor

from alignkit import Batch, TrainableEncoder
from alignkit_basics.baselines.triples import rows_of
from alignkit_basics.gcn.sparse import SparseMatrix


class Symmetric(SparseMatrix):
    """A symmetric matrix, which is thus the derivative of a product with it."""

    def __init__(self, matrix: sp.sparray) -> None:
        super().__init__(matrix.astype("float32"))

    def forward(self, dense: Tensor, values: Tensor | None = None) -> Tensor:
        """This matrix times `dense` (n, d). Other `values` must be symmetric too."""
        return _Product.apply(self, self.values if values is None else values, dense.float())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Symmetric, values: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix, ctx.values = matrix, values
        with torch.autocast(dense.device.type, enabled=False):  # CSR products want float32
            return matrix.tensor(values) @ dense.contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _Product.apply(ctx.matrix, ctx.values, gradient)


def contrast(
    encoder: TrainableEncoder, batch: Batch, table: Tensor, own: bool = False
) -> tuple[Tensor, Tensor]:
    """The scores of the seeds (B, 1), and of their ends with negatives (B, 2 k).

    `table` has all nodes' vectors. The sampler is asked for negatives of the end that is kept, or
    with `own` of the end that they replace.
    """
    count, embed = encoder.options.negatives, partial(rows_of, table.detach())
    drawn = [batch.negatives(graph if own else 1 - graph, graph, count, embed) for graph in (0, 1)]
    vectors = rows_of(table, torch.cat([batch.pairs, *drawn], 1))
    source, target, false_sources, false_targets = vectors.split([1, 1, count, count], 1)
    false = encoder.score(source, false_targets), encoder.score(false_sources, target)
    return encoder.score(source, target), torch.cat(false, 1)
