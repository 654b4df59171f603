import numpy as np
import pytest

from alignkit import Judgement, VectorScores
from alignkit.core.pairs import among
from alignkit_nextalign.final import Final


def vectors(problem):
    random = np.random.default_rng(0)
    return VectorScores(*(random.normal(size=(n, 3)).astype(np.float32) for n in problem.shape))


def test_scores_are_the_fixed_point(small):
    problem, weights = small(), np.array([1, 0.7, 0], np.float32)
    given = vectors(problem)
    source, target = (v / np.linalg.norm(v, axis=1)[:, None] for v in (given.source, given.target))
    prior = 0.2 * source @ target.T
    prior[*problem.seeds.pairs.T] += weights
    first, second = (
        g.adjacency.toarray() / np.sqrt(np.outer(g.degrees, g.degrees).clip(1))
        for g in (problem.source, problem.target)
    )
    matcher = Final(problem, Final.Options(alpha=0.6, hops=40, prior=0.2), 0)
    scores = matcher.match(given, Judgement(weights)).scores
    found = scores.at(*np.indices(problem.shape).reshape(2, -1)).reshape(problem.shape)
    assert found == pytest.approx(0.6 * first @ found @ second + 0.4 * prior, abs=1e-5)


@pytest.mark.parametrize("columns", [256, 48])
def test_the_seeds_alone_find_partners_even_in_shared_columns(noisy, columns):
    problem = noisy.problem
    weights = among(problem.seeds.pairs, noisy.truth.known).astype(np.float32)
    matcher = Final(problem, Final.Options(prior=0, columns=columns), 0)
    scores = matcher.match(vectors(problem), Judgement(weights)).scores
    assert scores.source.shape[1] <= 3 * columns
    assert (scores.ranks(noisy.truth.test, [problem.free(1)]) <= 10).mean() > 0.5
