"""Encoders that predict a node's neighbours, by negative sampling as in LINE."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from alignkit import Batch, Problem
from alignkit_basics.baselines.shallow import Shallow
from alignkit_basics.baselines.triples import rows_of


class Proximity(Shallow):
    """An edge (u, v) costs -log sigmoid(u . v) - k E log sigmoid(-u . w), for other nodes w."""

    def surprise(self, nodes: Tensor, contexts: Tensor) -> Tensor:
        """The mean cost of edges (..., S, d). A group's other contexts are the negatives."""
        true = (nodes * contexts).sum(-1)
        false = nodes @ contexts[..., ::4, :].roll(1, -3).mT
        return softplus(-true).mean() + self.options.negatives * softplus(false).mean()


class Ione(Proximity):
    """Each node predicts whom it follows and who follows it, and seeds share vectors (IONE)."""

    def __init__(self, problem: Problem, options: Shallow.Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.directed = all(graph.directed for graph in problem.graphs)
        shape = (1 + self.directed) * len(self.vectors), options.dim
        self.contexts = nn.Parameter(torch.zeros(shape, device="cpu"))

    def edge_loss(self, batch: Batch, nodes: Tensor, kinds: Tensor) -> Tensor:
        heads, tails, _ = nodes
        roles = torch.stack([tails, heads + self.directed * len(self.vectors)])
        return self.surprise(rows_of(self.vectors, nodes[:2]), rows_of(self.contexts, roles))


class CrossMna(Proximity):
    """A node's vector in a graph is W u + r: a vector that seeds share, and one for the graph."""

    class Options(Proximity.Options):
        negatives: PositiveInt = 1
        """The weight of an edge's negatives, all together."""
        shared_rate: PositiveFloat = 0.003
        """The first step size for W and r."""

    def __init__(self, problem: Problem, options: Shallow.Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.map = nn.Parameter(torch.eye(options.dim, device="cpu"))
        self.graphs = nn.Parameter(torch.zeros(2, 1, 1, options.dim, device="cpu"))

    def edge_loss(self, batch: Batch, nodes: Tensor, kinds: Tensor) -> Tensor:
        ends = rows_of(self.vectors, nodes[:2]) @ normalize(self.map) + self.graphs
        return self.surprise(ends, ends.flip(0))
