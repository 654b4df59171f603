"""Samplers that draw by the inner products between vectors, or between their halves."""

from dataclasses import replace

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import logsigmoid

from alignkit import Queries, Sampler


class PositiveCorrelation(Sampler):
    """Negatives in proportion to sigmoid(inner product): the nodes most like the query."""

    class Options(Sampler.Options):
        pool: int = Field(128, ge=2)
        """The random nodes, new in each step, among which negatives are drawn."""
        temperature: PositiveFloat | None = 0.5
        """In standard deviations of a query's inner products. The slides: null, for raw ones."""

    def negatives(self, queries: Queries) -> Tensor:
        span, size = queries.span, min(self.options.pool, len(queries.span))
        # Evenly spaced from a random start, so that no node comes twice. Node order is random.
        start = (queries.shared_random(1) * len(span)).long()
        steps = torch.arange(size, device=start.device) * len(span) // size
        pool = span.start + (start + steps) % len(span)
        products = self._probe(queries) @ queries.embed(pool).T
        return pool[self._draw(queries, products, pool == queries.excluded[:, None])]

    def _probe(self, queries: Queries) -> Tensor:
        """(Q, d) vectors whose inner products with the nodes go into the sigmoid."""
        return queries.embed(queries.nodes)

    def _draw(self, queries: Queries, products: Tensor, barred: Tensor | None = None) -> Tensor:
        """(Q, count) columns of `products` (Q, P), drawn in proportion to their sigmoids."""
        logits = products.float()
        if self.options.temperature is not None:
            spread, mean = torch.std_mean(logits, 1, correction=0, keepdim=True)
            logits = (logits - mean) / (self.options.temperature * spread.clamp(min=1e-6))
        logits = logsigmoid(logits.nan_to_num())
        if barred is not None:
            logits = logits.masked_fill(barred, -torch.inf)
        totals = logits.softmax(1).cumsum(1)
        uniform = queries.random(queries.count).contiguous()
        drawn = torch.searchsorted(totals / totals[:, -1:], uniform, right=True)
        return drawn.clamp(max=totals.shape[1] - 1)


class ConsistencyDisparity(PositiveCorrelation):
    """NeXtAlign's four distributions, on the halves of any encoder's vectors.

    For a query a and a node b, with 1 the half that belongs to the query's graph and 2 the other:

        p_d   within, positive   met within two steps of a walk from a
        p_n   within, negative   sigmoid(-a1' b1)
        p_dc  across, positive   sigmoid(a2' b2), among nodes met on walks from a's partner
        p_nc  across, negative   sigmoid(a1' b2 + a2' b1)
    """

    class Options(PositiveCorrelation.Options):
        contexts: PositiveInt = 2
        """The walks from a query's partner among whose ends p_dc chooses."""

    def positives(self, queries: Queries) -> Tensor:
        if not queries.cross:
            return super().positives(queries)
        met = super().positives(replace(queries, count=self.options.contexts))
        probe = _half(queries.embed(queries.nodes), queries)
        products = torch.einsum("qd,qpd->qp", probe, queries.embed(met))
        return met.gather(1, self._draw(queries, products))

    def _probe(self, queries: Queries) -> Tensor:
        vectors = queries.embed(queries.nodes)
        if queries.cross:
            return vectors.roll(vectors.shape[1] // 2, 1)
        return -_half(vectors, queries)


def _half(vectors: Tensor, queries: Queries) -> Tensor:
    """The vectors with zeros outside the half that belongs to the graph drawn from."""
    second = torch.arange(vectors.shape[1], device=vectors.device) >= vectors.shape[1] // 2
    return vectors * (second == (queries.span.start > 0))
