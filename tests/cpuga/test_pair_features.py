import numpy as np
import pytest
import torch

from alignkit import PairFeatures
from alignkit.review.evaluation.metrics import calibration_error
from tests.cpuga.planted import Planted


def by_score(features):
    return features[:, -1]


@pytest.mark.parametrize(("right", "wrong"), [(1000, 1000), (1800, 200), (200, 1800)])
@pytest.mark.parametrize("noise", [0.8, 1.5])
def test_probabilities_are_calibrated(right, wrong, noise):
    evidence = Planted(500, right, wrong, noise, nodes=6000)
    chances = PairFeatures(evidence, evidence.problem, 0).probabilities(by_score)
    untrusted = evidence.untrusted
    assert calibration_error(chances[untrusted], evidence.right[untrusted]) < 0.06


def test_seeds_that_are_all_wrong_get_next_to_no_credit():
    evidence = Planted(right=0, wrong=300)
    chances = PairFeatures(evidence, evidence.problem, 0).probabilities(by_score)
    assert chances[evidence.untrusted].mean() < 0.1


def test_a_memorised_seed_cannot_raise_its_own_confidence():
    evidence = Planted(2, 2, 0)
    evidence.fair, evidence.weights = np.arange(4) == 0, np.float32([0, 1, 1, 0])
    features, state = PairFeatures(evidence, evidence.problem, 0), {}
    features.confidence(np.full(4, 0.625), state)
    assert list(features.confidence(np.ones(4), state)[2:]) == [0.625, 1]


def test_a_corruption_replaces_exactly_one_end():
    evidence = Planted(2, 0, 0, nodes=3)
    features = PairFeatures(evidence, evidence.problem, 0)
    evidence.pairs = lambda sources, targets: (sources, targets)
    sources, targets = features.corrupt(torch.tensor([1]), 200)
    found = set(zip(sources[0].tolist(), targets[0].tolist(), strict=True))
    assert found == {(0, 1), (2, 1), (1, 0), (1, 2)}
