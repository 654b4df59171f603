"""Applies a model with all the seeds, to give every likely pair its probability."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit import Contributions, SparseScores
from alignkit_consensus.explanation import contributions
from alignkit_consensus.holdout import Holdout
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.model import Model
from alignkit_consensus.rounds import Fold
from alignkit_consensus.setting import Setting


class Inference(NamedTuple):
    """Pairs are the way round that the problem has them."""

    model: Model
    probabilities: SparseScores
    contributions: Contributions | None = None
    warnings: tuple[str, ...] = ()


def infer(setting: Setting, model: Model, folds: list[Fold]) -> Inference:
    """Go on from `folds`. Where the graphs allow several answers they differ: take their mean."""
    rounds = setting.options.final_rounds
    total, averaged = sp.csr_array(setting.shape), min(HYPER.averaged_rounds, rounds)
    for fold in folds:
        fold.held = Holdout.nothing(len(setting.pairs))
        fold.reweigh(model)
        for left in range(rounds, 0, -1):
            fold.advance(model)
            if left <= averaged:
                total += fold.probabilities()
    mean = total.tocoo()
    values = mean.data / (averaged * len(folds))
    if len(folds) > 1:
        power, size = HYPER.sharpening_exponent, setting.shape[0]
        unmatched = (1 - np.bincount(mean.row, values, size)).clip(0) ** power
        values = values**power
        values /= (unmatched + np.bincount(mean.row, values, size))[mean.row]
    probabilities = SparseScores(setting.shape, mean.row, mean.col, values)
    explained = contributions(folds[0], probabilities)
    turned = probabilities.transposed() if setting.turned else probabilities
    return Inference(model, turned, explained)
