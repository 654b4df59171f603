"""Encoders in which a relation is a translation: head + relation = tail (TransE)."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from alignkit import Batch, Problem
from alignkit_basics.baselines.shallow import Shallow
from alignkit_basics.baselines.triples import Truncation, energies, rows_of


class Translation(Shallow):
    """Adds a vector for each relation. A triple's energy is |h + r - t|^2, for unit h and t."""

    class Options(Shallow.Options):
        edges: PositiveInt = 16384
        """Triples in a step, half from each graph."""
        truncation: Truncation = 64
        """Each corruption is the likeliest of this many."""

    def __init__(self, problem: Problem, options: Shallow.Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.relations = nn.Parameter(self.random(sum(self.triples.relations)) / 10)

    def energies(self, nodes: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
        ends, relations = rows_of(normalize(self.vectors), nodes), rows_of(self.relations, kinds)
        return energies(ends, relations, self.options.truncation)


class ITransE(Translation):
    """TransE on both graphs, whose seeds share their vectors (ITransE)."""

    class Options(Translation.Options):
        margin: PositiveFloat = 1.5
        """How far a corrupted triple's energy must lie above the true one's."""

    def edge_loss(self, batch: Batch, nodes: Tensor, kinds: Tensor) -> Tensor:
        true, false = self.energies(nodes, kinds)
        return (true + self.options.margin - false).relu().mean()


class AlignEA(Translation):
    """TransE with limits on the energies, in which a seed's ends swap their triples (AlignEA)."""

    class Options(Translation.Options):
        margin: PositiveFloat = 2.0
        """The energy above which a corrupted triple costs nothing."""
        balance: PositiveFloat = 1.0
        """The weight of the corrupted triples, all together, beside the true one."""

    def stand_ins(self, batch: Batch) -> Tensor:
        chances = batch.anchors[: len(self.ends)].repeat(2) / 2
        return self.replaced(batch, torch.cat([self.ends, self.ends.flip(1)]), chances)

    def edge_loss(self, batch: Batch, nodes: Tensor, kinds: Tensor) -> Tensor:
        true, false = self.energies(nodes, kinds)
        options = self.options
        return (true - 0.01).relu().mean() + options.balance * (
            options.margin - false
        ).relu().mean()


class MTransE(ITransE):
    """A TransE space for each graph, and a linear map from the source's to the target's."""

    class Options(ITransE.Options):
        pull: PositiveFloat = 1.0
        """The weight of the seeds' squared distance, beside that of the triples' loss."""

    def __init__(self, problem: Problem, options: Shallow.Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.map = nn.Parameter(torch.eye(options.dim, device="cpu"))

    def forward(self, nodes: Tensor) -> Tensor:
        own = super().forward(nodes)
        return torch.where(
            nodes[:, None] < self.problem.source.size, normalize(own @ self.map), own
        )

    def stand_ins(self, batch: Batch) -> Tensor:
        return torch.arange(len(self.vectors), device=self.vectors.device)
