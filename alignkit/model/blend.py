"""Adds the evidence of names and fields to a matcher's scores."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among, distinct
from alignkit.core.problem import Problem
from alignkit.search import SparseScores, VectorScores

CANDIDATES = 30  # for each node from the scores, so that Hits@30 keeps its meaning
RANDOM_PAIRS = 2000
TRUSTS = (0.01, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)
FEW_SEEDS = 10  # fewer cannot show that the fields mislead
LARGEST = 100  # a log-odds that still leaves room to multiply


def blend(
    problem: Problem, scores: SparseScores | VectorScores, seeds: Ints
) -> SparseScores | VectorScores:
    """Log-odds for the candidates of the scores and of the fields, taken to be independent.

    The scores stay as they are if the fields do not tell the believed `seeds` (K, 2) from chance.
    """
    fields, free, size = problem.fields, (problem.free(0), problem.free(1)), problem.shape[1]
    if fields is None:
        return scores
    rng = np.random.default_rng(0)
    drawn = rng.integers(problem.shape, size=(RANDOM_PAIRS, 2))
    if len(seeds) >= FEW_SEEDS:
        own, chance = (fields.log_ratios(*pairs.T).sum(1) for pairs in (seeds, drawn))
        if own.mean() - chance.mean() <= 3 * chance.std() / np.sqrt(len(own)):
            return scores

    listed, alike = scores.shortlist(CANDIDATES, *free), fields.pairs.select(fields.proposed)
    pairs = distinct(np.concatenate([np.c_[one.sources, one.targets] for one in (listed, alike)]))
    pairs = pairs[free[0][pairs[:, 0]] & free[1][pairs[:, 1]] & fields.allowed(*pairs.T)]
    both = np.r_[pairs, drawn[~among(drawn, pairs)]]
    values = fields.log_ratios(*both.T).sum(1, dtype=np.float64) + fields.prior(*both.T)
    if len(listed) and len(pairs):
        # Rivals thin out exponentially with the score, so its log-odds rise by about one for each
        # `spacing`, from a floor at which a pair is as good as random.
        lead = (scores.at(*both.T) - np.median(listed.values)) / listed.spacing()
        evidence = np.logaddexp(0, lead + np.log(size / CANDIDATES), dtype=np.float64)
        ratios = size * np.exp(np.minimum(values, LARGEST))
        values += _trust(problem, pairs[:, 0], evidence, ratios) * evidence
    sources, targets = pairs.T
    return SparseScores(problem.shape, sources, targets, values[: len(pairs)].astype(np.float32))


def _trust(problem: Problem, sources: Ints, evidence: Floats, ratios: Floats) -> float:
    """The factor on the scores' evidence under which they best predict which nodes are alike.

    Seeds cannot tell, since the encoder has trained on them. The fields' likelihood `ratios` and
    `evidence` cover the candidates of `sources`, and then random pairs that stand for all others.
    """
    counts, size = np.bincount(sources), problem.shape[1]
    unseen = np.setdiff1d(np.flatnonzero(counts), problem.seeds.pairs[:, 0])

    def over_targets(terms: Floats) -> Floats:
        listed, others = np.split(terms, [len(sources)])
        rest = (size - counts) * others.sum() / max(len(others), 1)
        return (np.bincount(sources, listed) + rest)[unseen]

    def likelihood(factor: float) -> float:
        odds = np.exp(np.minimum(factor * evidence, LARGEST))
        # The 1 allows for a node that has no partner.
        return float(np.log(1 + over_targets(odds * ratios) / over_targets(odds)).sum())

    return max(TRUSTS, key=likelihood)
