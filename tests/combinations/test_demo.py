from itertools import cycle

import pytest
import torch

import alignkit
from tests.combinations.cases import (
    BASELINES,
    ENCODERS,
    EVERY,
    HANDLERS,
    MATCHERS,
    SAMPLERS,
    SELF_TRAINING,
    TRAINABLE,
    Case,
    assemble,
    hits_over_chance,
    train,
)

pytestmark = pytest.mark.usefixtures("shared_consensus")
UNTRAINED = [case for case in EVERY if case.encoder not in TRAINABLE]
#: Each encoder meets each handler and sampler. Those two meet in test_two_processes.py.
TRAINED = [
    Case(encoder, HANDLERS[(turn + shift) % len(HANDLERS)], SAMPLERS[turn % len(SAMPLERS)])
    for shift, encoder in enumerate(TRAINABLE)
    for turn in range(max(len(HANDLERS), len(SAMPLERS)))
]
#: A matcher sees only vectors and their metric: the distances of `gcn`, or the others' products.
MATCHED = [
    (encoder, matcher)
    for matcher, other in zip(MATCHERS, cycle(name for name in ENCODERS if name != "gcn"))
    for encoder in ("gcn", other)
]


@pytest.mark.slow
@pytest.mark.parametrize("case", TRAINED + SELF_TRAINING + UNTRAINED, ids=str)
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
@pytest.mark.parametrize(("encoder", "matcher"), MATCHED)
def test_any_matcher_follows_either_kind_of_metric(encoder, matcher, tmp_path):
    run = alignkit.train(Case(encoder, "trusted_only", matcher=matcher).recipe(), out=tmp_path)
    assert run.metrics["all_nodes"]["hits@10"] > 10 * 10 / run.problem.free(1).sum()
    assert len(run.matches) > run.problem.seeds.trusted.sum()
