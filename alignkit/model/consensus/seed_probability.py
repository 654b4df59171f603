"""The calibrated probability of each seed's pair, its own vote aside."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats
from alignkit.core.seed_noise import HeldOut
from alignkit.model.consensus.calibration import Calibration
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.seed_standing import unfound_chance


class SeedChances(NamedTuple):
    """A seed is right because the rounds say so, or because they have `overlooked` it (M,).

    They refute it only as far as its nodes' other matches deserve belief.
    """

    believed: HeldOut
    overlooked: Floats

    def at(self, scale: float) -> HeldOut:
        """With `scale` as the factor on what was overlooked."""
        probability = np.maximum(self.believed.probability, (scale * self.overlooked).clip(0, 0.5))
        return self.believed._replace(probability=probability)


def _expected_matches(fold: Fold, curve: Calibration) -> float:
    """Below the likely pairs the curve is a line."""
    likely, floor = fold.posterior.likely.probability, np.array([fold.setting.basis.floor])
    return float(curve(likely).sum() + (curve(floor) / floor)[0] * (fold.matched - likely.sum()))


def calibrated_seeds(fold: Fold, model: Model) -> SeedChances:
    setting, seeds, marginals = fold.setting, fold.posterior.seeds, fold.posterior.marginals
    rows, curve = setting.places.seeds, model.calibration
    ours, theirs = marginals.source_free[rows], marginals.target_free[rows]
    true_pairs, chance = unfound_chance(setting, model.overlap, _expected_matches(fold, curve))
    possible = marginals.claims[rows] > 0  # unless a trusted pair has taken one of the nodes

    def calibrated(odds: Floats) -> Floats:
        return curve(odds / (1 + odds)) * seeds.found * possible

    alone = np.maximum(calibrated(seeds.odds), seeds.typicality * chance * possible)
    chances = seeds.chances.copy()
    chances[:, 0] = true_pairs / np.prod(setting.shape, dtype=float)
    believed = HeldOut(
        calibrated(seeds.odds * ours * theirs), chances, setting.hint, setting.trusted
    )
    return SeedChances(believed, alone * (1 - curve(1 - ours)) * (1 - curve(1 - theirs)))
