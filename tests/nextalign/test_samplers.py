import numpy as np
import pytest
import torch
from scipy.special import expit

from alignkit import Queries
from alignkit_nextalign.samplers import ConsistencyDisparity, PositiveCorrelation

VECTORS = np.random.default_rng(0).normal(size=(13, 4))
SPANS = range(7), range(7, 13)
ENDS = 2, 7  # a seed, in joint numbers
FIRST, SECOND = VECTORS[:, :2], VECTORS[:, 2:]


def shares(method, side, graph, vectors=VECTORS):
    """How often each of the 13 nodes is drawn for one end of the seed."""
    generator, asked = torch.Generator().manual_seed(0), 4000
    queries = Queries(
        nodes=torch.full((asked,), ENDS[side]),
        partners=torch.full((asked,), ENDS[1 - side]),
        count=5,
        span=SPANS[graph],
        cross=side != graph,
        embed=lambda nodes: torch.tensor(vectors).float()[nodes],
        score=lambda query, drawn: (query * drawn).sum(-1),
        random=lambda *shape: torch.rand(asked, *shape, generator=generator),
        shared_random=lambda *shape: torch.rand(shape, generator=generator),
    )
    return np.bincount(method(queries).flatten(), minlength=13) / (5 * asked)


def sampler(kind, problem, **options):
    return kind(problem, kind.Options(**options), 0)


@pytest.mark.parametrize(
    ("kind", "side", "graph", "products"),
    [
        (ConsistencyDisparity, 0, 0, -FIRST @ FIRST[2]),
        (ConsistencyDisparity, 1, 1, -SECOND @ SECOND[7]),
        (ConsistencyDisparity, 0, 1, FIRST @ SECOND[2] + SECOND @ FIRST[2]),
        (ConsistencyDisparity, 1, 0, FIRST @ SECOND[7] + SECOND @ FIRST[7]),
        (PositiveCorrelation, 0, 1, VECTORS @ VECTORS[2]),
    ],
)
def test_negatives_follow_their_distribution(small, kind, side, graph, products):
    allowed = np.isin(np.arange(13), SPANS[graph]) & (np.arange(13) != ENDS[graph])
    expected = expit(products) * allowed
    found = shares(sampler(kind, small(), temperature=None).negatives, side, graph)
    assert found == pytest.approx(expected / expected.sum(), abs=0.015)
    assert not found[~allowed].any()


def test_cross_positives_are_the_partners_context_weighed_by_the_other_half(small):
    draws = sampler(ConsistencyDisparity, small(), temperature=None, contexts=200).positives
    expected = shares(draws, 1, 1) * expit(SECOND @ SECOND[2])
    assert shares(draws, 0, 1) == pytest.approx(expected / expected.sum(), abs=0.02)


def test_short_vectors_are_drawn_evenly_unless_there_is_a_temperature(small):
    short = VECTORS / np.abs(VECTORS).sum(1, keepdims=True) / 8
    raw, tempered = (
        shares(sampler(ConsistencyDisparity, small(), temperature=heat).negatives, 0, 1, short)[8:]
        for heat in (None, 0.5)
    )
    assert raw == pytest.approx(0.2, abs=0.015)
    assert tempered.max() > 3 * tempered.min()


@pytest.mark.parametrize("vectors", [np.zeros((13, 4)), VECTORS[:, :3], VECTORS * np.nan])
def test_any_vectors_and_the_smallest_pool_give_valid_negatives(small, vectors):
    found = shares(sampler(ConsistencyDisparity, small(), pool=2).negatives, 0, 1, vectors)
    assert found[8:].sum() == pytest.approx(1)
