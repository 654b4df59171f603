"""Brings an encoder's scores into the probabilities, as a likelihood ratio."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Mask
from alignkit.core.problem import Problem
from alignkit.model.consensus.infer import at_most_one
from alignkit.search import SparseScores, VectorScores

NEAREST = 20  # further candidates from the encoder, for each node still open
MOST_COMPARISONS = 2e9  # above this the encoder only reorders the candidates that there are
SAMPLE = 50_000


def with_prior(
    problem: Problem, posterior: SparseScores, scores: VectorScores | None, strength: float
) -> SparseScores:
    """Among u's candidates, multiply each probability by exp(strength x slope x score) and rescale.

    Seeds' nodes keep their posterior, since the encoder was given the seeds.
    """
    if scores is None or not strength or not len(posterior):
        return posterior
    sources, targets, values = posterior.sources, posterior.targets, posterior.values.copy()
    unseeded = [
        np.bincount(problem.seeds.pairs[:, side], minlength=size) == 0
        for side, size in enumerate(problem.shape)
    ]
    rows = np.flatnonzero(unseeded[0][sources] & unseeded[1][targets] & (values > 1e-4))
    nodes, held = sources[rows], values[rows]
    score = scores.at(nodes, targets[rows])
    mass = np.bincount(nodes, held, posterior.shape[0])
    centred = score - np.bincount(nodes, held * score, len(mass))[nodes] / mass[nodes]
    slope = _slope(posterior, scores, unseeded)
    tilted = held * np.exp(np.clip(strength * slope * centred, -10, 10))
    values[rows] = tilted * mass[nodes] / np.bincount(nodes, tilted)[nodes]
    return _widened(at_most_one(replace(posterior, values=values)), scores, slope)


def _slope(posterior: SparseScores, scores: VectorScores, unseeded: list[Mask]) -> float:
    """The log-odds that a unit of score is worth: the discriminant of sure pairs and rivals."""
    fair = unseeded[0][posterior.sources] & unseeded[1][posterior.targets]
    sure = posterior.select(fair & (posterior.values > 0.8))
    partner = np.full(posterior.shape[0], -1)
    partner[sure.sources] = sure.targets
    rivals = np.flatnonzero(fair & (partner[posterior.sources] >= 0) & (posterior.values <= 0.8))
    rivals = rivals[:: 1 + len(rivals) // SAMPLE]
    if len(rivals) < 10:
        return 0.0
    nodes = posterior.sources[rivals]
    lead = scores.at(nodes, partner[nodes]) - scores.at(nodes, posterior.targets[rivals])
    return max(0.0, float(2 * lead.mean() / (lead.var() + 1e-12)))


def _widened(posterior: SparseScores, scores: VectorScores, slope: float) -> SparseScores:
    """Give the encoder's nearest neighbours a little of the probability that no candidate has."""
    spare = [
        1 - np.bincount(nodes, posterior.values, size)
        for nodes, size in zip((posterior.sources, posterior.targets), posterior.shape, strict=True)
    ]
    sources, targets = (share > 0.2 for share in spare)
    if not 0 < float(sources.sum()) * targets.sum() <= MOST_COMPARISONS:
        return posterior
    near = scores.top(NEAREST, sources, targets)
    best = np.full(len(sources), -np.inf)
    np.maximum.at(best, near.sources, near.values)
    even = (
        spare[0][near.sources] * spare[1][near.targets] / max(spare[0].sum(), spare[1].sum(), 100)
    )
    values = even * np.exp(np.maximum(max(slope, 1e-3) * (near.values - best[near.sources]), -20))
    reached = np.count_nonzero(scores.source, axis=1) > 0  # a vector of zeros ties with all
    new = np.isinf(posterior.at(near.sources, near.targets)) & reached[near.sources]
    parts = zip(
        (posterior.sources, posterior.targets, posterior.values),
        (near.sources, near.targets, values),
        strict=True,
    )
    return SparseScores(
        posterior.shape, *(np.r_[old, added[new].astype(old.dtype)] for old, added in parts)
    )
