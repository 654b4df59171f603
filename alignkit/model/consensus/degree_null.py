"""Tests the seeds against chance that allows for degree, since hubs link to hubs in any graph."""

import numpy as np

from alignkit.arrays import Ints
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.setting import Setting

STEPS = (-3, -2, -1, 1, 2, 3)  # in the order of degree, from a seed's target to its stand-ins


def explained_by_degree(setting: Setting) -> bool:
    """Whether the seeds share many edges, yet no more than nodes of the same degrees would."""
    ours, theirs = (side.adjacency for side in setting.sides)
    sources, targets = setting.pairs.T
    order = np.argsort(np.diff(theirs.indptr), kind="stable")
    place = np.argsort(order)[targets]
    among_sources = ours[sources][:, sources]

    def shared(nodes: Ints) -> int:
        return among_sources.multiply(theirs[nodes][:, targets]).nnz // 2

    last = len(order) - 1  # reflected at both ends, so that a stand-in is another node
    chance = np.mean([shared(order[last - abs(last - abs(place + s)) % len(order)]) for s in STEPS])
    if chance < HYPER.least_chance_edges:
        return False
    return bool(shared(targets) < HYPER.degree_lift * chance + 3 * np.sqrt(chance))
