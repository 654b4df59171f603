"""What the graphs say about candidate pairs, given one-to-one matches."""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.scores.sparse import places

SLACK = 0.1  # added to sums of weights, so that one doubtful neighbour proves little
BATCH = 2**22  # neighbours looked up at once


class Neighbours:
    """For P pairs, which of the K matches join a neighbour of one node to one of the other."""

    def __init__(self, problem: Problem, pairs: Ints, matches: Ints) -> None:
        graphs = problem.source, problem.target
        self.pairs = pairs
        # (n, K) for each side: the matches next to each node.
        self.near = [graph.adjacency[:, matches[:, side]] for side, graph in enumerate(graphs)]
        self.shared = _common_columns(self.near, pairs) + self._swaps(matches)
        degrees = [graph.degrees[matches[:, side]] for side, graph in enumerate(graphs)]
        self.rarity = (1.0 + np.maximum(*degrees)) ** -0.5
        self.pull = degrees[1] / max(1, problem.target.degrees.sum())
        self.degrees = problem.target.degrees[pairs[:, 1]]

    def _swaps(self, matches: Ints) -> sp.csr_array:
        """(P, K) the match that a rival pair would displace, where the two could change places.

        Otherwise the members of a clique, matched in any order, would seem to confirm each other.
        """
        held = []
        for side, near in enumerate(self.near):
            match = np.full(near.shape[0], -1)
            match[matches[:, side]] = np.arange(len(matches))
            held.append(match[self.pairs[:, side]])
        sources, targets = self.pairs.T
        rows = np.flatnonzero(
            _has(self.near[0], sources, held[1]) & _has(self.near[1], targets, held[0])
        )
        entries = np.ones(len(rows), np.float32), (rows, held[1][rows])
        return sp.csr_array(entries, (len(self.pairs), len(matches)))

    def agreement(self, confidence: Floats) -> tuple[Floats, Floats]:
        """(P,) the neighbourhoods' cosine less its value by chance, and their log ratio to chance.

        A match weighs its (K,) `confidence`, and less if it joins hubs. By chance, two nodes are
        neighbours in proportion to their degrees.
        """
        weights, (sources, targets) = confidence * self.rarity, self.pairs.T
        shared = self.shared @ weights
        left, right = (self.near[0] @ weights)[sources], (self.near[1] @ weights)[targets]
        chance = (self.near[0] @ (weights * self.pull))[sources] * self.degrees
        chance = np.minimum(chance, np.minimum(left, right))
        cosine = (shared - chance) / np.sqrt((left + SLACK) * (right + SLACK))
        return cosine, np.log((shared + SLACK) / (chance + SLACK))


def signatures(graph: Graph) -> Floats:
    """(2, n) numbers that nodes share only if they have the same features and the same edges.

    Twins that are neighbours agree in the second row, in which each node is its own neighbour.
    """
    rng = np.random.default_rng(0)
    # Whole numbers, so that sums are exact in any order.
    nodes = rng.integers(2**20, size=graph.size)
    roles = rng.integers(1, 2**12, size=(2, max(1, len(graph.relations))))
    strengths = 1 if graph.weights is None else np.unique(graph.weights, return_inverse=True)[1] + 1
    outgoing = nodes[graph.tails] * roles[0, graph.kinds] * strengths
    incoming = nodes[graph.heads] * roles[int(graph.directed), graph.kinds] * strengths
    total = np.bincount(np.r_[graph.heads, graph.tails], np.r_[outgoing, incoming], graph.size)
    if graph.features is not None:
        total = total + np.unique(np.nan_to_num(graph.features), axis=0, return_inverse=True)[1]
    return np.array([total, total + nodes * roles[0, 0]])


def _has(matrix: sp.csr_array, rows: Ints, columns: Ints) -> Mask:
    """Which of these entries are stored. Column -1 never is."""
    stored = matrix.tocoo()
    keys = np.sort(np.r_[stored.row.astype(np.int64) << 32 | stored.col, np.iinfo(np.int64).max])
    wanted = rows.astype(np.int64) << 32 | columns
    return keys[np.searchsorted(keys, wanted)] == wanted


def _common_columns(matrices: list[sp.csr_array], pairs: Ints) -> sp.csr_array:
    """(P, K) the product of the pairs' rows. Only the shorter row is read, so hubs cost little."""
    lengths = np.array(
        [np.diff(m.indptr)[nodes] for m, nodes in zip(matrices, pairs.T, strict=True)]
    )
    found = [np.empty((2, 0), np.int64)]
    for side, shorter in enumerate([lengths[0] <= lengths[1], lengths[0] > lengths[1]]):
        own, other = matrices[side], matrices[1 - side]
        rows = np.flatnonzero(shorter)
        cuts = np.flatnonzero(np.diff(lengths[side, rows].cumsum() // BATCH))
        for batch in np.split(rows, cuts):
            pair = np.repeat(batch, lengths[side, batch])
            columns = own.indices[own.indptr[pairs[pair, side]] + places(pair)]
            found.append(np.array([pair, columns])[:, _has(other, pairs[pair, 1 - side], columns)])
    entries = np.concatenate(found, axis=1)
    shape = len(pairs), matrices[0].shape[1]
    return sp.csr_array((np.ones(entries.shape[1], np.float32), tuple(entries)), shape)
