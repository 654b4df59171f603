"""The relational encoder, and its loss over all nodes."""

from collections.abc import Mapping
from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from alignkit import Batch, InputError, Problem, TrainableEncoder
from alignkit_relational.layers import JointGraph, Proxies
from alignkit_relational.search import nearest

MASKS = 509  # dropout masks in a step, which the nodes share: drawing one for each is slow
ROWS = 4096  # nodes that pass through the proxy layer at once


class Relational(TrainableEncoder):
    """Attention over typed edges, trained against the nearest of all nodes (Dual-AMN)."""

    class Options(TrainableEncoder.Options):
        learning_rate: PositiveFloat = 0.01
        """RMSprop's step size."""
        batch_size: NonNegativeInt = 0
        """Pairs in a step, over all devices together. 0 takes 2,048 to 8,192, by the graphs."""
        negatives: PositiveInt = 2
        """The nearest nodes to each end of a pair, which stand for all nodes in the loss."""
        margin: NonNegativeFloat = 1.0
        """The lead in squared distance over every other node at which a pair's gradient ends."""
        dim: PositiveInt = 96
        """The width of a hop. A node's vector has 2 (layers + 1) hops."""
        start: Literal["random", "names", "features"] = "random"
        """What the nodes' vectors start from: chance, their names' spelling, or their numbers."""
        layers: PositiveInt = 2
        """Layers of relational attention."""
        proxies: NonNegativeInt = 0
        """Proxy vectors, of which the paper has 64. 0 leaves that layer out."""
        dropout: float = Field(0.3, ge=0, lt=1)
        """The share of a vector's coordinates that a step sets to zero."""
        sharpness: PositiveFloat = 30.0
        """The factor on the standardised violations in the loss."""
        pool: Annotated[int, Field(ge=100)] | None = None
        """The most nodes that a step searches, drawn anew each time: 20,000 to 48,000 if unset."""

    metric = "dot"

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, _sized(options, problem), seed)
        if sum(problem.shape) < 3:
            raise InputError("The encoder 'relational' needs a node besides the two of a seed.")
        self.graph = JointGraph(problem)

        def uniform(*shape: int, bound: float = 0.05) -> Tensor:
            return torch.empty(*shape, options.dim, device="cpu").uniform_(-bound, bound)

        self.nodes = nn.Parameter(self.started(uniform(self.graph.nodes), options.start))
        self.relations = nn.Parameter(uniform(self.graph.relations))
        self.attention = nn.Parameter(uniform(2, options.layers, bound=(6 / options.dim) ** 0.5))
        width = 2 * (options.layers + 1) * options.dim
        self.proxies = Proxies(options.proxies, width) if options.proxies else nn.Identity()

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        options = _sized(options, problem)
        edges = 2 * (len(problem.source.heads) + len(problem.target.heads))
        hops, row = 2 * (options.layers + 1), 4.0 * options.dim
        batch = min(options.batch_size, min(problem.shape)) * 2 * (1 + options.negatives)
        return {
            # The table, its gradient and moment; each hop, its gradient, and the embeddings.
            "dim": row * sum(problem.shape) * (6 + 4 * hops) + edges * (200 + 30 * hops),
            "batch_size": 12 * row * hops * batch,
        }

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.RMSprop(self.parameters(), self.options.learning_rate, 0.9, eps=1e-7)

    def splits_columns(self) -> bool:
        return not self.options.proxies

    def hops(self, split: Batch.Split) -> list[Tensor]:
        """Each (N, d): the mean of the nodes around, that of the relations, and their layers."""
        graph, hops = self.graph, []
        with torch.autocast(self.nodes.device.type, enabled=False):  # sparse products want float32
            normals = self.relations / split.norm(self.relations)[:, None]
            inputs = graph.around.means(self.nodes), graph.received.means(self.relations)
            for hidden, layers in zip(inputs, self.attention, strict=True):
                hops.append(hidden.tanh())
                for query in layers:
                    shares = graph.attention(split.sum(normals @ query))
                    hops.append(graph.reflect(hops[-1], normals, shares, split).tanh_())
        return hops

    def _embed(self, hops: list[Tensor], nodes: Tensor) -> Tensor:
        return self.proxies(torch.cat([hop.index_select(0, nodes) for hop in hops], 1))

    def forward(self, nodes: Tensor) -> Tensor:
        hops = self.hops(Batch.Split())
        return torch.cat(
            [functional.normalize(self._embed(hops, part)) for part in nodes.split(ROWS)]
        )

    def score(self, source: Tensor, target: Tensor) -> Tensor:
        return (source * target).sum(-1)

    def loss(self, batch: Batch) -> Tensor:
        """For a pair (a, b), logsumexp over k of s u_k / std(u), in both directions.

        u_k = margin + |a - b|^2 - |a - k|^2 for the other nodes k of both graphs, and u_b = 0.
        The paper also subtracts the mean of u, which has no gradient and so is left out. With
        s = 30 all but the few nearest k vanish from the sum, so only those get a gradient.
        """
        options, split, hops = self.options, batch.split, self.hops(batch.split)
        ends = torch.cat([batch.pairs, batch.pairs.flip(1)])  # (2 B, 2)
        rivals, spread = self._search(hops, ends, batch)
        nodes = torch.cat([batch.pairs.T.flatten(), rivals.flatten()])
        vectors = self._embed(hops, nodes)
        if self.training and options.dropout:
            kept = split.own(batch.shared_random(MASKS, len(hops), options.dim)).flatten(1)
            kept = kept >= options.dropout
            vectors = vectors * (kept / (1 - options.dropout)).index_select(0, nodes % MASKS)
        own, others = vectors.split([len(ends), rivals.numel()])
        sources, targets = own.chunk(2)
        apart = (sources - targets).square().sum(1).repeat(2)
        away = (others.unflatten(0, rivals.shape) - own[:, None]).square().sum(2)
        violations = functional.pad(options.margin + split.sum(apart[:, None] - away), (0, 1))
        losses = (options.sharpness / spread[:, None] * violations).logsumexp(1)
        return losses.unflatten(0, (2, -1)).mean(0)

    @torch.no_grad()
    def _search(self, hops: list[Tensor], ends: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The nearest nodes (2 B, k) and the spreads (2 B,) of the first nodes of `ends`.

        The hops are added up with random signs, which keeps squared distances in expectation (a
        count sketch) at a sixth of the width. Ranks that split the columns divide the queries.
        """
        split, dim = batch.split, self.options.dim
        signs = split.own(batch.shared_random(len(hops), dim) < 0.5) * 2.0 - 1
        sketch = torch.zeros_like(hops[0])
        for hop, sign in zip(hops, signs, strict=True):
            sketch.addcmul_(hop, sign)
        nodes, size = self.graph.nodes, min(self.graph.nodes, self.options.pool)
        pool = batch.shared_random(nodes).topk(size).indices
        count = min(self.options.negatives, size - 2)
        with torch.autocast(sketch.device.type, enabled=False):
            found = nearest(split.join(sketch, dim), split.own(ends, 0), pool, count)
        rivals, spread = (split.join(part, len(ends), 0) for part in found)
        return rivals, spread.clamp(min=1e-6)


def _sized(options: Relational.Options, problem: Problem) -> Relational.Options:
    """Every step passes over all nodes, so on large graphs it may as well learn and search more."""
    nodes = sum(problem.shape)
    batch_size = options.batch_size or min(max(nodes // 25, 2048), 8192)
    pool = options.pool or min(max(nodes // 4, 20_000), 48_000)
    return options.model_copy(update={"batch_size": batch_size, "pool": pool})
