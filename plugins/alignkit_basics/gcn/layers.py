"""Propagation in full: attention, weight matrices and an activation (CPUGA, Eq. 2-3)."""

import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import softmax, spmm

from alignkit import Batch
from alignkit_basics.gcn.sparse import SparseMatrix


class LayeredPropagation(nn.Module):
    """Starts as the linear propagation does: W is the identity, and attention follows A."""

    edges: Tensor

    def __init__(
        self,
        adjacency: sp.csr_array,
        layers: int,
        dim: int,
        *,
        attention: bool,
        weights: bool,
        activation: bool,
    ) -> None:
        super().__init__()
        self.layers, self.activation = layers, activation
        self.matrix, self.sum = SparseMatrix(adjacency), SimpleConv()
        entries = adjacency.tocoo()
        edges = torch.stack([torch.from_numpy(entries.col), torch.from_numpy(entries.row)])
        self.register_buffer("edges", edges.long(), persistent=False)
        identities = torch.eye(dim, device="cpu").repeat(layers, 1, 1)
        self.weights = nn.Parameter(identities) if weights else None
        self.attention = nn.Parameter(identities.new_zeros(layers, dim, 2)) if attention else None

    def aggregate(self, hidden: Tensor, layer: int) -> Tensor:
        """Eq. 2: (n, d) each node's weighted sum of itself and its neighbours."""
        if self.attention is None:
            with torch.autocast(hidden.device.type, enabled=False):  # CSR products want float32
                return spmm(self.matrix.tensor(), hidden.float())
        senders, receivers = self.edges
        sent, received = (hidden @ self.attention[layer]).T
        logits = functional.leaky_relu(sent[senders] + received[receivers], 0.2)
        shares = softmax(logits + self.matrix.values.log(), receivers, num_nodes=len(hidden))
        return self.sum(hidden, self.edges, shares)

    def forward(self, vectors: Tensor, heard: Tensor | None, split: Batch.Split) -> "Table":
        hidden = vectors / split.norm(vectors)[:, None]
        if heard is not None:
            hidden = hidden * heard[:, None]
        for layer in range(self.layers):
            hidden = self.aggregate(hidden, layer)
            if self.weights is not None:
                hidden = hidden @ self.weights[layer]
            if self.activation:
                hidden = functional.leaky_relu(hidden, 0.2)
        return Table(hidden.float())


class Table:
    """The embeddings (n, d) of all nodes."""

    def __init__(self, hidden: Tensor) -> None:
        self.hidden = hidden

    def __call__(self, nodes: Tensor) -> Tensor:
        return self.hidden.index_select(0, nodes)
