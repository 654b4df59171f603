"""Evidence beyond shared neighbours: what lies two steps away, and kinds of edge."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.compute.threads import in_slices
from alignkit.core.graph import Graph
from alignkit.model.consensus.features import COSINE_SCALE
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels import regions, vectors
from alignkit.model.consensus.kernels.dividing import Common, over_nodes
from alignkit.model.consensus.kernels.regions import WIDTH, Carried, Links
from alignkit.model.consensus.slots import build_slots


class Surroundings:
    """What one graph needs for the sketches."""

    def __init__(self, graph: Graph) -> None:
        self.slots, self.adjacency = build_slots(graph), graph.adjacency
        self.links = Links(
            self.adjacency.indptr.astype(np.int64),
            self.adjacency.indices.astype(np.int32, copy=False),
            (graph.degrees + 1).astype(np.float32) ** -0.5,
        )
        self.kind_count = int(self.slots.table["kind"].max(initial=0)) + 1

    @cached_property
    def kinds(self) -> sp.csr_array:
        """(n, kinds) the root of the number of edges of each kind that a node has."""
        slots, ones = self.slots, np.ones(len(self.slots.held), np.float32)
        entries = slots.holders, slots.table["kind"][slots.held]
        return sp.csr_array((ones, entries), (slots.size, self.kind_count)).sqrt()

    def matched_edges(self, mass: Floats) -> Floats:
        """(kinds,) the expected number of edges whose two ends both have a partner."""
        table = self.slots.table
        members = np.add.reduceat(mass[self.slots.members], table["first_member"])
        return np.bincount(table["kind"], mass[table["neighbour"]] * members).astype(float)

    def profile(self, labels: Floats) -> Ints:
        """(n, 64) sketches of the `labels` (kinds, 64) of each node's edges."""
        kinds, labels = self.kinds, labels.astype(np.float32)
        out = np.empty((self.slots.size, WIDTH), np.int8)

        def work(rows: slice) -> None:
            out[rows] = regions.as_sketches(vectors.to_unit(kinds[rows] @ labels))

        in_slices(work, len(out), 2**13)
        return out


def region(links: Common[Links], partners: Ints, probability: Floats, salt: int) -> Ints:
    """(n, 64) sketches that are alike for nodes among the same matched nodes.

    `partners` and their `probability` are (n, W). A target is its own partner.
    """
    carried = Carried(partners, probability * links.open().scale[:, None], salt)
    near = over_nodes("Sketching regions", regions.near, len(partners), links, carried)
    return over_nodes("Sketching regions", regions.far, len(partners), links, carried, *near)[0]


def profiles(
    sides: list[Surroundings], shared: sp.csr_array, rng: np.random.Generator
) -> list[Ints]:
    """Sketches that are alike for nodes with corresponding kinds of edge, whatever they lead to."""
    theirs, labels = sides[1].kinds, vectors.random_labels(rng, sides[1].kind_count, WIDTH)
    rarity = np.sqrt(np.log1p(theirs.shape[0] / (theirs.sum(0) + 1)))
    translated = sp.diags_array(1 / (shared.sum(1) + 1)) @ shared @ (rarity[:, None] * labels)
    returned = sp.diags_array(1 / (shared.sum(0) + 1)) @ shared.T @ translated
    return [sides[0].profile(translated), sides[1].profile(returned)]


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


def cosines(sketch: list[Ints], sources: Ints, targets: Ints) -> Floats:
    """(P,) the feature that a sketch of both graphs gives P pairs."""
    return COSINE_SCALE * regions.cosines(sketch[0], sources, sketch[1], targets)
