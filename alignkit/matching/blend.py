"""Adds the evidence of names and attributes to a matcher's scores."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.matching.belief import LOOKALIKES, Belief, union
from alignkit.scores import SparseScores, VectorScores

CANDIDATES = 30  # for each node from the scores, so that Hits@30 keeps its meaning
RANDOM_PAIRS = 2000
TRUSTS = (0.01, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)


def blend(problem: Problem, scores: SparseScores | VectorScores, belief: Belief) -> SparseScores:
    """Log-odds for the candidates of either kind, whose evidence is taken to be independent."""
    free, size = (problem.free(0), problem.free(1)), problem.shape[1]
    listed = scores.shortlist(CANDIDATES, *free)
    pairs = union([listed, *(one.top(LOOKALIKES, *free) for one in belief.likeness)])
    values = belief.log_odds(*pairs.T)
    if len(listed):
        drawn = np.random.default_rng(0).integers(problem.shape, size=(RANDOM_PAIRS, 2))
        others = drawn[~among(drawn, pairs)]
        # Rivals thin out exponentially with the score, so its log-odds rise by about one for each
        # `spacing`, from a floor at which a pair is as good as random.
        lead = (scores.at(*np.r_[pairs, others].T) - np.median(listed.values)) / listed.spacing()
        evidence = np.logaddexp(0, lead + np.log(size / CANDIDATES), dtype=np.float64)
        ratios = size * np.exp(np.r_[values, belief.log_odds(*others.T)])
        values += _trust(problem, pairs[:, 0], evidence, ratios) * evidence[: len(pairs)]
    return SparseScores(problem.shape, pairs[:, 0], pairs[:, 1], values.astype(np.float32))


def _trust(problem: Problem, sources: Ints, evidence: Floats, ratios: Floats) -> float:
    """The factor on the scores' evidence under which they best predict which nodes are alike.

    Seeds cannot tell, since the encoder has trained on them. The likeness' likelihood `ratios` and
    `evidence` cover the candidates of `sources`, and then random pairs that stand for all others.
    """
    counts, size = np.bincount(sources), problem.shape[1]
    unseen = np.setdiff1d(np.flatnonzero(counts), problem.seeds.pairs[:, 0])

    def over_targets(terms: Floats) -> Floats:
        listed, others = np.split(terms, [len(sources)])
        rest = (size - counts) * others.sum() / max(len(others), 1)
        return (np.bincount(sources, listed) + rest)[unseen]

    def likelihood(factor: float) -> float:
        odds = np.exp(np.minimum(factor * evidence, 100))
        # The 1 allows for a node that has no partner.
        return float(np.log(1 + over_targets(odds * ratios) / over_targets(odds)).sum())

    return max(TRUSTS, key=likelihood)
