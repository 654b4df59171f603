"""What a fold's hidden seeds show: whether they were found, and among which rivals."""

import numpy as np

from alignkit.arrays import Floats
from alignkit.core.seed_noise import HeldOut
from alignkit.model.consensus.regression import Choices
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.slots import ranges


def held_out(fold: Fold) -> HeldOut:
    setting, posterior = fold.setting, fold.posterior
    probability = posterior.marginals.probability[fold.evidence.rows(setting.places.seeds)]
    seeds = HeldOut(probability, posterior.seeds.chances, setting.hint, setting.trusted)
    return seeds.select(fold.held.hidden)


def choices(fold: Fold, side: int, right: Floats) -> Choices:
    """The candidates of one end of each hidden seed, counted by its chance of being `right`."""
    setting, candidates, marginals = (
        fold.setting,
        fold.evidence.candidates,
        fold.posterior.marginals,
    )
    ends, nodes = (
        setting.pairs[fold.held.hidden, side],
        (candidates.sources, candidates.targets)[side],
    )
    rows = np.flatnonzero(np.bincount(ends, minlength=setting.shape[side]).astype(bool)[nodes])
    rows = rows[candidates.found[rows] & (marginals.claims[rows] > 0)]
    rows = rows[np.argsort(nodes[rows], kind="stable")]
    group, places = ranges(*(np.searchsorted(nodes[rows], ends + past) for past in (0, 1)))
    rows = rows[places]
    free = (marginals.target_free, marginals.source_free)[side][rows]
    chosen = rows == fold.evidence.rows(setting.places.seeds)[fold.held.hidden][group]
    counts = right / 2  # each seed has two ends
    return Choices(fold.evidence.design(rows), np.log(free + 1e-6), group, chosen, counts)
