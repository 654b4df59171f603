"""Breaks the log-odds of the pairs that a user may ask about down by feature."""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import rows_of
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.evidence import Evidence
from alignkit.model.consensus.features import RIVALS, SEED
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.inference import left_to_rivals
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.seed_standing import votes
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores

BLOCK = 2**14  # pairs whose features are held at once


def contributions(fold: Fold, model: Model, probabilities: SparseScores) -> Contributions:
    """For the seeds and each source's best candidates, as the fold's last round weighed them.

    The `probabilities` are turned, and begin with the seeds'. The rivals' share is the rest: the
    competition, the averaging and the calibration.
    """
    setting, asked = fold.setting, fold.setting.division.passing()
    seeds, count = probabilities.select(np.arange(len(setting.pairs))), HYPER.explained_candidates
    turned = setting.turned
    best = (
        probabilities.transposed().top(count).transposed() if turned else probabilities.top(count)
    )
    voted = np.log1p(votes(setting, model, fold.posterior.seeds)) * setting.given
    asked.put("seeds", seeds.sources, seeds.targets, seeds.values, voted)
    asked.put("best", best.sources, best.targets, best.values)

    groups = [feature.group for feature in setting.features.values()]
    names = list(dict.fromkeys(groups))
    by_group = model.vector(setting.features)[:, None] * np.equal.outer(groups, names)
    pairs, values = setting.division.joined(_explain, setting.basis, fold.evidence, asked, by_group)
    asked.clear()
    return Contributions([*names, SEED, RIVALS], pairs[:, setting.order], values)


def _explain(
    part: Part, basis: Basis, evidence: Shelf, asked: Shelf, by_group: Floats
) -> tuple[Ints, Floats]:
    own, (low, high) = Evidence.of(part, evidence), part.span(basis.shape[0])

    def within(name: str) -> tuple[Ints, list[Floats]]:
        sources, targets, *values = asked[name]
        rows = np.flatnonzero((sources >= low) & (sources < high))
        return np.c_[sources[rows], targets[rows]], [column[rows] for column in values]

    (seeds, (seed_chance, voted)), (best, [chance]) = within("seeds"), within("best")
    pairs, chance = np.r_[seeds, best], np.r_[seed_chance, chance]
    listed = np.c_[own.candidates.sources, own.candidates.targets]
    rows, firsts = np.unique(rows_of(pairs, listed), return_index=True)
    rows, firsts = rows[rows >= 0], firsts[rows >= 0]
    values = np.zeros((len(rows), by_group.shape[1] + 2), np.float32)
    weights = sp.csr_array(
        by_group.T.astype(np.float32)
    )  # BLAS would round by the place in a block
    for first in range(0, len(rows), BLOCK):
        block = slice(first, first + BLOCK)
        values[block, :-2] = (weights @ own.design(rows[block]).T).T
    values[:, -2] = np.r_[voted, np.zeros(len(best))][firsts]
    values[:, -1] = left_to_rivals(values.sum(1), chance[firsts])
    return pairs[firsts], values
