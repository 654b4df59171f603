"""Fits the model to held-out seeds, while the matches spread from the others."""

from dataclasses import replace

import numpy as np

from alignkit.jobs.parts import progress
from alignkit.model.consensus.chance_edges import share_only_by_chance
from alignkit.model.consensus.decoys import calibrate
from alignkit.model.consensus.holdout import Holdout, holdouts
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.round_fitting import refitted
from alignkit.model.consensus.rounds import Fold, first_round
from alignkit.model.consensus.setting import Setting


def fit(setting: Setting) -> tuple[Model, list[Fold]]:
    """The model, and the folds as they stand, from which `infer` can go on."""
    options, model, matched = setting.options, Model(), 0.0
    setting.division.announce("Searching around the seeds", 0)
    planned, needed = holdouts(setting)
    folds = [first_round(setting, model, held, n) for n, held in enumerate(planned[:needed])]
    models = []
    for done in range(max(options.rounds, options.max_rounds)):
        if done:
            news = f"Fitting, round {done + 1}: about {matched / len(folds):,.0f} matches"
            setting.division.announce(news, max(options.rounds - done, 1) + options.final_rounds)
        for fold in folds if done else ():
            fold.advance(model)
        model = refitted(folds, model)
        if done < HYPER.early_rounds:
            for fold in folds:
                fold.reweigh(model)
            model = refitted(folds, model)
        for fold in folds:
            fold.remember()
        models.append(model)
        before, matched = matched, sum(fold.matched for fold in folds)
        if done + 1 >= options.rounds and matched <= HYPER.spreading * before:
            break
    if _only_degrees_agree(setting, model):
        return replace(model, signal=0.0), folds
    if not (folds[0].held.decoys.any() and options.uses("fitting")):
        return model, folds

    progress.debug("Calibrating the confidence.")
    calibrated = calibrate(folds, model)
    if planned[needed:] and _too_unsure(calibrated):
        folds += [_replayed(setting, models, planned[n], n) for n in range(needed, len(planned))]
        calibrated = calibrate(folds, model)
    return calibrated, folds


def _only_degrees_agree(setting: Setting, model: Model) -> bool:
    if setting.attributes.features or not len(setting.pairs):
        return False
    right = np.maximum(setting.trusted, model.noise.prior(setting.hint)).mean()
    links = map(setting.basis.links, (0, 1))
    source, target = (own.matrix(np.ones(len(own.neighbours), bool)) for own in links)
    return bool(right > HYPER.plainly_right) and share_only_by_chance(
        source, target, setting.pairs, HYPER.telling_edges
    )


def _too_unsure(model: Model) -> bool:
    curve = model.calibration
    loose = curve.error > HYPER.wanted_error and curve.ceiling < HYPER.lenient_ceiling
    return loose and model.signal >= HYPER.least_signal


def _replayed(setting: Setting, models: list[Model], held: Holdout, number: int) -> Fold:
    """A further fold, taken through the models of the rounds so far."""
    fold = first_round(setting, models[0], held, number)
    fold.remember()
    for model in models[1:]:
        fold.advance(model)
        fold.remember()
    return fold
