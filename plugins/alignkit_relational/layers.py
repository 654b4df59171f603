"""Relational attention over both graphs, and the proxy layer that follows it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from alignkit import Batch, Problem
from alignkit_relational.sparse import Pattern


class JointGraph(nn.Module):
    """Both graphs as one, with N nodes, R relations and E edges: two for each triple.

    The reverse of a directed edge has a relation of its own. The graphs share no relation.
    """

    receivers: Tensor
    kinds: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        edges: list[list[np.ndarray]] = []
        nodes = relations = 0
        for graph in problem.graphs:
            count = max(1, len(graph.relations))
            heads, tails, kinds = graph.heads + nodes, graph.tails + nodes, graph.kinds + relations
            edges += [heads, tails, kinds], [tails, heads, kinds + count * graph.directed]
            nodes, relations = nodes + graph.size, relations + count * (1 + graph.directed)
        receivers, senders, kinds = np.concatenate(edges, axis=1, dtype=np.int64)
        order = np.argsort(receivers, kind="stable")  # neighbouring edges then write to one place
        receivers, senders, kinds = receivers[order], senders[order], kinds[order]
        self.nodes, self.relations = nodes, relations
        self.register_buffer("receivers", torch.from_numpy(receivers), persistent=False)
        self.register_buffer("kinds", torch.from_numpy(kinds), persistent=False)
        loops = np.arange(nodes)
        self.around = Pattern(np.r_[receivers, loops], np.r_[senders, loops], (nodes, nodes))
        self.neighbours = Pattern(receivers, senders, (nodes, nodes))
        self.sent = Pattern(senders, kinds, (nodes, relations))
        self.received = Pattern(receivers, kinds, (nodes, relations))

    def attention(self, logits: Tensor) -> Tensor:
        """(E,) the softmax, over each node's edges, of its relations' logits (R,)."""
        # The floor keeps a node whose relations all have low logits from dividing by zero.
        odds = (logits - logits.detach().max()).clamp(min=-40).exp().index_select(0, self.kinds)
        totals = odds.new_zeros(self.nodes).index_add(0, self.receivers, odds)
        return odds / totals.index_select(0, self.receivers)

    def reflect(
        self, hidden: Tensor, normals: Tensor, shares: Tensor, split: Batch.Split
    ) -> Tensor:
        """(N, d) sum_j a_ij (h_j - 2 (h_j . r) r), for unit vectors r (R, d) and shares a (E,).

        It is computed as A H - 2 C R with sparse A (N, N) and C (N, R), so nothing is (E, d).
        """
        along = self.sent.dots(hidden, normals, split)
        mixed = self.neighbours.times(shares, hidden)
        return mixed + self.received.times(-2 * shares * along, normals)


class Proxies(nn.Module):
    """Describes a node by how it differs from the proxy vectors Q that it resembles.

    P = H - softmax(cos(H, Q)) Q, and the result is g H + (1 - g) P. The gate g = sigmoid(w P + b)
    has one weight for each coordinate, where the paper's matrix would cost more than all the rest.
    """

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(
            nn.init.xavier_uniform_(torch.empty(count, width, device="cpu"))
        )
        self.gate = nn.Parameter(torch.zeros(2, width, device="cpu"))

    def forward(self, hidden: Tensor) -> Tensor:
        lengths = hidden.norm(dim=1, keepdim=True).clamp(min=1e-12)
        cosines = hidden @ functional.normalize(self.vectors).T / lengths
        nearest = (cosines.softmax(1) @ self.vectors).float()
        weight, bias = self.gate
        closed = torch.addcmul(bias, hidden - nearest, weight).sigmoid()  # 1 - g
        return torch.addcmul(hidden, closed, nearest, value=-1)
