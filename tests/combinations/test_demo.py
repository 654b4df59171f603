from itertools import product

import pytest
import torch

import alignkit
from tests.combinations.cases import (
    BASELINES,
    ENCODERS,
    EVERY,
    MATCHERS,
    PAIRWISE,
    SELF_TRAINING,
    TRAINABLE,
    Case,
    assemble,
    hits_over_chance,
    train,
)

pytestmark = pytest.mark.usefixtures("shared_consensus")
UNTRAINED = [case for case in EVERY if case.encoder not in TRAINABLE]


@pytest.mark.slow
@pytest.mark.parametrize("case", PAIRWISE + SELF_TRAINING + UNTRAINED, ids=str)
def test_scores_far_above_chance(case):
    encoder, _, record = train(case)
    assert hits_over_chance(encoder, record) > 10
    if encoder.trainable:  # an encoder built on the anchors' positions is above chance untrained
        before = assemble(case).build("encoder").parameters()
        assert not all(map(torch.equal, before, encoder.parameters()))


@pytest.mark.slow
@pytest.mark.parametrize("encoder", BASELINES)
def test_a_baseline_scores_far_above_chance(encoder):
    trained, _, record = train(Case(encoder, "none", "uniform"), rounds=1, steps_per_round=40)
    assert hits_over_chance(trained, record) > 10


@pytest.mark.slow
@pytest.mark.parametrize(("encoder", "matcher"), list(product(ENCODERS, MATCHERS)))
def test_any_matcher_follows_any_encoder(encoder, matcher, tmp_path):
    run = alignkit.train(Case(encoder, "trusted_only", matcher=matcher).recipe(), out=tmp_path)
    assert run.metrics["all_nodes"]["hits@10"] > 10 * 10 / run.problem.free(1).sum()
    assert len(run.matches) > run.problem.seeds.trusted.sum()
