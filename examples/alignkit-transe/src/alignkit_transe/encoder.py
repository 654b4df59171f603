import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from alignkit import Problem, TrainableEncoder


class TranseEncoder(TrainableEncoder):
    """A node is the sum of its neighbours, each translated by its relation.

    TransE reads a triple (h, r, t) as h + r = t. So the triple predicts h + r for its tail and
    t - r for its head, and a layer adds those predictions to each node's own vector.
    """

    class Options(TrainableEncoder.Options):
        dim: PositiveInt = 100
        """The width of the node and relation vectors."""
        layers: PositiveInt = 2
        """How many hops a node sees."""

    edges: Tensor  # (3, E) head, relation and tail, numbered over both graphs

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        parts, nodes, relations = [], 0, 0
        for graph in problem.source, problem.target:
            parts.append([graph.heads + nodes, graph.kinds + relations, graph.tails + nodes])
            nodes += graph.size
            relations += max(1, len(graph.relations))
        self.register_buffer("edges", torch.from_numpy(np.hstack(parts)).long(), persistent=False)
        self.vectors = nn.Parameter(torch.randn(nodes, options.dim) / options.dim**0.5)
        self.relations = nn.Parameter(torch.zeros(relations, options.dim))

    def forward(self, nodes: Tensor) -> Tensor:
        heads, kinds, tails = self.edges
        vectors, steps = normalize(self.vectors), self.relations.index_select(0, kinds)
        for _ in range(self.options.layers):
            total = vectors.index_add(0, tails, vectors.index_select(0, heads) + steps)
            total = total.index_add(0, heads, vectors.index_select(0, tails) - steps)
            vectors = normalize(total)
        return vectors[nodes]
