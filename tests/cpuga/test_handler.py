import numpy as np
import pytest

import alignkit
from alignkit_basics.threshold import Threshold
from alignkit_cpuga.handler import Cpuga
from tests.cpuga.planted import Planted


@pytest.mark.parametrize("scale", [1e-4, 1, 100])
def test_separates_seeds_at_any_scale_of_features(scale):
    evidence = Planted(scale=scale)
    assert evidence.f1(evidence.judged(Cpuga)[-1]) > 0.93


def test_a_small_prior_does_not_make_it_reject_everything():
    evidence = Planted()
    assert evidence.f1(evidence.judged(Cpuga, prior=0.001)[-1]) > 0.9


@pytest.mark.slow
def test_the_curriculum_admits_the_easy_seeds_first():
    evidence = Planted()
    first, *_, last = evidence.judged(Cpuga, rounds=3)
    unpaced = evidence.judged(Cpuga, rounds=3, curriculum=False)[0]
    assert first.weights.sum() + 40 < min(last.weights.sum(), unpaced.weights.sum())
    assert evidence.right[first.weights > 0].all()


@pytest.mark.slow
def test_the_threshold_only_falls():
    thresholds = [j.metrics["threshold"] for j in Planted(noise=1.3).judged(Cpuga, rounds=5)]
    assert thresholds == sorted(thresholds, reverse=True)
    assert thresholds[-1] < thresholds[0]


def test_a_frozen_discriminator_is_worse_unless_the_score_is_added():
    evidence = Planted()
    trained, frozen, added = (
        evidence.f1(evidence.judged(Cpuga, prior=0.2, **options)[-1])
        for options in ({}, {"steps": 0}, {"steps": 0, "add_score": True})
    )
    assert frozen + 0.05 < min(trained, added)


def test_a_rise_of_all_logits_admits_no_wrong_seeds():
    class Rising(Cpuga):
        def _train(self, *arguments):
            discriminator, rise = super()._train(*arguments), 20 * ("threshold" in self.state)
            return lambda features: discriminator(features) + rise

    evidence = Planted()
    assert evidence.f1(evidence.judged(Rising, prior=0.2)[-1]) > 0.93


def test_a_strong_penalty_on_few_trusted_pairs_leaves_it_working():
    evidence = Planted(trusted=20)
    assert evidence.f1(evidence.judged(Cpuga, prior=0.2, weight_decay=100)[-1]) > 0.9


def test_a_plain_threshold_separates_seeds():
    evidence = Planted()
    assert evidence.f1(evidence.judged(Threshold)[-1]) > 0.93


def test_fixed_thresholds_follow_the_papers_pace():
    judgements = Planted().judged(Cpuga, a=15, b=8, c=20, prior=0.1)
    thresholds = [judgement.metrics["threshold"] for judgement in judgements]
    assert thresholds == pytest.approx([23, 22.61], abs=0.01)


def test_the_prior_is_the_positives_share_of_the_batch():
    last = Planted(noise=0.3).judged(Cpuga, rounds=3, positives=100, unlabelled=400)[-1]
    assert last.metrics["prior"] == pytest.approx(0.2, abs=0.04)


def test_an_admitted_wrong_seed_is_evicted():
    evidence = Planted(noise=0.4)
    evidence.weights = evidence.right.astype(np.float32)
    evidence.weights[-1] = 1
    assert Cpuga(evidence.problem, Cpuga.Options(), 0).judge(evidence).weights[-1] == 0


@pytest.mark.parametrize("counts", [(1, 3, 3), (5, 0, 0), (20, 1, 0)])
def test_a_handful_of_seeds_is_enough_to_run(counts):
    confidence = Planted(*counts).judged(Cpuga, prior_steps=2)[-1].confidence
    assert ((confidence >= 0) & (confidence <= 1)).all()


@pytest.mark.parametrize("name", ["cpuga", "rea", "threshold", "trusted_only"])
def test_refuses_to_start_without_trusted_pairs(name, tmp_path):
    overrides = ["benchmark.trusted_fraction=0", f"noise_handler={name}"]
    with pytest.raises(alignkit.InputError, match="--trusted"):
        alignkit.train("cpuga", overrides, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_filtering_helps_on_the_demo(tmp_path, shared_consensus):
    small = {"encoder.dim": 64, "trainer.rounds": 7, "trainer.rejoin_rounds": 2}
    metrics = {
        name: alignkit.train("cpuga", small | {"noise_handler": name}, out=tmp_path / name).metrics
        for name in ("cpuga", "none", "trusted_only")
    }
    cpuga, everything, trusted = (found["matches"] for found in metrics.values())
    assert cpuga["precision"] > everything["precision"] + 0.1
    assert cpuga["recall"] > trusted["recall"] + 0.05
    assert metrics["cpuga"]["seeds"]["precision"] > 0.7


@pytest.mark.parametrize(("given", "used"), [(0.9, 0.5), (0.3, 0.3)])
def test_a_fixed_prior_is_logged_as_it_was_used_and_a_change_is_told(given, used):
    (judgement,) = Planted().judged(Cpuga, rounds=1, prior=given, steps=0)
    assert judgement.metrics["prior"] == used
    assert ["0.5 was used" in text for text in judgement.warnings] == [True] * (given != used)
