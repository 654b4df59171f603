"""Breaks the log-odds of the pairs that a user may ask about down by feature."""

import numpy as np

from alignkit.model.consensus.features import RIVALS, SEED
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.inference import left_to_rivals
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.posterior import votes
from alignkit.model.consensus.rounds import Fold
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores

BLOCK = 2**18  # pairs whose features are held at once


def contributions(fold: Fold, model: Model, probabilities: SparseScores) -> Contributions:
    """For the seeds and each source's best candidates, as the fold's last round weighed them.

    The rivals' share is the rest: the competition, the averaging and the calibration.
    """
    setting, evidence, standing = fold.setting, fold.evidence, fold.posterior.standing
    sources, targets = evidence.candidates.sources, evidence.candidates.targets
    own = probabilities.transposed() if setting.turned else probabilities
    best = own.top(HYPER.explained_candidates)
    wanted = np.isfinite(best.at(*(sources, targets)[setting.order]))
    seed_rows = evidence.rows(setting.places.seeds)
    wanted[seed_rows] = True
    rows = np.flatnonzero(wanted)

    groups = [feature.group for feature in setting.features.values()]
    names = list(dict.fromkeys(groups))
    by_group = standing.weights[:, None] * np.equal.outer(groups, names)
    values = np.zeros((len(rows), len(names) + 2), np.float32)
    for first in range(0, len(rows), BLOCK):
        block = slice(first, first + BLOCK)
        values[block, :-2] = evidence.design(rows[block]) @ by_group
    voted = np.log1p(votes(setting, model, fold.posterior.seeds))
    values[np.searchsorted(rows, seed_rows), -2] = voted * setting.given
    values[:, -1] = left_to_rivals(values.sum(1), probabilities.at(sources[rows], targets[rows]))
    pairs = np.c_[sources[rows], targets[rows]][:, setting.order]
    return Contributions([*names, SEED, RIVALS], pairs, values)
