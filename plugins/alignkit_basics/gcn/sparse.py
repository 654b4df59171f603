"""Sparse matrices that follow a module to its device."""

import warnings

import scipy.sparse as sp
import torch
from torch import Tensor, nn


def csr(pointers: Tensor, columns: Tensor, values: Tensor, width: int) -> Tensor:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR support is in beta"
        shape = len(pointers) - 1, width
        return torch.sparse_csr_tensor(
            pointers, columns, values, shape, device=values.device, check_invariants=False
        )


class SparseMatrix(nn.Module):
    """A constant CSR matrix in dense buffers, since DDP cannot handle sparse ones."""

    pointers: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, matrix: sp.sparray) -> None:
        super().__init__()
        matrix = matrix.tocsr()
        self.height, self.width = matrix.shape
        parts = {"pointers": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
        for name, part in parts.items():
            self.register_buffer(name, torch.from_numpy(part), persistent=False)

    def tensor(self, values: Tensor | None = None) -> Tensor:
        """The matrix, or one with other values in the same places."""
        return csr(
            self.pointers, self.columns, self.values if values is None else values, self.width
        )

    def times(self, dense: Tensor, out: Tensor, scale: Tensor | None = None) -> Tensor:
        """This matrix @ diag(scale) @ dense, written to the first rows of `out`."""
        values = self.values if scale is None else self.values * scale.index_select(0, self.columns)
        out = out[: self.height].zero_()  # torch 2.6 without MKL keeps a NaN, though beta is 0
        matrix = csr(self.pointers, self.columns, values, self.width)
        return torch.addmm(out, matrix, dense, beta=0, out=out)
