"""Tests pairs against chance that allows for degree, since hubs link to hubs in any graph."""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Ints
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER

STEPS = (-3, -2, -1, 1, 2, 3)  # in the order of degree, from a pair's target to its stand-ins


def share_only_by_chance(
    ours: sp.csr_array, theirs: sp.csr_array, pairs: Ints, least_chance: float = 0
) -> bool:
    """Whether `pairs` have edges among them, yet share hardly more than like nodes would.

    It is False if those would share under `least_chance` edges.
    """
    sources, targets = pairs.T
    among_sources = ours[sources][:, sources]
    edges = min(among_sources.nnz, theirs[targets][:, targets].nnz) // 2
    if edges < HYPER.telling_edges:
        return False

    def shared(nodes: Ints) -> int:
        return among_sources.multiply(theirs[nodes][:, targets]).nnz // 2

    order = np.argsort(np.diff(theirs.indptr), kind="stable")
    place = np.argsort(order)[targets]
    last = len(order) - 1  # reflected at both ends, so that a stand-in is another node
    chance = np.mean([shared(order[last - abs(last - abs(place + s)) % len(order)]) for s in STEPS])
    # A few right pairs among many wrong ones lift it a little. In a clique all edges are shared.
    bound = min(HYPER.degree_lift * chance + 3 * np.sqrt(chance) + 1 + 0.01 * edges, 0.9 * edges)
    return bool(chance >= least_chance and shared(targets) <= bound)
