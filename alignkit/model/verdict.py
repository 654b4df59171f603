"""The one place that decides which seeds are kept and which matches stand."""

from dataclasses import dataclass

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.contracts import Judgement
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Seeds
from alignkit.fields import disjointness
from alignkit.model.matching import Matching
from alignkit.search import SparseScores

DIGITS = 6
#: Only a trusted pair is certain.
MOST_CONFIDENCE = 1 - 10**-DIGITS


@dataclass(frozen=True, eq=False)
class Verdict:
    """The final word on matches (K,), the trusted ones first, and on seeds (M,)."""

    matches: Ints
    confidence: Floats
    seed_confidence: Floats
    kept: Mask


def kept_seeds(seeds: Seeds, weights: Floats) -> Mask:
    """(M,) the seeds that are trusted, or more likely right than wrong."""
    return seeds.trusted | (weights > 0.5)


def decide(problem: Problem, judgement: Judgement, matching: Matching) -> Verdict:
    """Hold the matcher to what is known: trusted pairs stand; forbidden and rejected ones go."""
    seeds, pairs = problem.seeds, matching.pairs
    if matching.seed_confidence is not None:
        judgement = Judgement(matching.seed_confidence)
    kept = kept_seeds(seeds, judgement.weights)
    allowed = problem.free(0)[pairs[:, 0]] & problem.free(1)[pairs[:, 1]]
    if problem.fields is not None:  # the user's rules hold for any matcher and handler
        kept &= seeds.trusted | problem.fields.allowed(*seeds.pairs.T)
        allowed &= problem.fields.allowed(*pairs.T)
    allowed &= ~among(pairs, np.r_[problem.forbidden, seeds.pairs[~kept]])
    sure = SparseScores(
        problem.shape, pairs[:, 0], pairs[:, 1], (1.001 + matching.confidence) / 2.001 * allowed
    )
    allowed &= disjointness.factors(problem, sure) == 1
    return Verdict(
        matches=np.r_[seeds.pairs[seeds.trusted], pairs[allowed]],
        confidence=np.r_[np.ones(seeds.trusted.sum()), rounded(matching.confidence[allowed])],
        seed_confidence=np.where(seeds.trusted, 1, rounded(judgement.probabilities)),
        kept=kept,
    )


def rounded(confidence: Floats) -> Floats:
    return np.minimum(confidence.astype(float).round(DIGITS), MOST_CONFIDENCE)
