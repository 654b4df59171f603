"""The contracts of training.

Here nodes are numbered jointly: source node u is u, and target node v is n1 + v. Graph 0 is the
source and graph 1 the target.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from alignkit.arrays import Floats
from alignkit.core.contracts import Component, Encoder, SeedEvidence, Stateful
from alignkit.search import VectorScores
from alignkit.training import split as splitting
from alignkit.training.starts import Start, started
from alignkit.training.walks import Walks

Embed = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Queries:
    """A request to a sampler: `count` nodes of one graph for each of this rank's Q queries.

    Attributes:
        nodes: (Q,) the query nodes, all of one graph.
        partners: (Q,) the other end of each query's seed.
        span: the joint numbers of the graph to draw from.
        cross: whether that is the partners' graph rather than the queries' own.
        embed: the current vectors (..., d) of any nodes (...), without gradient.
        score: the encoder's score (...) for query vectors and drawn nodes' vectors, broadcast.
        random: `random(*shape)` gives (Q, *shape) uniform numbers, and a query gets the same ones
            however many ranks share the batch.
        shared_random: `shared_random(*shape)` gives uniform numbers that are equal on all ranks.
    """

    nodes: Tensor
    partners: Tensor
    count: int
    span: range
    cross: bool
    embed: Embed
    score: Callable[[Tensor, Tensor], Tensor]
    random: Callable[..., Tensor]
    shared_random: Callable[..., Tensor]

    @property
    def excluded(self) -> Tensor:
        """(Q,) the end of each seed that lies in `span`, which must not be drawn as a negative."""
        return self.partners if self.cross else self.nodes

    def uniform(self, count: int) -> Tensor:
        """(Q, count) nodes drawn evenly from `span`, leaving out each query's excluded node."""
        others = len(self.span) - 1
        drawn = self.span.start + (self.random(count) * others).long().clamp(max=others - 1)
        return drawn + (drawn >= self.excluded[:, None])


class Sampler(Component, Stateful, ABC):
    """Draws the nodes that a loss contrasts with a seed. Every rank has its own copy."""

    _walks: Walks | None = None

    def to(self, device: torch.device) -> None:
        """Move tensors to the training device. Called once, before the first draw."""

    @abstractmethod
    def negatives(self, queries: Queries) -> Tensor:
        """(Q, count) nodes of `queries.span`; never a query or its partner."""

    def positives(self, queries: Queries) -> Tensor:
        """(Q, count) context nodes of `queries.span`: by default, met within two steps of a walk.

        Walks start at the seed's end in that graph. A node with no neighbours is its own context.
        """
        if self._walks is None or self._walks.device != queries.nodes.device:
            self._walks = Walks(self.problem, queries.nodes.device)
        start = queries.excluded[:, None]
        first, second, length = queries.random(3, queries.count).unbind(1)
        near = self._walks.step(start, first)
        far = self._walks.step(near, second)
        return torch.where((length < 0.5) | (far == start), near, far)

    def learn(self, evidence: SeedEvidence) -> None:
        """Learn between rounds. It runs on rank 0, and the core sends the state to the others."""


class Batch(ABC):
    """This rank's B pairs for one step: seeds, and pseudo-labels if the recipe has a labeler.

    Attributes:
        seeds: (B,) their rows in the table of seeds. Pseudo-labels follow it, from row M on.
        pairs: (B, 2) their source and target nodes.
        anchors: the weight of each row: (M,), and longer if there is a pseudo-labeler.
        split: how the ranks divide the columns, for an encoder that `splits_columns`.
    """

    #: The class of `split`. `Batch.Split()` leaves the columns whole.
    Split: TypeAlias = splitting.Split

    seeds: Tensor
    pairs: Tensor
    anchors: Tensor
    split: splitting.Split = splitting.WHOLE

    @abstractmethod
    def negatives(self, side: int, graph: int, count: int, embed: Embed | None = None) -> Tensor:
        """(B, count) negatives in `graph` for the ends `pairs[:, side]`.

        An encoder that has already embedded the nodes passes `embed`, to spare a second pass.
        """

    @abstractmethod
    def positives(self, side: int, graph: int, count: int, embed: Embed | None = None) -> Tensor:
        """(B, count) context nodes in `graph` for the ends `pairs[:, side]`."""

    def shared_random(self, *shape: int) -> Tensor:
        """Fresh uniform numbers in [0, 1) that are equal on all ranks."""
        return torch.rand(shape, device=self.pairs.device)


