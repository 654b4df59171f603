"""L1 distances between rows of a table, without a (pairs, d) tensor in memory."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

CACHED = 2**18  # numbers in a block that stays in a core's cache


def _differences(table: Tensor, queries: Tensor, others: Tensor) -> Iterator[tuple[slice, Tensor]]:
    block = CACHED // (others.shape[1] * table.shape[1]) if table.is_cpu else len(queries)
    for start in range(0, len(queries), max(1, block)):
        part = slice(start, start + max(1, block))
        rows = table.index_select(0, others[part].flatten()).unflatten(0, others[part].shape)
        yield part, rows.sub_(table.index_select(0, queries[part])[:, None])


class L1Distances(torch.autograd.Function):
    """`apply(table, queries, others)`: (Q, k) distances from rows (Q,) to rows (Q, k)."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, queries: Tensor, others: Tensor) -> Tensor:
        ctx.save_for_backward(table, queries, others)
        distances = table.new_empty(others.shape)
        for part, differences in _differences(table, queries, others):
            distances[part] = differences.abs_().sum(2)
        return distances

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        table, queries, others = ctx.saved_tensors
        result = torch.zeros_like(table)
        for part, differences in _differences(table, queries, others):
            pulls = differences.sign_().mul_(gradient[part, :, None])
            result.index_add_(0, others[part].flatten(), pulls.flatten(0, 1))
            result.index_add_(0, queries[part], pulls.sum(1), alpha=-1)
        return result, None, None
