"""A step's seeds and random numbers, which depend on (seed, step) and not on the ranks."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from alignkit.core.errors import AlignkitError
from alignkit.training.contracts import Batch, Embed, Queries, Sampler, TrainableEncoder
from alignkit.training.self_training import PseudoLabels
from alignkit.training.split import WHOLE, Split


def stream(*keys: int) -> int:
    """A generator's seed, unrelated to that of any other keys."""
    return int(np.random.SeedSequence(keys).generate_state(1)[0])


def expect_shape(value: object, shape: tuple[int, ...], component: object, method: str) -> Tensor:
    if not isinstance(value, Tensor) or value.shape != shape:
        found = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
        raise AlignkitError(
            f"{type(component).__name__}.{method} returned {found}; "
            f"it must return a tensor of shape {shape}."
        )
    return value


class Batches:
    """Deals `rank` its slice of each step's batch. Ranks that `split` the columns each get all."""

    def __init__(
        self,
        encoder: TrainableEncoder,
        sampler: Sampler,
        seed: int,
        rank: int = 0,
        ranks: int = 1,
        split: Split = WHOLE,
    ) -> None:
        self.encoder, self.sampler, self.seed = encoder, sampler, seed
        self.rank, self.ranks, self.split = rank, ranks, split
        self.device = next(encoder.parameters()).device
        sources, targets = encoder.problem.shape
        self.spans = range(sources), range(sources, sources + targets)
        joint = encoder.problem.seeds.pairs + np.array([0, sources])
        self.pairs = self._seeds = torch.as_tensor(joint, device=self.device)
        #: Whether the encoder has asked the sampler for anything.
        self.sampled = False

    def set_anchors(self, anchors: Tensor, labels: PseudoLabels | None = None) -> None:
        """Take the seeds' weights (M,) for a round. Pseudo-labels train, but are no anchors."""
        self.pairs, self.anchors = self._seeds, anchors.to(self.device)
        with torch.no_grad():
            self.encoder.set_anchors(self.anchors)
        if labels is not None:
            joint = labels.pairs + np.array([0, self.spans[1].start])
            self.pairs = torch.cat([self.pairs, torch.as_tensor(joint, device=self.device)])
            self.anchors = torch.cat([self.anchors, self.anchors.new_tensor(labels.weights)])
        self.active = self.anchors.nonzero()[:, 0]

    @torch.no_grad()
    def seed_losses(self, anchors: Tensor, rows: Tensor, step: int) -> Tensor:
        """The losses of some seeds, whatever their weights, under the given anchors (M,)."""
        self.set_anchors(anchors)
        parts = rows.split(self.encoder.options.batch_size)
        return torch.cat([self.encoder.loss(StepBatch(self, part, step, False)) for part in parts])

    def generator(self, *keys: int) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(stream(self.seed, *keys))

    def draw(self, step: int, inspect: bool = False) -> "StepBatch":
        """With `inspect`, the sampler's nodes are checked too, which waits for the device."""
        rows, size = self.active, self.encoder.options.batch_size
        if len(rows) > size:
            keys = torch.rand(len(rows), generator=self.generator(step, 0), device=self.device)
            rows = rows[keys.topk(size).indices]
        return StepBatch(self, rows, step, inspect)


class StepBatch(Batch):
    """`weights` (B,) sums to 1 over all ranks' slices."""

    def __init__(self, batches: Batches, rows: Tensor, step: int, inspect: bool) -> None:
        self._batches, self._step, self._inspect = batches, step, inspect
        self._size, self._requests, self.split = len(rows), 0, batches.split
        start, stop = (len(rows) * (batches.rank + end) // batches.ranks for end in (0, 1))
        # A rank left without a seed still has to join the all-reduce: it repeats one at weight 0.
        self._share = slice(start, max(stop, start + 1))
        self.seeds, self.anchors = rows[self._share], batches.anchors
        self.pairs = batches.pairs[self.seeds]
        self.weights = self.anchors[self.seeds] * (stop > start) / self.anchors[rows].sum()

    def negatives(self, side: int, graph: int, count: int, embed: Embed | None = None) -> Tensor:
        return self._ask("negatives", self._queries(side, graph, count, embed))

    def positives(self, side: int, graph: int, count: int, embed: Embed | None = None) -> Tensor:
        return self._ask("positives", self._queries(side, graph, count, embed))

    def shared_random(self, *shape: int) -> Tensor:
        self._requests += 1
        return self._uniform(self._requests, 2)(*shape)

    def _queries(self, side: int, graph: int, count: int, embed: Embed | None) -> Queries:
        batches, encoder = self._batches, self._batches.encoder
        self._requests += 1
        own, shared = (self._uniform(self._requests, purpose) for purpose in (1, 2))
        return Queries(
            nodes=self.pairs[:, side],
            partners=self.pairs[:, 1 - side],
            count=count,
            span=batches.spans[graph],
            cross=graph != side,
            embed=embed or self._embed,
            score=encoder.score if side == 0 else lambda query, drawn: encoder.score(drawn, query),
            random=lambda *shape: own(self._size, *shape)[self._share],
            shared_random=shared,
        )

    def _embed(self, nodes: Tensor) -> Tensor:
        encoder = self._batches.encoder
        if self.split.ranks > 1:
            raise AlignkitError(
                f"{type(encoder).__name__} splits its columns, so its loss must pass the sampler "
                "an `embed` that joins them."
            )
        return encoder(nodes.flatten()).unflatten(0, nodes.shape)

    def _uniform(self, *keys: int) -> Callable[..., Tensor]:
        generator = self._batches.generator(self._step, *keys)
        return lambda *shape: torch.rand(shape, generator=generator, device=generator.device)

    def _ask(self, method: str, queries: Queries) -> Tensor:
        sampler, span = self._batches.sampler, queries.span
        self._batches.sampled = True
        with torch.no_grad():
            drawn = getattr(sampler, method)(queries)
        drawn = expect_shape(drawn, (len(queries.nodes), queries.count), sampler, method)
        if drawn.is_floating_point() or (
            self._inspect and ((drawn < span.start) | (drawn >= span.stop)).any()
        ):
            raise AlignkitError(
                f"{type(sampler).__name__}.{method} must return whole numbers in queries.span "
                f"({span.start} to {span.stop - 1})."
            )
        if self.split.ranks > 1:  # on unlike machines, rounding could tip a sampler's choice
            self.split.broadcast(drawn := drawn.contiguous(), 0)
        return drawn
