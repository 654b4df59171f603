import numpy as np
import pytest
import torch

from alignkit import Queries
from alignkit_rea.generator import reinforce_loss, sample
from alignkit_rea.handler import Rea
from alignkit_rea.sampler import Adversarial
from tests.cpuga.planted import Planted


def test_sampling_inverts_the_distribution():
    policy = torch.tensor([[0.2, 0.0, 0.5, 0.3]]).log()
    assert sample(policy, torch.tensor([[0, 0.19, 0.21, 0.69, 0.71, 1]])).tolist() == [
        [0, 0, 2, 2, 3, 3]
    ]


def test_reinforce_is_unbiased_whatever_the_baseline():
    logits = torch.tensor([0.25, 0.75]).log().requires_grad_()
    picks, rewards = torch.tensor([0, 1, 1, 1]), torch.tensor([1.0, 3.0])
    reinforce_loss(logits.log_softmax(0)[picks], rewards[picks], torch.tensor(7.0)).backward()
    # d E[r] / d logit_i = p_i (r_i - E[r]), with E[r] = 2.5
    assert (-logits.grad).tolist() == pytest.approx([0.25 * -1.5, 0.75 * 0.5])


@pytest.mark.parametrize("negatives", ["generator", "random", "hardest"])
def test_separates_seeds_with_small_features(negatives):
    evidence = Planted(scale=1e-4, noise=0.6)
    assert evidence.f1(evidence.judged(Rea, negatives=negatives)[-1]) > 0.9


def test_a_frozen_discriminator_fails():
    evidence = Planted(noise=0.6)
    assert evidence.f1(evidence.judged(Rea, alternations=0)[-1]) < 0.75


def test_a_lower_threshold_keeps_more():
    evidence = Planted(noise=1.5)
    low, high = (evidence.judged(Rea, 1, threshold=value)[0].weights for value in (0.01, 0.8))
    assert (low >= high).all()
    assert low.sum() > high.sum() + 50


def test_an_admitted_wrong_seed_is_evicted():
    evidence = Planted(noise=0.4)
    evidence.weights = evidence.right.astype(np.float32)
    evidence.weights[-1] = 1
    assert Rea(evidence.problem, Rea.Options(), 0).judge(evidence).weights[-1] == 0


def test_the_sampler_learns_to_draw_nearer_negatives():
    evidence, nodes = Planted(noise=1.5), torch.arange(400)
    table, generator = torch.cat([evidence.source, evidence.target]), torch.Generator()

    def random(*shape):
        return torch.rand(len(nodes), *shape, generator=generator)

    queries = Queries(
        nodes, nodes + 1000, 5, range(1000, 2000), True, table.__getitem__, None, random, None
    )
    sampler = Adversarial(evidence.problem, Adversarial.Options(), 0)

    def distance():
        return (table[sampler.negatives(queries)] - table[nodes, None]).abs().sum(2).mean()

    before = distance()
    for evidence.round in range(3):
        sampler.learn(evidence)
    assert distance() < 0.9 * before
