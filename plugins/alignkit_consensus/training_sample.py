"""What a fold's hidden seeds show: whether they were found, and among which rivals."""

import numpy as np

from alignkit.arrays import Floats
from alignkit_consensus.regression import Choices
from alignkit_consensus.rounds import Fold
from alignkit_consensus.seed_noise import HeldOut


def held_out(fold: Fold) -> HeldOut:
    setting, posterior = fold.setting, fold.posterior
    probability = posterior.marginals.probability[fold.evidence.rows(setting.places.seeds)]
    columns = probability, *posterior.chances, setting.hint, setting.trusted
    return HeldOut(*(column[fold.held.hidden] for column in columns))  # type: ignore[arg-type]


def choices(fold: Fold, side: int, right: Floats) -> Choices:
    """The candidates of one end of each hidden seed, which counts by its chance of being `right`."""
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
    low, high = np.searchsorted(nodes[rows], ends), np.searchsorted(nodes[rows], ends, "right")
    group = np.repeat(np.arange(len(ends)), high - low)
    rows = rows[np.arange(len(group)) + (high - np.cumsum(high - low))[group]]
    free = (marginals.target_free, marginals.source_free)[side][rows]
    chosen = rows == fold.evidence.rows(setting.places.seeds)[fold.held.hidden][group]
    counts = right / 2  # each seed has two ends
    return Choices(fold.evidence.design(rows), np.log(free + 1e-6), group, chosen, counts)
