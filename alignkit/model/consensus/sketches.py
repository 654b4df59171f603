"""Evidence beyond shared neighbours: what lies two steps away, and kinds of edge."""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.model.consensus.features import COSINE_SCALE
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels import vectors
from alignkit.model.consensus.slots import Slots


class Surroundings:
    """What one graph needs for the sketches."""

    def __init__(self, graph: Graph, slots: Slots) -> None:
        self.adjacency = graph.adjacency
        self.step = vectors.symmetric_normalised(graph.adjacency)
        self.back_again = self.step.power(2).sum(1)
        self.slots = slots
        shape = graph.size, int(slots.kind.max(initial=0)) + 1
        ones = np.ones(len(slots.held), np.float32)
        self.kinds = sp.csr_array((ones, (slots.holders, slots.kind[slots.held])), shape).sqrt()
        self.members = sp.csr_array(
            (ones, slots.members, slots.member_start), (len(slots.kind), graph.size)
        )

    def region(self, labels: Floats) -> Floats:
        """(n, d) unit vectors of the labels one and two steps away, without a node's own."""
        near = vectors.spread(self.step, labels)
        far = vectors.blend(vectors.spread(self.step, near), labels, -self.back_again, unit=True)
        return vectors.blend(far, vectors.to_unit(near), 0.5, unit=True)

    def matched_edges(self, mass: Floats) -> Floats:
        """(kinds,) the expected number of edges whose two ends both have a partner."""
        both = mass[self.slots.neighbour] * (self.members @ mass)
        return np.bincount(self.slots.kind, both).astype(float)


def regions(sides: list[Surroundings], matched: sp.csr_array, labels: Floats) -> list[Floats]:
    """Sketches that are alike for nodes among the same matched nodes. `labels` is (n2, d)."""
    masses = sp.diags_array(matched.sum(0), format="csr")
    return [
        side.region(vectors.spread(weights, labels))
        for side, weights in zip(sides, (matched, masses), strict=True)
    ]


def profiles(sides: list[Surroundings], shared: sp.csr_array, labels: Floats) -> list[Floats]:
    """Sketches that are alike for nodes with corresponding kinds of edge, whatever they lead to."""
    theirs = sides[1].kinds
    rarity = np.sqrt(np.log1p(theirs.shape[0] / (theirs.sum(0) + 1)))
    translated = sp.diags_array(1 / (shared.sum(1) + 1)) @ shared @ (rarity[:, None] * labels)
    returned = sp.diags_array(1 / (shared.sum(0) + 1)) @ shared.T @ translated
    return [
        vectors.to_unit(vectors.spread(side.kinds, np.ascontiguousarray(kinds, np.float32)))
        for side, kinds in zip(sides, (translated, returned), strict=True)
    ]


def agreement(sides: list[Surroundings], shared: sp.csr_array, matched: sp.csr_array) -> Floats:
    """(kinds, kinds') how often two kinds of edge occur together; 1 for a typical shared edge."""
    if not shared.nnz:
        return np.ones(shared.shape, np.float32)
    met = shared.tocoo()
    ours, theirs = sides[0].matched_edges(matched.sum(1)), sides[1].matched_edges(matched.sum(0))
    rate = np.minimum(met.data / (np.minimum(ours[met.row], theirs[met.col]) + 1), 1)
    table = np.full(shared.shape, HYPER.least_agreement, np.float32)
    table[met.row, met.col] += (
        (1 - HYPER.least_agreement) * rate / np.average(rate, weights=met.data)
    )
    return table


def cosines(sketch: list[Floats], sources: Ints, targets: Ints) -> Floats:
    """(P,) the feature that a sketch of both graphs gives P pairs."""
    return COSINE_SCALE * vectors.inner_products(sketch[0], sources, sketch[1], targets)
