"""NeXtAlign under CPUGA, through the real training loop."""

from dataclasses import replace

import numpy as np
import pytest

import alignkit
from alignkit import Judgement
from alignkit.core.pairs import among
from alignkit.training.fit import fit
from alignkit.training.options import TrainerOptions
from alignkit_cpuga.handler import Cpuga
from alignkit_nextalign.encoder import NextAlign
from alignkit_nextalign.samplers import ConsistencyDisparity


@pytest.mark.slow
def test_a_wrong_anchor_that_was_admitted_is_evicted(noisy):
    problem = noisy.problem
    pairs, trusted = problem.seeds.pairs, problem.seeds.trusted
    right = among(pairs, noisy.truth.known)
    alone = np.all([np.bincount(nodes)[nodes] == 1 for nodes in pairs.T], 0)
    planted = np.flatnonzero(~right & alone)[:5]
    admitted = right.astype(np.float32)
    admitted[planted] = 1

    class Misled(Cpuga):
        """Keeps the planted seeds among the anchors for two rounds of training."""

        def start(self):
            return Judgement(admitted)

        def judge(self, evidence):
            judgement = super().judge(evidence)
            return replace(judgement, weights=admitted) if evidence.round == 0 else judgement

    encoder = NextAlign(problem, NextAlign.Options(dim=64), 0)
    merged = encoder.encode(admitted).at(*pairs[planted].T)
    assert merged == pytest.approx(1, abs=1e-5)  # as anchors they look perfect

    sampler = ConsistencyDisparity(problem, ConsistencyDisparity.Options(), 0)
    options = TrainerOptions(accelerator="cpu", rounds=4, steps_per_round=10)
    weights = fit(
        encoder, sampler, Misled(problem, Cpuga.Options(), 0), options, 0
    ).judgement.weights
    assert not weights[planted].any()
    assert weights[right & ~trusted].mean() > 0.8
    assert (encoder.encode(weights).at(*pairs[planted].T) < 0.7).all()


def test_the_recipe_filters_the_seeds_of_phone_email(data_folder, tmp_path):
    overrides = {"data.dataset": "networks/phone-email_0.2", "trainer.rounds": 4}
    metrics = alignkit.train("nextalign_cpuga", overrides, out=tmp_path / "run").metrics
    assert metrics["seeds"]["f1"] > 0.85
    assert metrics["all_nodes"]["hits@10"] > 0.25
