"""Fits the model to held-out seeds, while the matches spread from the others."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Mask
from alignkit_consensus import overlap, regression, seed_noise, training_sample
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.holdout import holdouts
from alignkit_consensus.model import Model
from alignkit_consensus.rounds import Fold, first_round
from alignkit_consensus.seed_noise import HeldOut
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
        before, matched = matched, sum(fold.matched for fold in folds)
        if done + 1 >= options.rounds and matched <= HYPER.spreading * before:
            break
    return model, folds


def _refitted(folds: list[Fold], model: Model) -> Model:
    setting, samples = folds[0].setting, [training_sample.held_out(fold) for fold in folds]
    seeds = HeldOut(*map(np.concatenate, zip(*samples, strict=True)))
    model = replace(model, signal=seed_noise.signal(seeds))
    if not setting.options.uses("fitting") or not len(seeds.hint):
        return model
    noise = seed_noise.fit_noise(model.noise, seeds)
    weights, parts, true_pairs = model.vector(setting.features), [], []
    right_seeds = noise.posterior(seeds).mean() * len(setting.pairs)
    for side, size in enumerate(setting.shape):
        hidden = [
            training_sample.choices(fold, side, noise.posterior(sample))
            for fold, sample in zip(folds, samples, strict=True)
        ]
        rates = sum(
            overlap.match_rates(f, side, h, weights) for f, h in zip(folds, hidden, strict=True)
        )
        share = overlap.partnered_share(rates)
        if setting.true_pairs is not None:
            share = np.clip(
                (setting.true_pairs - right_seeds) / (size - right_seeds), HYPER.least_overlap, 1
            )
        true_pairs.append(right_seeds + share * (size - right_seeds))
        positives = regression.joined(hidden)
        odds = max(HYPER.round_decoy_weight * (1 / share - 1), HYPER.partnerless_prior / (20 + len(setting.pairs)))
        decoys = positives.without_partners()._replace(counts=odds * positives.counts)
        parts += [positives, decoys]
    defaults = Model().vector(setting.features)
    weights = regression.fit_weights(weights, defaults, regression.joined(parts))
    return replace(
        model,
        weights=dict(zip(setting.features, weights.tolist(), strict=True)),
        noise=noise,
        overlap=min(1.0, float(np.mean(true_pairs)) / min(setting.shape)),
    )
