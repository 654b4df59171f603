"""The calibrated probability of each seed's pair, its own vote aside."""

import numpy as np

from alignkit_consensus.model import Model
from alignkit_consensus.posterior import unfound_chance
from alignkit_consensus.rounds import Fold
from alignkit_consensus.seed_noise import HeldOut


def calibrated_seeds(fold: Fold, model: Model, matched: float) -> HeldOut:
    """`matched` is the expected number of right matches.

    A seed is refuted only as far as its nodes' other matches
    deserve belief, which is less than the rounds give them.
    """
    setting, seeds, marginals = fold.setting, fold.posterior.seeds, fold.posterior.marginals
    rows, curve = fold.evidence.rows(setting.places.seeds), model.calibration
    free = marginals.source_free[rows], marginals.target_free[rows]
    true_pairs, chance = unfound_chance(setting, model.overlap, matched)
    left = 1 - curve(1 - free[0]), 1 - curve(1 - free[1])
    odds = seeds.odds * free[0] * free[1]
    alone = np.maximum(
        curve(seeds.odds / (1 + seeds.odds)) * seeds.found, seeds.typicality * chance
    )
    probability = np.maximum(
        curve(odds / (1 + odds)) * seeds.found, alone.clip(0, 1) * left[0] * left[1]
    )
    probability *= marginals.claims[rows] > 0  # a trusted pair has taken one of the nodes
    chances = seeds.chances.copy()
    chances[:, 0] = true_pairs / np.prod(setting.shape, dtype=float)
    return HeldOut(probability, chances, setting.hint, setting.trusted)
