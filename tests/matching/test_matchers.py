from dataclasses import replace

import numpy as np
import pytest

from alignkit import Graph, Judgement, Problem, Seeds, SparseScores, VectorScores
from alignkit.core.pairs import among
from alignkit.core.registry import Registry
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.review.evaluation.metrics import calibration_error
from alignkit.runs.comparing import with_similarities
from alignkit.runs.recipe import Recipe
from alignkit_basics.matchers.csls import Csls
from alignkit_basics.matchers.nearest import Nearest
from alignkit_basics.matchers.sinkhorn import Sinkhorn

pytestmark = pytest.mark.usefixtures("shared_consensus")


class PartialSinkhorn(Sinkhorn):
    class Options(Sinkhorn.Options):
        partial: bool = True


every_matcher = pytest.mark.parametrize("matcher", [Nearest, Csls, Sinkhorn, PartialSinkhorn])


def seeds_of(pairs, trusted):
    pairs = np.array(pairs, np.int64).reshape(-1, 2)
    return Seeds(pairs, np.broadcast_to(trusted, len(pairs)), np.full(len(pairs), np.nan))


def match(matcher, problem, scores, weights=None, **options):
    weights = np.ones(len(problem.seeds)) if weights is None else np.array(weights)
    return matcher(problem, matcher.Options(**options), 0).match(scores, Judgement(weights))


def as_dict(matching):
    return dict(zip(map(tuple, matching.pairs.tolist()), matching.confidence, strict=True))


def hits(scores, inputs):
    return np.mean(scores.ranks(inputs.truth.test, [inputs.problem.free(1)]) == 1)


@pytest.fixture
def twins():
    """One graph twice. Nodes 60 and 61 are leaves of node 0, and nothing tells them apart."""
    rng = np.random.default_rng(0)
    heads, tails = np.c_[rng.integers(0, 60, (2, 200)), [[0, 0], [60, 61]]]
    graph = Graph(list(map(str, range(62))), heads, tails, 0 * heads)
    vectors = rng.normal(size=(62, 24))
    vectors[61] = vectors[60]
    scores = VectorScores(vectors, vectors, "l2")
    return Problem(graph, graph, seeds_of([(node, node) for node in range(10)], True)), scores


@pytest.fixture(scope="module")
def demo():
    return load_dataset("demo", BenchmarkOptions(), 0)


