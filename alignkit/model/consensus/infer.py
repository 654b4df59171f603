"""Applies a model with all the seeds, to give every likely pair its probability."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import SortedPairs
from alignkit.core.problem import WarmStart
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.calibration import with_answers
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.explanation import contributions
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.inference import Inference, at_most_one
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.rounds import Fold, first_round
from alignkit.model.consensus.seed_probability import calibrated_seeds
from alignkit.model.consensus.seed_standing import votes
from alignkit.model.consensus.setting import Setting
from alignkit.search import SparseScores


def infer(
    setting: Setting, model: Model, folds: list[Fold], rounds: int | None = None
) -> Inference:
    """Go on from `folds`. Where the graphs allow several answers they differ: take their mean."""
    rounds, nothing = rounds or setting.options.final_rounds, Holdout.nothing(len(setting.pairs))
    records, seeds, count = [], [], rounds * len(folds)
    for number, fold in enumerate(folds):
        fold.reweigh(model, nothing)
        fold.recent = []
        for left in range(rounds, 0, -1):
            done = number * rounds + rounds - left
            news = f"Matching with all seeds, round {done + 1} of {count}"
            setting.division.announce(news, count - done)
            fold.advance(model, averaged := left <= HYPER.averaged_rounds)
            if averaged:
                records.append(fold.record)
                seeds.append(_seed_posterior(fold, model))
    right = np.mean(seeds, axis=0)
    # The fields learn from the answers too, and where they chose the anchors they are heard later.
    if len(setting.places.answered) and not (model.guessed and setting.attributes.features):
        ceiling, model = model.calibration.ceiling, _answered(folds, model)
        # If sure matches proved baseless, so may the seeds that they bear out.
        right = np.where(setting.trusted, 1, right * model.calibration.ceiling / ceiling)
    probabilities = _calibrated(setting, records, model, right)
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
        believed.append(marginals.probability[answered])
    yes = ~np.isin(answered, setting.places.forbidden)
    said = np.mean(believed, 0)
    if (fields := setting.attributes.fields) is not None:
        said *= fields.ceiling(*setting.watched[answered].T[setting.order])
    return replace(model, calibration=with_answers(model.calibration, said, yes))


def _mean(part: Part, basis: Basis, records: list[Shelf]) -> tuple[Ints, Ints, Floats]:
    """The part's pairs in order, with their mean probability over some rounds."""
    low, high = part.span(basis.shape[0])
    total = sp.csr_array(shape := (high - low, basis.shape[1]))
    for record in records:
        total += sp.csr_array(part.get(record, "marginals"), shape).sorted_indices()
    mean = total.tocoo()
    return (mean.row + low).astype(np.int32), mean.col.astype(np.int32), mean.data / len(records)


def _calibrated(
    setting: Setting, records: list[Shelf], model: Model, seeds: Floats
) -> SparseScores:
    """First the seeds with their posterior (M,). Other pairs share what those leave of a node."""
    mean = SparseScores(setting.shape, *setting.division.joined(_mean, setting.basis, records))
    rows = SortedPairs(np.c_[mean.sources, mean.targets]).rows_of(setting.pairs)
    before, others = np.zeros(len(seeds)), np.ones(len(mean), bool)
    before[rows >= 0], others[rows[rows >= 0]] = mean.values[rows[rows >= 0]].clip(0, 1), False
    mean = mean.select(others)
    mean, (sources, targets) = replace(mean, values=model.calibration(mean.values)), setting.pairs.T
    for ends, nodes, size in zip(
        (sources, targets), (mean.sources, mean.targets), setting.shape, strict=True
    ):
        left, had = ((1 - np.bincount(ends, held, size)).clip(1e-9) for held in (seeds, before))
        mean.values[:] *= np.minimum(left / had, 1)[nodes]
    joined = np.r_[sources, mean.sources], np.r_[targets, mean.targets], np.r_[seeds, mean.values]
    del mean
    return at_most_one(SparseScores(setting.shape, *joined))
