"""Which seeds each fold does without."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Mask
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.setting import Setting


class Holdout(NamedTuple):
    """Attributes:
    hidden: (M,) seeds that have no vote. They show how a node with a partner fares.
    decoys: (2, M) for each side, seeds whose other end is deleted. They show one with none.
    """

    hidden: Mask
    decoys: Mask

    @classmethod
    def nothing(cls, seeds: int) -> "Holdout":
        return cls(np.zeros(seeds, bool), np.zeros((2, seeds), bool))

    @property
    def silent(self) -> Mask:
        return self.hidden | self.decoys.any(0)


def holdouts(setting: Setting) -> list[Holdout]:
    """Few seeds take several folds, each hiding another fifth of them."""
    count = int((~setting.weak).sum())
    if count < HYPER.least_to_hold_out:
        return [Holdout.nothing(len(setting.weak))]
    hidden = min(-(-count // HYPER.folds), HYPER.max_held_out)
    edges = sum(len(side.slots.held) for side in setting.sides) // 2 + 1
    needed, affordable = -(-HYPER.enough_held_out // hidden), HYPER.fold_edges // edges
    decoys = int(HYPER.decoys * hidden) * (count >= HYPER.few_seeds)
    order = np.random.default_rng(setting.seed).permutation(np.flatnonzero(~setting.weak))
    folds = []
    for number in range(max(1, min(HYPER.folds, needed, affordable))):
        held, turn = Holdout.nothing(len(setting.weak)), np.roll(order, -number * hidden)
        held.hidden[turn[:hidden]] = True
        held.decoys[np.arange(decoys) % 2, turn[hidden : hidden + decoys]] = True
        folds.append(held)
    return folds