class TrainableEncoder(Encoder, nn.Module):
    """An encoder with parameters. Only `forward` is required.

    Keep the graph in dense, non-persistent buffers, and never replace a parameter.
    """

    class Options(Encoder.Options):
        learning_rate: PositiveFloat = 0.01
        """Adam's step size."""
        batch_size: PositiveInt = 4096
        """Seeds in a step, over all devices together."""
        negatives: PositiveInt = 5
        """Negatives for each end of a seed."""
        margin: PositiveFloat = 3.0
        """The margin of the ranking loss."""

    trainable: ClassVar[bool] = True
    #: True if parameters can remember a seed (free node vectors), so that hiding it is no use.
    memorises: ClassVar[bool] = True
    #: How `encode` compares the vectors that `forward` gives.
    metric: ClassVar[Literal["dot", "l1", "l2"]] = "l2"
    #: The steps of the whole run, for a schedule. Set before `configure_optimizers` is called.
    planned_steps: int = 0

    def configure_optimizers(self) -> Any:
        """One optimiser and any schedulers, in Lightning's forms. An epoch is a round."""
        return torch.optim.Adam(self.parameters(), self.options.learning_rate, fused=True)

    def started(self, random: Tensor, start: Start) -> Tensor:
        """(n1 + n2, d) first node vectors: the `random` ones, or those of names or features."""
        if start == "random":
            return random
        return torch.from_numpy(started(self.problem, random.numpy(), start, self.seed))

    def splits_columns(self) -> bool:
        """Whether `loss` works while each rank holds a part of every parameter's last dimension.

        All ranks then get the whole batch, and combine their parts through `batch.split`. Other
        methods always see whole parameters. The answer counts only in the class that gives it.
        """
        return False

    def log(self, name: str, value: Tensor | float) -> None:
        """Add a number to the round's history, as the mean of the values that rank 0 gives."""
        logged = vars(self).setdefault("_logged", {})
        total, count = logged.get(name, (0.0, 0))
        value = value.detach().float().mean() if isinstance(value, Tensor) else float(value)
        logged[name] = total + value, count + 1

    def on_round_end(self, metrics: Mapping[str, float]) -> None:
        """Called on every rank after each round, with that round's row of the history."""

    def set_anchors(self, anchors: Tensor) -> None:
        """Take (M,) new seed weights, between steps. For encoders whose input depends on them."""

    @abstractmethod
    def forward(self, nodes: Tensor) -> Tensor:
        """(K, d) vectors for (K,) nodes, which may repeat."""

    def score(self, source: Tensor, target: Tensor) -> Tensor:
        """(...) scores for broadcast source and target vectors (..., d): minus the L1 distance."""
        return -(source - target).abs().sum(-1)

    def loss(self, batch: Batch) -> Tensor:
        """(B,) a loss for each seed, which the core weighs: margin ranking (CPUGA, Eq. 4)."""
        count = self.options.negatives
        drawn = batch.negatives(0, 1, count), batch.negatives(1, 0, count)
        nodes = torch.cat([batch.pairs, *drawn], dim=1)
        vectors = self(nodes.flatten()).unflatten(0, nodes.shape)
        source, target, false_targets, false_sources = vectors.split([1, 1, count, count], dim=1)
        false = torch.cat([self.score(source, false_targets), self.score(false_sources, target)], 1)
        return (false - self.score(source, target) + self.options.margin).relu().mean(1)

    def encode(self, anchors: Floats) -> VectorScores:
        device = next(self.parameters()).device
        with torch.no_grad():
            self.set_anchors(torch.as_tensor(anchors, dtype=torch.float32, device=device))
            vectors = self(torch.arange(sum(self.problem.shape), device=device))
        source, target = (part.cpu().numpy() for part in vectors.float().split(self.problem.shape))
        return VectorScores(source, target, self.metric, device=str(device))
