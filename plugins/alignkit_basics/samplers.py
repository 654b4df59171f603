"""Negative samplers that do not learn."""

from collections.abc import Mapping

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from alignkit import Problem, Queries, Sampler


class Uniform(Sampler):
    """Every node is as likely a negative as any other (CPUGA, Eq. 4)."""

    def negatives(self, queries: Queries) -> Tensor:
        return queries.uniform(queries.count)


class Degree(Sampler):
    """Draws nodes in proportion to a power of their degree."""

    class Options(Sampler.Options):
        power: NonNegativeFloat = 0.75
        """The power of the degree. An isolated node counts as having one neighbour."""

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        degrees = np.r_[problem.source.degrees, problem.target.degrees].clip(1)
        # Node i owns the stretch from bounds[i] to bounds[i + 1].
        self.bounds = torch.from_numpy(np.r_[0, np.cumsum(degrees**options.power)])

    def to(self, device: torch.device) -> None:
        self.bounds = self.bounds.to(device)

    def negatives(self, queries: Queries) -> Tensor:
        span, excluded = queries.span, queries.excluded[:, None]
        start, stop = self.bounds[span.start], self.bounds[span.stop]
        gap = self.bounds[excluded + 1] - self.bounds[excluded]
        points = start + queries.random(queries.count) * (stop - start - gap)
        points += gap * (points >= self.bounds[excluded])
        drawn = torch.searchsorted(self.bounds, points, right=True) - 1
        return drawn.clamp(span.start, span.stop - 1)


class Hard(Sampler):
    """Each negative is the nearest to the query, in L2, of a group of random nodes.

    All queries share the groups, so a step embeds few nodes and needs one matrix product.
    """

    class Options(Sampler.Options):
        pool: PositiveInt = 30
        """Random nodes in each group. More give harder negatives."""

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        return {"pool": 4.0 * len(problem.seeds) * options.pool * 5}

    def negatives(self, queries: Queries) -> Tensor:
        span, count = queries.span, queries.count
        # In a small graph, large groups would all give the same node.
        size = max(1, min(self.options.pool, len(span) // count))
        pool = (queries.shared_random(count, size) * len(span)).long().clamp(max=len(span) - 1)
        pool += span.start
        vectors = queries.embed(pool.flatten())
        nearness = torch.addmm(
            vectors.square().sum(1), queries.embed(queries.nodes), vectors.T, beta=-0.5
        )
        excluded = queries.excluded[:, None]
        nearness.masked_fill_(pool.flatten() == excluded, -torch.inf)
        drawn = pool.T.gather(0, nearness.unflatten(1, pool.shape).max(2).indices)
        return torch.where(drawn == excluded, queries.uniform(count), drawn)
