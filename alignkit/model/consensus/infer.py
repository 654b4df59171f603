"""Applies a model with all the seeds, to give every likely pair its probability."""

import logging
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats
from alignkit.core.problem import WarmStart
from alignkit.model.consensus.calibration import with_answers
from alignkit.model.consensus.explanation import contributions
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.inference import Inference, at_most_one
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.posterior import votes
from alignkit.model.consensus.rounds import Fold, first_round
from alignkit.model.consensus.seed_probability import calibrated_seeds
from alignkit.model.consensus.setting import Setting
from alignkit.search import SparseScores

progress = logging.getLogger("alignkit.progress")


def infer(
    setting: Setting, model: Model, folds: list[Fold], rounds: int | None = None
) -> Inference:
    """Go on from `folds`. Where the graphs allow several answers they differ: take their mean."""
    rounds, nothing = rounds or setting.options.final_rounds, Holdout.nothing(len(setting.pairs))
    total, seeds = sp.csr_array(setting.shape), []
    for number, fold in enumerate(folds):
        fold.held = nothing
        fold.reweigh(model)
        for left in range(rounds, 0, -1):
            done = number * rounds + rounds - left + 1
            progress.debug("Matching with all seeds, round %d of %d.", done, rounds * len(folds))
            fold.advance(model)
            if left <= HYPER.averaged_rounds:
                total += fold.probabilities()
                seeds.append(_seed_posterior(fold, model))
    mean = (total / len(seeds)).tocoo()
    believed = SparseScores(setting.shape, mean.row, mean.col, mean.data)
    right = np.mean(seeds, axis=0)
    # The fields learn from the answers too, and where they chose the anchors they are heard later.
    if len(setting.places.answered) and not (model.guessed and setting.attributes.features):
        ceiling, model = model.calibration.ceiling, _answered(folds, model)
        # If sure matches proved baseless, so may the seeds that they bear out.
        right = np.where(setting.trusted, 1, right * model.calibration.ceiling / ceiling)
    probabilities = _calibrated(setting, believed, model, right)
    explained = contributions(folds[0], model, probabilities)
    turned = probabilities.transposed() if setting.turned else probabilities
    return Inference(model, turned, explained)


def carried_on(setting: Setting, earlier: WarmStart | None) -> Inference | None:
    """Goes on from an earlier run with no fitting. None if its model does not suit this one."""
    if earlier is None or earlier.model is None or not earlier.model.get("overlap"):
        return None
    model = Model.from_json(earlier.model)
    if model.guessed or model.weights.keys() != setting.features.keys():
        return None
    nothing = Holdout.nothing(len(setting.pairs))
    fold = first_round(setting, model, nothing, 0, earlier.probabilities)
    fold.spread(model)
    return infer(setting, model, [fold], 1)


def _seed_posterior(fold: Fold, model: Model) -> Floats:
    seeds = calibrated_seeds(fold, model).at(model.overlooked)
    weight = votes(fold.setting, model, fold.posterior.seeds._replace(chances=seeds.chances))
    posterior = seeds.probability * (1 + weight) / (1 + seeds.probability * weight)
    return np.where(seeds.trusted, 1, posterior)


def _answered(folds: list[Fold], model: Model) -> Model:
    """The model recalibrated on what it would have said of the reviewed pairs, unanswered."""
    setting, believed = folds[0].setting, []
    answered, seeds = setting.places.answered, setting.places.seeds
    held = Holdout.hiding(np.isin(seeds, answered))._replace(unanswered=True)
    for fold in folds:
        marginals = fold.under(model, held).posterior.marginals
        believed.append(marginals.probability[fold.evidence.rows(answered)])
    yes = ~np.isin(answered, setting.places.forbidden)
    said = np.mean(believed, 0)
    if (fields := setting.attributes.fields) is not None:
        pairs = folds[0].evidence.candidates.sources, folds[0].evidence.candidates.targets
        said *= fields.ceiling(
            *(ends[folds[0].evidence.rows(answered)] for ends in pairs[setting.order])
        )
    return replace(model, calibration=with_answers(model.calibration, said, yes))


def _calibrated(
    setting: Setting, believed: SparseScores, model: Model, seeds: Floats
) -> SparseScores:
    """Seeds get their posterior (M,), and other pairs share what the seeds leave of their nodes."""
    sources, targets = setting.pairs.T
    others = believed.select(
        np.isinf(
            SparseScores(setting.shape, sources, targets, seeds).at(
                believed.sources, believed.targets
            )
        )
    )
    values = model.calibration(others.values)
    before = believed.at(sources, targets).clip(0, 1)
    for ends, nodes, size in zip(
        (sources, targets), (others.sources, others.targets), setting.shape, strict=True
    ):
        left, had = ((1 - np.bincount(ends, held, size)).clip(1e-9) for held in (seeds, before))
        values *= np.minimum(left / had, 1)[nodes]
    joined = np.r_[sources, others.sources], np.r_[targets, others.targets], np.r_[seeds, values]
    return at_most_one(SparseScores(setting.shape, *joined))
