from dataclasses import replace

import numpy as np
import pytest
import torch
from training_fakes import build

from alignkit import Sampler
from alignkit.training.batches import Batches


class Uniform(Sampler):
    def negatives(self, queries):
        return queries.uniform(queries.count)


def dealer(problem, weights, rank=0, ranks=1):
    encoder, sampler, _ = build(problem, sampler=Uniform, batch_size=10)
    batches = Batches(encoder, sampler, 0, rank, ranks)
    batches.set_anchors(torch.as_tensor(weights, dtype=torch.float32))
    return batches


def test_a_batch_depends_on_the_step_and_holds_only_weighted_seeds(problem):
    weights = np.arange(len(problem.seeds)) % 3 / 2
    batches = dealer(problem, weights)
    drawn = [batches.draw(step).seeds.tolist() for step in range(60)]
    assert drawn[5] == batches.draw(5).seeds.tolist() != drawn[6]
    assert all(len(set(rows)) == 10 for rows in drawn)
    assert set(np.ravel(drawn)) == set(np.flatnonzero(weights))
    shares = weights[drawn[0]] / weights[drawn[0]].sum()
    np.testing.assert_allclose(batches.draw(0).weights, shares, rtol=1e-6)


@pytest.mark.parametrize("weighted", [2, 7, 40])
def test_three_ranks_together_draw_what_one_does(problem, weighted):
    weights = np.linspace(1, 0.5, len(problem.seeds)) * (np.arange(len(problem.seeds)) < weighted)

    def drawn(rank, ranks):
        batch = dealer(problem, weights, rank, ranks).draw(3)
        nodes = [batch.pairs, batch.negatives(0, 1, 4), batch.positives(1, 1, 4)]
        assert 1 <= len(batch.seeds) <= -(-10 // ranks)
        return torch.cat([*nodes, batch.weights[:, None]], 1)[batch.weights > 0]

    assert torch.equal(torch.cat([drawn(rank, 3) for rank in range(3)]), drawn(0, 1))


@pytest.mark.parametrize(("side", "graph"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_positives_lie_within_two_steps_of_the_seeds_end(problem, side, graph):
    batch = dealer(problem, np.ones(len(problem.seeds))).draw(0)
    joined = (problem.source, problem.target)[graph].adjacency.toarray() > 0
    offset = graph * problem.source.size
    starts = batch.pairs[:, graph, None].numpy() - offset
    met = batch.positives(side, graph, 50).numpy() - offset
    assert (met != starts).all() and (met >= 0).all()
    assert (joined | joined @ joined)[starts, met].all()
    assert 0.5 < joined[starts, met].mean() < 0.9


def test_an_isolated_node_is_its_own_context(problem):
    none = np.empty(0, np.int32)
    bare = replace(problem.source, heads=none, tails=none, kinds=none)
    batch = dealer(replace(problem, source=bare), np.ones(len(problem.seeds))).draw(0)
    assert (batch.positives(0, 0, 3) == batch.pairs[:, :1]).all()