def spread_seeds(inputs, noise):
    """What a plain encoder gives: random vectors that the seeds share, mixed over two hops."""
    problem, rng = inputs.problem, np.random.default_rng(0)
    marks, sides = rng.normal(size=(len(problem.seeds), 128)), []
    for side, graph in enumerate([problem.source, problem.target]):
        vectors = noise * rng.normal(size=(graph.size, 128))
        vectors[problem.seeds.pairs[:, side]] = marks
        scale = (1 + graph.degrees[:, None]) ** -0.5
        for _ in range(2):
            vectors = scale * (graph.adjacency @ (scale * vectors) + scale * vectors)
        sides.append(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    return VectorScores(*sides)


@every_matcher
def test_clear_matches_are_sure_and_symmetric_leaves_are_not(matcher, twins):
    found = as_dict(match(matcher, *twins))
    assert np.mean([found[node, node] for node in range(10, 60)]) > 0.9
    assert all(confidence <= 0.5 for (source, _), confidence in found.items() if source >= 60)


@every_matcher
def test_seeds_compete_and_forbidden_pairs_stay_out(matcher, twins):
    problem, scores = twins
    pairs = [(0, 1), (2, 1), (3, 3), (3, 4), (5, 6), (7, 7), (7, 8)]
    problem = replace(
        problem, seeds=seeds_of(pairs, np.arange(7) == 0), forbidden=np.array([[20, 20]])
    )
    matching = match(matcher, problem, scores, [1, 1, 1, 1, 0.2, 0.6, 0.9])
    found = as_dict(matching)
    assert found[0, 1] == 1  # trust beats a better score
    assert found[3, 3] > 0.9  # at equal belief the score decides, and the graphs bear it out
    assert (7, 8) in found and (5, 5) in found and (20, 20) not in found
    assert all(len(set(nodes)) == len(found) for nodes in matching.pairs.T)


@every_matcher
@pytest.mark.parametrize("seeded", [0, 61, 62])
def test_with_no_seeds_or_nothing_left_to_match(matcher, twins, seeded):
    problem, scores = twins
    problem = replace(problem, seeds=seeds_of([(node, node) for node in range(seeded)], True))
    matching = match(matcher, problem, scores)
    assert (matching.pairs[:, 0] == matching.pairs[:, 1]).sum() >= max(seeded, 60)
    assert ((matching.confidence > 0) & (matching.confidence <= 1)).all()


@every_matcher
def test_scores_that_say_nothing_claim_next_to_nothing(matcher, demo):
    rng, seeds = np.random.default_rng(0), len(demo.problem.seeds)
    for scale in (0, 1):
        vectors = [scale * rng.normal(size=(size, 16)) for size in demo.problem.shape]
        matching = match(matcher, demo.problem, VectorScores(*vectors, "l2"))
        assert matching.confidence.sum() - seeds < 0.03 * demo.problem.source.size
        assert "Hardly any pair" in matching.warnings[0]


@every_matcher
@pytest.mark.parametrize("noise", [0.01, 0.5])
def test_confidence_is_a_probability(matcher, demo, noise):
    matching = match(matcher, demo.problem, spread_seeds(demo, noise))
    new = ~among(matching.pairs, demo.problem.seeds.pairs)
    right = among(matching.pairs, demo.truth.known)
    assert new.sum() > 200
    assert matching.confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert calibration_error(matching.confidence[new], right[new]) < 0.1


def test_csls_follows_its_equation(twins):
    problem, scores = twins
    problem = replace(problem, seeds=seeds_of([], True))
    scores = VectorScores(scores.source, scores.source[::-1] + 1)
    matrix = scores.source @ scores.target.T
    crowding = np.sort(matrix, 1)[:, -3:].mean(1)[:, None] + np.sort(matrix, 0)[-3:].mean(0)
    found = match(Csls, problem, scores, neighbours=3).scores.at(
        *np.indices((62, 62)).reshape(2, -1)
    )
    assert np.allclose(found, (matrix - crowding / 2).ravel(), atol=1e-4)


def test_correcting_for_hubs_ranks_better(demo):
    scores = spread_seeds(demo, 0.01)
    nearest, csls, *sinkhorn = (
        hits(match(matcher, demo.problem, scores).scores, demo)
        for matcher in (Nearest, Csls, Sinkhorn, PartialSinkhorn)
    )
    assert nearest < csls < min(sinkhorn)


def test_partial_sinkhorn_only_makes_nodes_dearer(twins):
    problem, scores = twins
    problem = replace(problem, seeds=seeds_of([], True))
    target = scores.target.copy()
    target[59] *= -1  # so the nodes 59 have no partner
    scores, pairs = VectorScores(scores.source, target, "l2"), np.indices((62, 62)).reshape(2, -1)
    csls, whole, partial = (
        match(matcher, problem, scores).scores.at(*pairs).reshape(62, 62)
        for matcher in (Csls, Sinkhorn, PartialSinkhorn)
    )
    assert whole[59, 59] > scores.at(*pairs).reshape(62, 62)[59, 59]
    prices = csls - partial
    assert prices.min() > -1e-3
    assert prices[59, 59] < prices[60, 60] / 2


def named(inputs, shuffle=False):
    problem, target = inputs.problem, inputs.problem.target
    if shuffle:
        wrong = target.labels["text"].shuffle(seed=0)
        target = replace(target, labels=target.labels.with_columns(wrong))
    return with_similarities(replace(problem, target=target), Recipe(names="text"), Registry())


@pytest.fixture(scope="module")
def with_names(demo):
    return named(demo)


def test_names_and_scores_together_beat_either(demo, with_names):
    problem, scores = with_names, spread_seeds(demo, 0.01)
    alone = max(hits(scores, demo), hits(problem.likeness["names"].top(10), demo))
    assert hits(match(Nearest, problem, scores).scores, demo) > alone + 0.05


def test_misleading_names_change_nothing(demo):
    scores = spread_seeds(demo, 0.01)
    assert match(Nearest, named(demo, shuffle=True), scores).scores is scores


@pytest.mark.slow
def test_names_work_without_seeds(demo):
    problem = named(replace(demo, problem=replace(demo.problem, seeds=seeds_of([], True))))
    rng = np.random.default_rng(0)
    scores = VectorScores(*(rng.normal(size=(size, 16)) for size in problem.shape))
    matching = match(Nearest, problem, scores)
    right = among(matching.pairs, demo.truth.known)
    assert right.sum() > 0.5 * len(demo.truth.known)
    assert matching.confidence.mean() == pytest.approx(right.mean(), abs=0.1)


def test_choosing_from_sparse_scores(demo, with_names):
    problem = with_names
    judgement = Judgement(np.ones(len(problem.seeds)))
    matcher, none = Nearest(problem, Nearest.Options(), 0), np.empty(0, int)
    few = matcher.choose(spread_seeds(demo, 0.01).top(3), judgement)
    empty = matcher.choose(SparseScores(problem.shape, none, none, np.empty(0)), judgement)
    assert hits(few.scores, demo) >= hits(empty.scores, demo) > 0.5
    assert len(few.scores) > len(empty.scores)


@pytest.mark.slow
def test_one_odd_seed_does_not_discredit_all_names(demo, with_names):
    problem = with_names
    worst = problem.likeness["names"].at(*problem.seeds.pairs.T).argmin()
    problem = replace(problem, seeds=seeds_of(problem.seeds.pairs[worst], True))
    blank = VectorScores(*(np.zeros((size, 4)) for size in problem.shape))
    assert hits(match(Nearest, problem, blank).scores, demo) > 0.5


def test_nodes_that_an_unlikely_choice_leaves_free_take_their_likely_candidates(twins):
    problem, scores = twins
    target = scores.target.copy()
    target[[20, 21]] = scores.source[[21, 20]] + 0.3 * scores.source[[20, 21]]
    misled = VectorScores(scores.source, target, "l2")
    assert misled.top(1).targets[[20, 21]].tolist() == [21, 20]
    found = as_dict(match(Nearest, problem, misled))
    assert found[20, 20] > 0.9 and found[21, 21] > 0.9
