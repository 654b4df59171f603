"""The graph encoder of CPUGA and REA (CPUGA, Eq. 1-4)."""

from collections.abc import Callable, Mapping
from typing import Literal

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from alignkit import Batch, Problem, TrainableEncoder
from alignkit_basics.gcn.adjacency import adjacency
from alignkit_basics.gcn.distances import L1Distances
from alignkit_basics.gcn.layers import LayeredPropagation
from alignkit_basics.gcn.linear import LinearPropagation


class Gcn(TrainableEncoder):
    """One free vector for each node, mixed with its neighbours' by graph convolutions."""

    class Options(TrainableEncoder.Options):
        learning_rate: PositiveFloat = 0.03
        """Adam's step size."""
        negatives: PositiveInt = 2
        """Negatives for each end of a seed."""
        dim: PositiveInt = 200
        """The width of a node's vector."""
        start: Literal["random", "names", "features"] = "random"
        """What the nodes' vectors start from: chance, their names' spelling, or their numbers."""
        layers: PositiveInt = 2
        """Rounds of aggregation."""
        aggregation: Literal["mean", "attention"] = "mean"
        """How neighbours are pooled (Eq. 2): by the normalised adjacency, or by learned shares."""
        weights: bool = False
        """Give each layer a weight matrix (Eq. 3)."""
        activation: Literal["none", "leaky_relu"] = "none"
        """The function that follows each layer (Eq. 3)."""
        normalize: bool = True
        """Give all embeddings one length, such that unrelated ones are about 4.5 apart in L1."""
        functionality: bool = False
        """Weigh an edge by its relation's functionality, as the paper's authors do."""
        dropout: float = Field(0.0, ge=0, lt=1)
        """The share of the nodes whose own vectors a step leaves out."""
        own_negatives: NonNegativeInt = 0
        """Further negatives for each end of a seed, from that end's own graph."""

        @property
        def linear(self) -> bool:
            return self.aggregation == "mean" and self.activation == "none" and not self.weights

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        shape, generator = (sum(problem.shape), options.dim), torch.Generator().manual_seed(seed)
        start = torch.randn(shape, generator=generator, device="cpu")
        self.vectors = nn.Parameter(self.started(start.div_(options.dim**0.5), options.start))
        sizes = adjacency(problem, options.functionality), options.layers, options.dim
        self.propagation = (
            LinearPropagation(*sizes)
            if options.linear
            else LayeredPropagation(
                *sizes,
                attention=options.aggregation == "attention",
                weights=options.weights,
                activation=options.activation != "none",
            )
        )

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        nodes, row = sum(problem.shape), 4.0 * options.dim
        entries = nodes + 2 * (len(problem.source.heads) + len(problem.target.heads))
        # The vectors, their gradient, Adam's two moments, three buffers and the embeddings.
        tables = 9 if options.linear else 9 + 3 * options.layers
        messages = entries * (options.layers + 3) if options.aggregation == "attention" else 0
        batch = min(options.batch_size, len(problem.seeds)) * 2 * (1 + options.negatives)
        return {
            "dim": row * (tables * nodes + messages) + 60 * entries,
            "batch_size": 4 * row * min(batch, nodes) + 100 * batch,
        }

    def splits_columns(self) -> bool:
        return self.options.linear

    def _embedder(
        self, split: Batch.Split, heard: Tensor | None = None
    ) -> Callable[[Tensor], Tensor]:
        """Embeds (K,) nodes. Its calls share one pass over the graph."""
        rows = self.propagation(self.vectors, heard, split)
        if not self.options.normalize:
            return rows

        def embed(nodes: Tensor) -> Tensor:
            vectors = rows(nodes)
            lengths = split.norm(vectors)[:, None]
            return vectors * (4 / self.options.dim**0.5 / lengths)  # a margin suits every `dim`

        return embed

    def forward(self, nodes: Tensor) -> Tensor:
        return self._embedder(Batch.Split())(nodes)

    def loss(self, batch: Batch) -> Tensor:
        heard = None
        if self.training and self.options.dropout:
            heard = batch.shared_random(len(self.vectors)) >= self.options.dropout
        embed, count = self._embedder(batch.split, heard), self.options.negatives

        @torch.no_grad()
        def peek(nodes: Tensor) -> Tensor:
            vectors = batch.split.join(embed(nodes.flatten()), self.options.dim)
            return vectors.unflatten(0, nodes.shape)

        # Row b holds source b against its partner and false targets; row B + b is the reverse.
        drawn = torch.cat([batch.negatives(0, 1, count, peek), batch.negatives(1, 0, count, peek)])
        if own := self.options.own_negatives:
            kin = torch.cat([batch.negatives(side, side, own, peek) for side in (0, 1)])
            drawn = torch.cat([drawn, kin], dim=1)
        nodes = torch.cat([torch.cat([batch.pairs, batch.pairs.flip(1)]), drawn], dim=1)
        if nodes.is_cpu:
            distinct, nodes = nodes.unique(return_inverse=True)
        else:  # `unique` would wait for the device
            distinct = torch.arange(len(self.vectors), device=nodes.device)
        distances = batch.split.sum(L1Distances.apply(embed(distinct), nodes[:, 0], nodes[:, 1:]))
        violations = (distances[:, :1] - distances[:, 1:] + self.options.margin).relu()
        return violations.unflatten(0, (2, len(batch.pairs))).mean((0, 2))
