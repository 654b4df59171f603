"""The base of the encoders whose nodes are free vectors, trained on samples of the edges."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor
from torch.nn.functional import normalize

from alignkit import Batch, Problem
from alignkit_basics.baselines.free import FreeVectors
from alignkit_basics.baselines.triples import GROUP, rows_of


class Shallow(FreeVectors):
    """A seed's loss is the distance between its ends, plus the loss of the step's edges."""

    class Options(FreeVectors.Options):
        pull: PositiveFloat = 0.1
        """The weight of the seeds' squared distance, beside that of the edges' loss."""

    ends: Tensor

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        ends = problem.seeds.pairs + np.array([0, problem.source.size])
        self.register_buffer("ends", torch.from_numpy(ends), persistent=False)

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        return {
            "dim": 4.0 * options.dim * sum(problem.shape) * 16,
            "edges": 4.0 * options.edges * (20 * options.dim + 8 * GROUP),
        }

    def forward(self, nodes: Tensor) -> Tensor:
        return normalize(rows_of(self.vectors, nodes), dim=-1)

    def stand_ins(self, batch: Batch) -> Tensor:
        """(n1 + n2,) whose vector each node uses in this step's edges: a seed's ends share one.

        A seed counts with the chance of its weight. The target's own vector follows by `pull`, so
        it is ready if a noise handler later drops the seed.
        """
        return self.replaced(batch, self.ends.flip(1), batch.anchors[: len(self.ends)])

    def replaced(self, batch: Batch, moves: Tensor, chances: Tensor) -> Tensor:
        """(n1 + n2,) every node, but for each of the `moves` (K, 2) its second for its first."""
        nodes = torch.arange(len(self.vectors), device=moves.device)
        wanted = torch.where(batch.shared_random(len(moves)) < chances, moves[:, 1], -1)
        chosen = torch.full_like(nodes, -1).scatter_reduce_(0, moves[:, 0], wanted, "amax")
        return torch.where(chosen < 0, nodes, chosen)

    @abstractmethod
    def edge_loss(self, batch: Batch, nodes: Tensor, kinds: Tensor) -> Tensor:
        """The mean loss of the edges that `Triples.draw` gave."""

    def loss(self, batch: Batch) -> Tensor:
        nodes, kinds = self.triples.draw(batch, self.options.edges)
        source, target = self(batch.pairs.T.flatten()).chunk(2)
        apart = (source - target).square().sum(1)
        return self.options.pull * apart + self.edge_loss(
            batch, self.stand_ins(batch)[nodes], kinds
        )
