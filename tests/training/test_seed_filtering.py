"""Evidence and rounds for an encoder with no parameters, and the checks on what comes back."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from alignkit import (
    AlignkitError,
    Encoder,
    Judgement,
    Matcher,
    Matching,
    NoiseHandler,
    VectorScores,
)
from alignkit.runs.factory import checked_embeddings, checked_matching
from alignkit.training.seed_filtering import filter_seeds


class Marks(Encoder):
    """Column m marks both ends of seed m, for as long as that is an anchor."""

    passes = 0

    def encode(self, anchors):
        self.passes += 1
        sides = [np.zeros((size, len(anchors)), np.float32) for size in self.problem.shape]
        for vectors, nodes in zip(sides, self.problem.seeds.pairs.T, strict=True):
            vectors[nodes, np.arange(len(anchors))] = anchors
        return VectorScores(*sides)


class Keeper(NoiseHandler):
    def start(self):
        return Judgement(np.ones(len(self.problem.seeds)))

    def judge(self, evidence):
        self.evidence = evidence
        return self.start()


@pytest.fixture
def encoder(problem):
    return Marks(problem, None, 0)


@pytest.fixture
def evidence(encoder, problem):
    handler = Keeper(problem, None, 0)
    assert len(filter_seeds(encoder, handler, 2, 0).history) == 2
    return handler.evidence


def test_evidence_costs_nothing_until_read_and_five_passes_in_all(encoder, evidence):
    assert encoder.passes == 0
    evidence.seeds()
    evidence.pairs(torch.arange(9), torch.arange(9))
    assert encoder.passes == 5


def test_no_seed_vouches_for_itself(encoder, evidence, problem):
    assert (encoder.encode(evidence.weights).at(*problem.seeds.pairs.T) == 1).all()
    assert not evidence.seeds()[1].any()


def test_a_handler_searches_each_seeds_rivals_with_that_seed_hidden(evidence, problem):
    parts = list(evidence.scores())
    assert sorted(np.concatenate([rows for rows, _ in parts])) == list(range(len(problem.seeds)))
    for rows, scores in parts:
        assert np.flatnonzero(scores.at(*problem.seeds.pairs.T) == 0).tolist() == rows.tolist()


def test_other_pairs_are_read_with_their_nodes_seeds_hidden(evidence, problem):
    sources, targets = torch.as_tensor(problem.seeds.pairs).T
    free = torch.as_tensor(np.setdiff1d(np.arange(problem.source.size), sources))
    rows = torch.arange(len(sources))
    features, scores = evidence.pairs(sources[:, None], torch.arange(problem.target.size))
    assert scores.shape == (len(sources), problem.target.size)
    assert not features[rows, :, rows].any()
    assert 0.7 < features[:, targets, rows].mean() < 0.9  # four folds in five remain anchors
    alone = torch.bincount(targets)[targets] == 1
    assert not evidence.pairs(free[:, None], targets)[0][:, rows, rows][:, alone].any()


def test_a_handler_that_never_revises_gets_no_rounds(encoder, problem):
    handler = type("Once", (Keeper,), {"revises": False})(problem, None, 0)
    assert filter_seeds(encoder, handler, 3, 0).history == []


def test_vectors_of_the_wrong_shape_are_named(problem):
    class Short(Marks):
        def encode(self, anchors):
            vectors = super().encode(anchors)
            return replace(vectors, target=vectors.target[1:])

    with pytest.raises(AlignkitError, match=r"Short\.encode returned vectors of shapes"):
        checked_embeddings(Short(problem, None, 0), Judgement(np.ones(len(problem.seeds))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pairs": np.array([0, 1])}, "pairs of shape"),
        ({"pairs": np.array([[0, 0], [1, 0]])}, "not one-to-one"),
        ({"pairs": np.array([[0, 0], [1, 10**6]])}, "outside the graphs"),
        ({"confidence": np.ones(3)}, r"confidence of shape \(3,\)"),
        ({"confidence": np.array([0.5, 2])}, r"outside \[0, 1\]"),
        ({"seed_confidence": np.ones(1)}, "seed_confidence of shape"),
        ({"scores": np.ones(3)}, "scores that are not"),
    ],
)
def test_a_faulty_matching_is_named(encoder, problem, change, message):
    class Faulty(Matcher):
        def match(self, scores, judgement):
            return replace(Matching(scores, np.array([[0, 0], [1, 1]]), np.ones(2)), **change)

    judgement = Judgement(np.ones(len(problem.seeds)))
    with pytest.raises(AlignkitError, match=rf"Faulty\.match returned .*{message}"):
        checked_matching(Faulty(problem, None, 0), encoder.encode(judgement.weights), judgement)
