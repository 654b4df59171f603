"""The probabilities of the matches that a matcher chose by score.

An encoder has memorised its seeds, so none is left to calibrate its scores on. The one model that
holds seeds out and fits itself to the problem judges the pairs instead, for every recipe.
"""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.contracts import Judgement
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.model.matching import Matching
from alignkit.search import SparseScores
from alignkit.search.scores import places

#: The matcher that judges. It needs no encoder, and its scores are probabilities.
CALIBRATOR = "consensus"
LEAST_DECOYS = 20
DECOY_QUANTILE = 0.99


def calibrated(
    problem: Problem,
    judgement: Judgement,
    seed: int,
    seeds: Ints,
    listed: SparseScores,
    chosen: Ints,
) -> Matching:
    """A matching of the kept `seeds` (K, 2), and then of the `chosen` rows of `listed`."""
    if judgement.beliefs is None:  # the seeds that a handler kept are no fair sample of true pairs
        judgement = Judgement(np.ones(len(problem.seeds), np.float32))
    calibrator = Registry().load("matcher", CALIBRATOR)
    judged: Matching = calibrator(problem, calibrator.Options(), seed).match(None, judgement)
    probabilities = judged.scores
    assert isinstance(probabilities, SparseScores)
    pairs = np.r_[seeds, np.c_[listed.sources, listed.targets][chosen]]
    confidence = probabilities.at(*pairs.T).clip(0, 1).astype(float)
    confidence[~problem.free(0)[pairs[:, 0]]] = 1
    own = _by_lead(listed, chosen, confidence[len(seeds) :])
    if own.any():
        confidence[len(seeds) :] = np.maximum(confidence[len(seeds) :], own)
        judged = replace(judged, warnings=(), contributions=None, true_pairs=None)
    return replace(
        judged,
        pairs=pairs,
        confidence=confidence,
        seed_confidence=None,
        score_kind="similarity",
        probabilities=probabilities,
    )


def _by_lead(listed: SparseScores, chosen: Ints, confidence: Floats) -> Floats:
    """(C,) probabilities for an encoder that knows what the graphs do not show; otherwise zeros.

    Each node's runner-up is a decoy: its lead over the third is what a wrong match can have. If
    most of the matches that the graphs leave in doubt lead by more than nearly all decoys do, those
    have 1 less the false discovery rate. Encoders that only read the graphs do not come near that.
    """
    best, nodes, nothing = listed.top(3), listed.sources[chosen], np.zeros(len(chosen))
    values = np.full((listed.shape[0], 3), np.nan)
    values[best.sources, places(best.sources)] = best.values
    decoys = values[:, 1] - values[:, 2]
    decoys, doubted = decoys[np.isfinite(decoys)], confidence < 0.5
    if len(decoys) < LEAST_DECOYS or doubted.sum() < LEAST_DECOYS:
        return nothing
    cut = np.quantile(decoys, DECOY_QUANTILE)
    clear = listed.values[chosen] - values[nodes, 1] > cut
    share = clear[doubted].mean()
    return (
        clear * (1 - ((decoys > cut).sum() + 1) / len(decoys) / share) if share > 0.5 else nothing
    )
