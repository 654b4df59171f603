"""Which seeds each fold does without."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Mask
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.setting import Setting


class Holdout(NamedTuple):
    """Attributes:
    hidden: (M,) seeds that have no vote. They show how a node with a partner fares.
    decoys: (2, M) for each side, seeds whose other end is deleted. They show one with none.
    unanswered: whether the forbidden pairs are allowed.
    """

    hidden: Mask
    decoys: Mask
    unanswered: bool = False

    @classmethod
    def hiding(cls, hidden: Mask) -> "Holdout":
        return cls(hidden, np.zeros((2, len(hidden)), bool))

    @classmethod
    def nothing(cls, seeds: int) -> "Holdout":
        return cls.hiding(np.zeros(seeds, bool))

    @property
    def silent(self) -> Mask:
        return self.hidden | self.decoys.any(0)


def holdouts(setting: Setting) -> tuple[list[Holdout], int]:
    """All the folds that are affordable, each hiding other seeds, and how many are needed.

    With too few to hide any, the folds differ only in their random numbers. Where they then reach
    different answers, as on a symmetric graph, the mean of those is unsure.
    """
    count = int((~setting.weak).sum())
    affordable = max(1, min(HYPER.folds, HYPER.fold_edges // (setting.edges + 1)))
    if count < HYPER.least_to_hold_out:
        return [Holdout.nothing(len(setting.weak))] * affordable, affordable
    hidden = min(-(-count // HYPER.folds), HYPER.max_held_out)
    needed = -(-HYPER.enough_held_out // hidden)
    decoys = int(HYPER.decoys * hidden) * (
        count >= HYPER.few_seeds and setting.options.uses("decoys")
    )
    order = np.random.default_rng(setting.seed).permutation(np.flatnonzero(~setting.weak))
    folds = []
    for number in range(affordable):
        held, turn = Holdout.nothing(len(setting.weak)), np.roll(order, -number * hidden)
        held.hidden[turn[:hidden]] = True
        held.decoys[np.arange(decoys) % 2, turn[hidden : hidden + decoys]] = True
        folds.append(held)
    return folds, needed
