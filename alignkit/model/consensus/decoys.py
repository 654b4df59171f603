"""Fits the calibration and the overlap to what became of the hidden seeds and the decoys.

Hidden seeds stand for the nodes that have a partner, and decoys for those that have none. Weighed
by the overlap, their matches are a sample of all matches in which the right ones are known. The
overlap depends on which seeds are right, and that on the calibration, so the three alternate.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import SortedPairs
from alignkit.model.consensus import overlap
from alignkit.model.consensus.calibration import LEAST, false_share, fit_curve
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.right_share import fit_right_share, nearness, share_of_easy_seeds
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.seed_probability import calibrated_seeds


class Claims(NamedTuple):
    """The likely pairs of a fold's held-out nodes, over its last rounds, without those that voted.

    Attributes:
        own: those that are hidden seeds.
        sureness, grades: for each side (n,), of all nodes, as `match_rates` takes them.
    """

    nodes: tuple[Ints, Ints]
    probability: Floats
    own: Mask
    sureness: list[Floats]
    grades: list[Ints]


def calibrate(folds: list[Fold], model: Model) -> Model:
    setting, claims = folds[0].setting, [_claims(fold) for fold in folds]
    # Whether a decoy's seed was right shows only once its other end is back.
    restored = [fold.under(model, Holdout.hiding(fold.held.silent)) for fold in folds]
    easy = share_of_easy_seeds(restored, model.noise)
    right = [model.noise.posterior(calibrated_seeds(fold, model).believed) for fold in restored]
    easy = min(easy[0], _most_right(folds, claims, right)), easy[1]
    for _ in range(HYPER.calibration_steps):
        chances = [calibrated_seeds(fold, model) for fold in restored]
        noise, overlooked = fit_right_share(model.noise, restored, chances, easy)
        right = [noise.posterior(seeds.at(overlooked)) for seeds in chances]
        silent = [own[fold.held.silent] for own, fold in zip(right, folds, strict=True)]
        right_seeds = np.concatenate(silent).mean() * len(setting.pairs)
        parts = list(zip(folds, claims, right, strict=True))
        rates = [sum(_rates(*part, side) for part in parts) for side in (0, 1)]
        estimate = overlap.estimate(setting, np.array(rates), right_seeds)
        sample = [_sample(*part, side, estimate.shares[side]) for part in parts for side in (0, 1)]
        claimed, correct, counts = map(np.concatenate, zip(*sample, strict=True))
        curve = fit_curve(claimed, correct, counts)
        curve = replace(curve, error=float(np.hypot(curve.error, estimate.error)))
        model = replace(
            model, noise=noise, overlap=estimate.overlap, overlooked=overlooked, calibration=curve
        )
    # With all seeds and folds the matches are better than in one fold, most where many were false.
    gain = min(HYPER.final_gain, HYPER.gain_by_slope * curve.slope)
    gain *= false_share(claimed, correct, counts)
    return replace(model, calibration=replace(curve, intercept=curve.intercept + gain))


def _most_right(folds: list[Fold], claims: list[Claims], right: list[Floats]) -> float:
    """A bound on the share of untrusted seeds that are right, since easy ones may be more often so.

    Other nodes get a right sure match at a rate of at least o - d, and right seeds do no worse.
    """
    parts, trusted = list(zip(folds, claims, right, strict=True)), folds[0].setting.trusted.mean()
    rates = (np.sum([_rates(*part, side) for part in parts], axis=0) for side in (0, 1))
    least = max(map(overlap.least_recall, rates))
    found = sum((own.probability[own.own] ** HYPER.sureness_exponent).sum() for own in claims)
    share = (found + np.sqrt(found) + 1) / sum(fold.held.hidden.sum() for fold in folds) / least
    return float((share - trusted) / max(1 - trusted, 1e-3))


def _claims(fold: Fold) -> Claims:
    setting, held = fold.setting, fold.held
    recent = [sp.csr_array((one.probability, one[:2]), setting.shape) for one in fold.recent]
    mean = (sum(recent[1:], recent[0]) / len(recent)).tocoo()
    likely = mean.data > LEAST
    pairs, probability = np.c_[mean.row[likely], mean.col[likely]], mean.data[likely]
    rows = SortedPairs(pairs).rows_of(setting.pairs)
    own, unvoted = np.zeros(len(pairs), bool), np.ones(len(pairs), bool)
    own[rows[held.hidden & (rows >= 0)]], unvoted[rows[~held.silent & (rows >= 0)]] = True, False
    cubed, asked = probability**HYPER.sureness_exponent * unvoted, np.zeros(len(pairs), bool)
    sureness, grades = [], []
    for side, size in enumerate(setting.shape):
        sureness.append(np.bincount(pairs[:, side], cubed, size).astype(float))
        grades.append(overlap.graded(nearness(fold, side)))
        asked |= np.isin(pairs[:, side], setting.pairs[held.silent, side])
    rows = np.flatnonzero(asked & unvoted)
    return Claims((pairs[rows, 0], pairs[rows, 1]), probability[rows], own[rows], sureness, grades)


def _rates(fold: Fold, claims: Claims, right: Floats, side: int) -> Floats:
    hidden, decoys, sureness = fold.held.hidden, fold.held.decoys[side], claims.sureness[side]
    decoyed = sureness[fold.setting.pairs[decoys, side]], right[decoys]
    return overlap.match_rates(fold, side, claims.grades[side], sureness, right[hidden], decoyed)


def _sample(
    fold: Fold, claims: Claims, right: Floats, side: int, share: float
) -> tuple[Floats, Mask, Floats]:
    """The probabilities of the held-out nodes' claims, which are right, and what each counts."""
    hidden, decoys = fold.held.hidden, fold.held.decoys[side]
    odds = (1 / share - 1) * (right[hidden].sum() + 1) / (right[decoys].sum() + 1)
    counts = right * (hidden + odds * decoys) / 2  # a hidden seed has two ends
    by_node = np.bincount(fold.setting.pairs[:, side], counts, fold.setting.shape[side]).astype(
        float
    )
    counts = by_node[claims.nodes[side]]
    return claims.probability[counts > 0], claims.own[counts > 0], counts[counts > 0]
