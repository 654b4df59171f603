"""Fits the model to held-out seeds, while the matches spread from the others."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Floats
from alignkit_consensus import overlap, regression, seed_noise, training_sample
from alignkit_consensus.decoys import calibrate
from alignkit_consensus.degree_null import explained_by_degree
from alignkit_consensus.holdout import holdouts
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.model import Model
from alignkit_consensus.regression import Choices
from alignkit_consensus.rounds import Fold, first_round
from alignkit_consensus.setting import Setting


def fit(setting: Setting) -> tuple[Model, list[Fold]]:
    """The model, and the folds as they stand, from which `infer` can go on."""
    options, model, matched = setting.options, Model(), 0.0
    folds = [first_round(setting, model, mask, n) for n, mask in enumerate(holdouts(setting))]
    for done in range(max(options.rounds, options.max_rounds)):
        if done:
            for fold in folds:
                fold.advance(model)
        model = _refitted(folds, model)
        if done < HYPER.early_rounds:
            for fold in folds:
                fold.reweigh(model)
            model = _refitted(folds, model)
        for fold in folds:
            fold.remember()
        before, matched = matched, sum(fold.matched for fold in folds)
        if done + 1 >= options.rounds and matched <= HYPER.spreading * before:
            break
    if folds[0].held.decoys.any() and options.uses("fitting"):
        model = calibrate(folds, model)
    right = (
        setting.trusted.mean() + model.noise.prior(setting.hint).mean() if len(setting.hint) else 0
    )
    if (
        right > HYPER.plainly_right
        and not setting.attributes.features
        and explained_by_degree(setting)
    ):
        model = replace(model, signal=0.0)
    return model, folds


def _refitted(folds: list[Fold], model: Model) -> Model:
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
    estimate, parts = overlap.estimate(setting, np.array(rates), right_seeds), []
    for share, positives in zip(estimate.shares, map(regression.joined, hidden), strict=True):
        cautious = HYPER.partnerless_prior / (20 + len(setting.pairs))
        odds = max(HYPER.round_decoy_weight * (1 / share - 1), cautious)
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
    nodes = (fold.evidence.candidates.sources, fold.evidence.candidates.targets)[side]
    probability, power = fold.posterior.marginals.probability, HYPER.sureness_exponent
    sureness = np.bincount(nodes, probability**power, fold.setting.shape[side])
    decoys, right = hidden.without_partners(), 2 * hidden.counts
    false = np.bincount(decoys.group, decoys.probabilities(weights) ** power, len(right))
    return overlap.match_rates(
        fold, side, fold.evidence.ends[side].placed, sureness, right, (false, right)
    )
