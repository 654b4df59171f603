"""Uniform random walks on the device."""

import scipy.sparse as sp
import torch
from torch import Tensor

from alignkit.core.problem import Problem


class Walks:
    """Both graphs' neighbour lists, in joint numbers. An isolated node leads to itself."""

    def __init__(self, problem: Problem, device: torch.device) -> None:
        joint = sp.block_diag([problem.source.adjacency, problem.target.adjacency], format="csr")
        joint = sp.csr_array(joint + sp.diags_array((joint.sum(1) == 0).astype("float32")))
        joint.eliminate_zeros()
        self.device = device
        self._starts = torch.as_tensor(joint.indptr, dtype=torch.int64, device=device)
        self._degrees = self._starts.diff()
        self._neighbours = torch.as_tensor(joint.indices, dtype=torch.int64, device=device)

    def step(self, nodes: Tensor, uniform: Tensor) -> Tensor:
        """A neighbour of each node, chosen by numbers in [0, 1) that broadcast with `nodes`."""
        degrees = self._degrees[nodes]
        return self._neighbours[
            self._starts[nodes] + (uniform * degrees).long().minimum(degrees - 1)
        ]
