"""The probabilities of the matches that a matcher chose by score.

An encoder has memorised its seeds, so none is left to calibrate its scores on. The one model that
holds seeds out and fits itself to the problem judges the pairs instead, for every recipe.
"""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Ints
from alignkit.core.contracts import Judgement
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.model.matching import Matching
from alignkit.search import SparseScores, VectorScores

#: The matcher that judges. It needs no encoder, and its scores are probabilities.
CALIBRATOR = "consensus"


def calibrated(
    problem: Problem,
    judgement: Judgement,
    seed: int,
    seeds: Ints,
    chosen: Ints,
    scores: SparseScores | VectorScores,
) -> Matching:
    """A matching of the kept `seeds` (K, 2), and then of the pairs `chosen` by `scores`."""
    if judgement.beliefs is None:  # the seeds that a handler kept are no fair sample of true pairs
        judgement = Judgement(np.ones(len(problem.seeds), np.float32))
    calibrator = Registry().load("matcher", CALIBRATOR)
    judged: Matching = calibrator(problem, calibrator.Options(), seed).match(scores, judgement)
    probabilities = judged.scores
    assert isinstance(probabilities, SparseScores)
    pairs = np.r_[seeds, chosen]
    confidence = probabilities.at(*pairs.T).clip(0, 1).astype(float)
    confidence[~problem.free(0)[pairs[:, 0]]] = 1
    return replace(
        judged,
        pairs=pairs,
        confidence=confidence,
        seed_confidence=None,
        score_kind="similarity",
        probabilities=probabilities,
    )
