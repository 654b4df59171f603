import numpy as np
import pytest
from scipy.special import expit

from alignkit import VectorScores
from alignkit.core.pairs import among
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit_basics.threshold import Threshold
from alignkit_cpuga.among_seeds import discriminate, unflattered
from alignkit_cpuga.handler import Cpuga
from alignkit_cpuga.mixture import log_odds, right_share
from alignkit_cpuga.rivals import FEATURES, _against_rivals
from alignkit_cpuga.witnesses import witnessed
from tests.cpuga.planted import Planted


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_the_prior_and_the_log_odds_of_two_gaussians_are_found(share):
    rng = np.random.default_rng(0)
    positive, mixed = rng.normal(3, 1, 2000), rng.normal(3 * (rng.random(4000) < share))
    assert right_share(positive, mixed) == pytest.approx(share, abs=0.04)
    scores = np.array([0.0, 1.5, 3])
    true = 3 * scores - 4.5 + np.log(share / (1 - share))
    assert expit(log_odds(scores, positive, mixed, share)) == pytest.approx(expit(true), abs=0.08)


def test_a_pair_is_set_against_all_nodes_but_its_partner():
    scores = VectorScores(np.ones((1, 1)), np.array([[5.0], [3], [2], [0]]))
    found = _against_rivals(scores, np.array([0, 0]), np.array([0, 2]))
    expected = [[5 - 5 / 3, 2, 0], [2 - 8 / 3, -3, -np.log(3)]]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_it_rejects_look_alikes_that_a_threshold_keeps():
    evidence = Planted(noise=0.2)
    sources, targets = evidence.problem.seeds.pairs[~evidence.right].T
    nudges = np.random.default_rng(1).normal(0, 0.3, (len(sources), 16)).astype(np.float32)
    evidence.target.numpy()[targets] = evidence.target.numpy()[sources] + nudges
    last = evidence.judged(Cpuga, unlabelled_pairs="seeds")[-1]
    assert evidence.f1(last) > evidence.f1(evidence.judged(Threshold)[-1]) + 0.1


def test_witnesses_tell_near_misses_and_do_not_flatter_the_fair_seeds():
    protocol = BenchmarkOptions(noise=0.3, noise_kind="near", trusted_fraction=0.5)
    inputs = load_dataset("demo", protocol, 0)
    seeds = inputs.problem.seeds
    right = among(seeds.pairs, inputs.truth.known)
    leads = witnessed(inputs.problem, seeds.trusted)[:, 1:].sum(1)

    def ahead(some, others):
        return (leads[some][:, None] > leads[others]).mean()

    assert ahead(right & ~seeds.trusted, ~right) > 0.85
    assert ahead(seeds.trusted, right & ~seeds.trusted) == pytest.approx(0.5, abs=0.08)


def test_nnpu_learns_which_feature_tells():
    rows = np.arange(900)
    fair, right = rows < 300, rows < 600
    features = np.random.default_rng(0).normal(size=(900, FEATURES)).astype(np.float32)
    features[:, -1] += np.where(right, 1.5, -1.5)
    frozen, trained = (
        (discriminate(features, fair, ~fair, 0.5, steps, 4)[0] > 0) == right for steps in (0, 30)
    )
    assert frozen[~fair].mean() < 0.6 < 0.85 < trained[~fair].mean()


@pytest.mark.parametrize("memorises", [True, False])
def test_a_seed_that_may_be_memorised_keeps_the_features_of_its_admission(memorises):
    evidence = Planted()
    evidence.fair = evidence.fair & (np.arange(400) >= 50 * memorises)
    handler = Cpuga(evidence.problem, Cpuga.Options(unlabelled_pairs="seeds"), 0)
    handler.judge(evidence)
    handler.state["passed"][-1] = True  # a wrong seed, on which the encoder then trains
    source, target = evidence.problem.seeds.pairs[-1]
    evidence.target[target] = evidence.source[source]
    features = unflattered(evidence, evidence.problem, handler.state, np.empty((400, 0)))
    assert (features[-1, 0] < 0) == memorises


@pytest.mark.parametrize("counts", [(1, 3, 3), (5, 0, 0), (20, 1, 0)])
def test_a_handful_of_seeds_is_enough_to_run_and_too_few_trusted_ones_are_told(counts):
    last = Planted(*counts).judged(Cpuga, unlabelled_pairs="seeds")[-1]
    assert ((last.probabilities >= 0) & (last.probabilities <= 1)).all()
    assert any("--trusted" in text for text in last.warnings) == (counts[0] == 1)
