"""Consensus on generated graphs, whose truth is complete."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import breadth_first_order

from alignkit import Seeds, VectorScores
from alignkit.core.pairs import among
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.model.consensus.handler import ConsensusHandler
from alignkit.model.consensus.matcher import ConsensusMatcher
from alignkit.model.consensus.propagation import Propagation
from alignkit.review.evaluation.metrics import calibration_error


def judge(problem, **options):
    return ConsensusHandler(problem, ConsensusHandler.Options(**options), 0).start()


def claimed(judgement):
    sure = judgement.beliefs.select(judgement.beliefs.values > 0.5)
    return np.c_[sure.sources, sure.targets], sure.values


@pytest.mark.parametrize(
    "shape",
    [{"relations": 12}]
    + [
        pytest.param(shape, marks=pytest.mark.slow)
        for shape in ({}, {"noise": 0.8}, {"target_share": 3}, {"hub": 500})
    ],
    ids=str,
)
def test_finds_matches_and_wrong_seeds_with_honest_confidence(generated, shape):
    inputs = generated(**shape)
    judgement, known = judge(inputs.problem), inputs.truth.known
    pairs, confidence = claimed(judgement)
    right, right_seeds = among(pairs, known), among(inputs.problem.seeds.pairs, known)
    assert right.sum() > 0.75 * len(known)
    assert calibration_error(confidence, right) < 0.05
    assert np.mean((judgement.weights > 0.5) == right_seeds) > 0.95
    assert judgement.confidence.mean() == pytest.approx(right_seeds.mean(), abs=0.04)
    assert not judgement.warnings


def test_matches_spread_from_seeds_in_one_corner_of_a_sparse_graph(data_folder):
    protocol = BenchmarkOptions(train_fraction=0.4, noise=0.3, trusted_fraction=0)
    inputs = load_dataset("openea/D_Y_15K_V1", protocol, 0)
    source, seeds = inputs.problem.source, inputs.problem.seeds
    nearest_first = breadth_first_order(source.adjacency, np.argsort(-source.degrees)[300])[0]
    corner = nearest_first[np.isin(nearest_first, seeds.pairs[:, 0])][:300]
    rows = np.isin(seeds.pairs[:, 0], corner)
    seeds = Seeds(seeds.pairs[rows], seeds.trusted[rows], seeds.prior[rows])
    pairs, _ = claimed(judge(replace(inputs.problem, seeds=seeds)))
    assert among(pairs, inputs.truth.known).sum() > 0.5 * len(inputs.truth.known)


def test_seeds_without_signal_are_reported_and_nothing_is_claimed(generated):
    judgement = judge(generated(400, 1500, noise=0, shuffled_seeds=True).problem)
    assert "no signal" in judgement.warnings[0]
    assert not len(claimed(judgement)[0])
    assert not judgement.weights.any()


def test_unrelated_graphs_are_reported_even_with_trusted_seeds(generated):
    problem = generated(400, 1500, noise=0).problem
    seeds = replace(problem.seeds, trusted=np.ones(len(problem.seeds), bool))
    other = generated(400, 1500, seed=1).problem.target
    judgement = judge(replace(problem, target=other, seeds=seeds))
    assert "no signal" in judgement.warnings[0]
    assert not len(claimed(judgement)[0])


def test_a_forbidden_pair_gets_no_belief(generated):
    inputs = generated(300, 1500)
    forbidden = inputs.truth.test[:20]
    beliefs = judge(replace(inputs.problem, forbidden=forbidden)).beliefs
    assert (beliefs.at(*forbidden.T) <= 0).all()
    assert np.mean(beliefs.at(*inputs.truth.test[20:].T) > 0.5) > 0.8


def test_the_number_of_threads_changes_nothing(generated, monkeypatch):
    problem = generated(relations=5).problem
    results = []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(judge(problem, rounds=2, max_rounds=2, final_rounds=1).beliefs.values)
    np.testing.assert_array_equal(*results)


def test_an_encoder_counts_as_far_as_it_knows_pairs_that_it_was_not_given(generated):
    inputs = generated(500, 1200, overlap=0.5)
    problem, known, rng = inputs.problem, inputs.truth.known, np.random.default_rng(0)
    judgement, wanted = judge(problem), known[~among(known, problem.seeds.pairs)]

    def knowing(pairs, noise=0.0):
        left, right = (rng.normal(size=(size, 64)) for size in problem.shape)
        right[pairs[:, 1]] = left[pairs[:, 0]] + noise * rng.normal(size=(len(pairs), 64))
        return VectorScores(*(x / np.linalg.norm(x, axis=1, keepdims=True) for x in (left, right)))

    def f1(scores, **options):
        matcher = ConsensusMatcher(problem, ConsensusMatcher.Options(**options), 0)
        pairs = matcher.match(scores, judgement).pairs
        pairs = pairs[~among(pairs, problem.seeds.pairs)]
        return 2 * among(pairs, known).sum() / (len(pairs) + len(wanted))

    alone = f1(knowing(known), prior=0)
    assert alone < 0.6
    assert f1(knowing(known)) > 0.95
    assert f1(knowing(known, noise=1.5)) > alone + 0.15
    sure_of_nonsense = knowing(np.column_stack([rng.permutation(min(problem.shape)) for _ in "uv"]))
    of_edges = Propagation(problem, Propagation.Options(), 0).encode(judgement.weights)
    for useless in (knowing(problem.seeds.pairs), sure_of_nonsense, of_edges):
        assert f1(useless) == pytest.approx(alone, abs=0.06)
