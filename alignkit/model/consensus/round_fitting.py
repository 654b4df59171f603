"""Refits the weights, the seed noise and the overlap after a round."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Floats
from alignkit.core import seed_noise
from alignkit.model.consensus import overlap, regression, training_sample
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.regression import Choices
from alignkit.model.consensus.rounds import Fold


def refitted(folds: list[Fold], model: Model) -> Model:
    setting, samples = folds[0].setting, [training_sample.held_out(fold) for fold in folds]
    seeds = seed_noise.pooled(samples)
    model = replace(model, signal=seed_noise.signal(seeds))
    if not setting.options.uses("fitting") or not len(seeds.hint):
        return model
    noise = seed_noise.fit_noise(model.noise, seeds)
    weights, right = model.vector(setting.features), [noise.posterior(seeds) for seeds in samples]
    hidden = [
        [training_sample.choices(fold, side, r) for fold, r in zip(folds, right, strict=True)]
        for side in (0, 1)
    ]
    rates = [
        sum(_rates(fold, side, own, weights) for fold, own in zip(folds, hidden[side], strict=True))
        for side in (0, 1)
    ]
    right_seeds = np.concatenate(right).mean() * len(setting.pairs)
    estimate, parts = overlap.estimate(setting, np.array(rates), right_seeds, hopeful=True), []
    cautious = (
        HYPER.partnerless_prior / (20 + len(setting.pairs)) * (not folds[0].held.decoys.any())
    )
    weight = HYPER.round_decoy_weight / (1 + (HYPER.loose_overlap_seeds / len(setting.pairs)) ** 3)
    for share, positives in zip(estimate.shares, map(regression.joined, hidden), strict=True):
        odds = max(weight * (1 / share - 1), cautious)
        parts += [positives, positives.without_partners()._replace(counts=odds * positives.counts)]
    defaults = Model().vector(setting.features)
    weights = regression.fit_weights(weights, defaults, regression.joined(parts))
    return replace(
        model,
        weights=dict(zip(setting.features, weights.tolist(), strict=True)),
        noise=noise,
        overlap=estimate.overlap,
    )


def _rates(fold: Fold, side: int, hidden: Choices, weights: Floats) -> Floats:
    """Each hidden seed is also its own decoy here, with its partner struck from the list."""
    (*nodes, probability, _), power = fold.posterior.likely, HYPER.sureness_exponent
    sureness = np.bincount(nodes[side], probability**power, fold.setting.shape[side]).astype(float)
    decoys, right = hidden.without_partners(), 2 * hidden.counts
    false = np.bincount(decoys.group, decoys.probabilities(weights) ** power, len(right)).astype(
        float
    )
    placed = (fold.posterior.totals.source_placed, fold.posterior.totals.target_placed)[side]
    return overlap.match_rates(fold, side, overlap.graded(placed), sureness, right, (false, right))
