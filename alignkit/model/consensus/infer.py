"""Applies a model with all the seeds, to give every likely pair its probability."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats
from alignkit.model.consensus.calibration import with_answers
from alignkit.model.consensus.explanation import contributions
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.posterior import votes
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.seed_probability import calibrated_seeds
from alignkit.model.consensus.setting import Setting
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores

progress = logging.getLogger("alignkit.progress")


class Inference(NamedTuple):
    """Pairs are the way round that the problem has them."""

    model: Model
    probabilities: SparseScores
    contributions: Contributions | None = None
    warnings: tuple[str, ...] = ()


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
    if len(setting.places.answered):
        ceiling, model = model.calibration.ceiling, _answered(folds, model)
        # If sure matches proved baseless, so may the seeds that they bear out.
        right = np.where(setting.trusted, 1, right * model.calibration.ceiling / ceiling)
    probabilities = _calibrated(setting, believed, model, right)
    explained = contributions(folds[0], model, probabilities)
    turned = probabilities.transposed() if setting.turned else probabilities
    return Inference(model, turned, explained)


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
    return replace(model, calibration=with_answers(model.calibration, np.mean(believed, 0), yes))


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


def at_most_one(scores: SparseScores) -> SparseScores:
    """The probabilities, scaled down wherever a node's sum to more than 1."""
    sums = (np.bincount(nodes, scores.values)[nodes] for nodes in (scores.sources, scores.targets))
    return replace(scores, values=scores.values / np.maximum(np.maximum(*sums) * (1 + 1e-9), 1))
