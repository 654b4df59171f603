"""What ranks exchange when each holds some of the columns of an encoder's vectors."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor


@dataclass(frozen=True)
class Split:
    """This is part `rank` of `ranks`. With one part, nothing is exchanged.

    All ranks must make the same calls to `sum`, `norm` and `join`, in the same order.
    """

    rank: int = 0
    ranks: int = 1

    def own(self, whole: Tensor, dim: int = -1) -> Tensor:
        """This rank's part of a dimension, as a view."""
        start, stop = self._bounds(whole.shape[dim])[self.rank]
        return whole.narrow(dim, start, stop - start)

    def join(self, part: Tensor, size: int, dim: int = -1) -> Tensor:
        """The whole of a dimension of length `size` from the ranks' parts, without gradient."""
        if self.ranks == 1:
            return part.detach()
        parts, shape = [], list(part.shape)
        for rank, (start, stop) in enumerate(self._bounds(size)):  # `all_gather` wants equal parts
            shape[dim] = stop - start
            parts.append(part.detach().contiguous() if rank == self.rank else part.new_empty(shape))
            self.broadcast(parts[-1], rank)
        return torch.cat(parts, dim)

    def sum(self, terms: Tensor) -> Tensor:
        """The sum of all ranks' `terms`, with gradient."""
        return terms if self.ranks == 1 else _Sum.apply(terms.float(), self)

    def norm(self, vectors: Tensor) -> Tensor:
        """(...) the L2 lengths of whole vectors from their parts (..., d), and at least 1e-12."""
        lengths = vectors.norm(dim=-1)
        if self.ranks == 1:
            return lengths.clamp(min=1e-12)
        return self.sum(lengths.square()).clamp(min=1e-24).sqrt()

    def broadcast(self, tensor: Tensor, rank: int) -> None:
        """Overwrite a contiguous tensor with that of `rank`."""
        dist.broadcast(tensor, rank)

    def all_reduce(self, tensor: Tensor) -> None:
        """Overwrite a contiguous tensor with the sum of all ranks'."""
        dist.all_reduce(tensor)

    def _bounds(self, size: int) -> list[tuple[int, int]]:
        return list(pairwise(size * rank // self.ranks for rank in range(self.ranks + 1)))


class _Sum(torch.autograd.Function):
    """Every rank uses s = sum_r x_r, so the gradient of each x_r sums their gradients of s."""

    @staticmethod
    def forward(ctx: Any, terms: Tensor, split: Split) -> Tensor:
        ctx.split, total = split, terms.clone(memory_format=torch.contiguous_format)
        split.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Sum.apply(gradient, ctx.split), None


WHOLE = Split()
