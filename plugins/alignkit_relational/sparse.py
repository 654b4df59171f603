"""Sparse products whose values are learnt, and whose gradients stay as sparse as they are."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from alignkit import Batch
from alignkit.arrays import Ints


class Pattern(nn.Module):
    """The distinct entries of an (m, n) matrix and of its transpose, in dense buffers.

    Attributes:
        slots: (E,) the entry on which each of the given (row, column) pairs falls.
    """

    slots: Tensor
    pointers: Tensor
    columns: Tensor
    back_pointers: Tensor
    back_columns: Tensor
    back_order: Tensor

    def __init__(self, rows: Ints, columns: Ints, shape: tuple[int, int]) -> None:
        super().__init__()
        keys, slots = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
        rows, columns = np.divmod(keys, shape[1])
        order = np.argsort(columns, kind="stable")
        self.shape = shape
        parts = {
            "slots": slots,
            "pointers": np.searchsorted(rows, np.arange(shape[0] + 1)),
            "columns": columns,
            "back_pointers": np.searchsorted(columns[order], np.arange(shape[1] + 1)),
            "back_columns": rows[order],
            "back_order": order,
        }
        for name, part in parts.items():
            self.register_buffer(name, torch.from_numpy(part.astype(np.int64)), persistent=False)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        """(m, d): the matrix that sums `values` (E,) into its entries, times `dense` (n, d)."""
        entries = values.new_zeros(len(self.columns)).index_add(0, self.slots, values)
        return _Product.apply(self, entries, dense)

    def dots(self, left: Tensor, right: Tensor, split: Batch.Split) -> Tensor:
        """(E,) left[row] . right[column], for `left` (m, d) and `right` (n, d)."""
        return split.sum(_Dots.apply(self, left, right)).index_select(0, self.slots)

    def means(self, dense: Tensor) -> Tensor:
        """(m, d) the mean of the rows of `dense` (n, d) that each row has an entry for."""
        counts = self.pointers.diff()
        shares = (1 / counts).repeat_interleave(counts, output_size=len(self.columns))
        return _Product.apply(self, shares, dense)

    def _product(self, entries: Tensor, dense: Tensor) -> Tensor:
        return _times(self.columns, self.pointers, entries, dense)

    def _back_product(self, entries: Tensor, dense: Tensor) -> Tensor:
        entries = entries.index_select(0, self.back_order)
        return _times(self.back_columns, self.back_pointers, entries, dense)

    def _sampled(self, left: Tensor, right: Tensor) -> Tensor:
        zeros = left.new_zeros(len(self.columns))
        where = _csr(self.columns, self.pointers, zeros, self.shape[1])
        return torch.sparse.sampled_addmm(where, left.contiguous(), right.T, beta=0).values()


def _csr(columns: Tensor, pointers: Tensor, entries: Tensor, width: int) -> Tensor:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
        shape = len(pointers) - 1, width
        return torch.sparse_csr_tensor(
            pointers, columns, entries, shape, device=entries.device, check_invariants=False
        )


def _times(columns: Tensor, pointers: Tensor, entries: Tensor, dense: Tensor) -> Tensor:
    """A CSR product. On a CPU `embedding_bag` takes half the time of torch's own.

    On CUDA one thread walks a whole bag, which for a common relation has most of the edges.
    """
    return (_by_bags if dense.is_cpu else _by_matrix)(columns, pointers, entries, dense)


def _by_matrix(columns: Tensor, pointers: Tensor, entries: Tensor, dense: Tensor) -> Tensor:
    return _csr(columns, pointers, entries.detach(), len(dense)) @ dense.detach().contiguous()


def _by_bags(columns: Tensor, pointers: Tensor, entries: Tensor, dense: Tensor) -> Tensor:
    return functional.embedding_bag(
        columns,
        dense.detach().contiguous(),
        pointers,
        mode="sum",
        per_sample_weights=entries.detach(),
        include_last_offset=True,
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, entries: Tensor, dense: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(entries, dense)
        return pattern._product(entries, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor]:
        entries, dense = ctx.saved_tensors
        by_entry = ctx.pattern._sampled(gradient, dense) if ctx.needs_input_grad[1] else None
        return None, by_entry, ctx.pattern._back_product(entries, gradient)


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        return pattern._sampled(left, right).clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        (left, right), pattern = ctx.saved_tensors, ctx.pattern
        return None, pattern._product(gradient, right), pattern._back_product(gradient, left)
