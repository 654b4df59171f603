import numpy as np
import pytest
import torch

from alignkit import Graph, Problem, Queries, Seeds
from alignkit_basics.samplers import Degree, Hard, Uniform

#: Degrees 3, 2, 2, 1 and 0. In the target these nodes are numbered 5 to 9.
GRAPH = Graph(list("abcde"), np.array([0, 0, 0, 1]), np.array([1, 2, 3, 2]), np.zeros(4, int))
PROBLEM = Problem(GRAPH, GRAPH, Seeds(np.array([[1, 1]]), np.array([True]), np.array([np.nan])))
PLACES = torch.tensor([0, 0.2, 0, 0, 0, 9, 0.2, 3, 1, -2])[:, None]


def draw(sampler, queries=20_000, cross=True, seed=0):
    generator, nodes = torch.Generator().manual_seed(seed), torch.full((queries,), 1)

    def shared(*shape):
        return torch.rand(shape, generator=generator)

    def own(*shape):
        return shared(queries, *shape)

    span = range(5, 10) if cross else range(5)
    request = Queries(nodes, nodes + 5, 1, span, cross, PLACES.__getitem__, None, own, shared)
    return sampler.negatives(request).flatten() - span.start


@pytest.mark.parametrize("cross", [True, False])
@pytest.mark.parametrize(
    ("kind", "options", "weights"),
    [
        (Uniform, {}, [1, 0, 1, 1, 1]),
        (Degree, {"power": 1}, [3, 0, 2, 1, 1]),
        (Degree, {"power": 2}, [9, 0, 4, 1, 1]),
    ],
)
def test_frequencies(kind, options, weights, cross):
    counts = draw(kind(PROBLEM, kind.Options(**options), 0), cross=cross).bincount().numpy()
    assert counts[1] == 0
    assert counts / counts.sum() == pytest.approx(np.array(weights) / sum(weights), abs=0.015)


def test_hard_draws_the_nearest_of_its_pool_but_never_the_partner():
    sampler = Hard(PROBLEM, Hard.Options(pool=5), 0)
    counts = torch.cat([draw(sampler, 1, seed=seed) for seed in range(500)]).bincount(minlength=5)
    # By distance the nodes run 1 (the partner), 3, 4, 2, 0. The k-th other one wins if the pool
    # holds it and none nearer.
    expected = {node: (1 - k / 5) ** 5 - (1 - (k + 1) / 5) ** 5 for k, node in enumerate([3, 4, 2])}
    assert counts[1] == 0
    assert {node: counts[node].item() / 500 for node in expected} == pytest.approx(
        expected, abs=0.05
    )
