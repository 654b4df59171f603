"""What a fold's hidden seeds show: whether they were found, and among which rivals."""

import numpy as np

from alignkit.arrays import Floats
from alignkit.core.seed_noise import HeldOut
from alignkit.model.consensus.regression import Choices
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.slots import ranges


def held_out(fold: Fold) -> HeldOut:
    setting, posterior = fold.setting, fold.posterior
    probability = posterior.marginals.probability[setting.places.seeds]
    seeds = HeldOut(probability, posterior.seeds.chances, setting.hint, setting.trusted)
    return seeds.select(fold.held.hidden)


def choices(fold: Fold, side: int, right: Floats) -> Choices:
    """The candidates of one end of each hidden seed, counted by its chance of being `right`."""
    rivals, seeds = fold.posterior.rivals, fold.setting.pairs[fold.held.hidden]
    nodes, others = (rivals.sources, rivals.targets)[:: 1 - 2 * side]
    rows = np.argsort(nodes, kind="stable")
    ends = (np.searchsorted(nodes[rows], seeds[:, side] + past) for past in (0, 1))
    group, places = ranges(*ends)
    rows = rows[places]
    free = (rivals.target_free, rivals.source_free)[side][rows]
    chosen = others[rows] == seeds[group, 1 - side]
    counts = right / 2  # each seed has two ends
    return Choices(rivals.design[rows], np.log(free + 1e-6), group, chosen, counts)
