"""What the edges say about a pair, given a run's other matches. The recipe plays no part.

A neighbour of one node *agrees* if its match is a neighbour of the other node, *conflicts* if its
match lies elsewhere, and is *unmatched* otherwise.
"""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.search.scores import places

STATUSES = {
    "agreeing": "matched to each other",
    "conflicting": "matched to a node that is no neighbour of the other",
    "unmatched": "no evidence either way",
}
AGREEING, CONFLICTING, UNMATCHED = range(3)


class Adjacency:
    """One graph's distinct neighbours, in compressed rows.

    Attributes:
        nodes: the neighbour of each entry.
        roles: twice the entry's relation, plus 1 if its edge is incoming.
    """

    def __init__(self, graph: Graph) -> None:
        self.size, count = graph.size, 2 * max(1, len(graph.relations))
        heads, tails = graph.heads.astype(np.int64), graph.tails.astype(np.int64)
        outgoing = (heads * self.size + tails) * count + 2 * graph.kinds
        incoming = (tails * self.size + heads) * count + 2 * graph.kinds + graph.directed
        packed = np.sort(np.r_[outgoing, incoming])
        keys = packed // count
        first = np.diff(keys, prepend=-1) != 0
        self._keys = np.append(keys[first], np.iinfo(np.int64).max)
        self.roles = (packed - keys * count)[first].astype(np.int32)
        self.starts = np.searchsorted(self._keys, np.arange(self.size + 1) * self.size)
        self.degrees = np.diff(self.starts)
        self.nodes = (self._keys[:-1] % self.size).astype(np.int32)
        ones = np.ones(len(self.nodes), np.float32)
        self.matrix = sp.csr_array((ones, self.nodes, self.starts), (self.size, self.size))

    def of(self, node: int) -> Ints:
        return self.nodes[self.starts[node] : self.starts[node + 1]]

    def around(self, nodes: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        """For each entry of `nodes`, up to `most` for each: its index into `nodes`, and its own."""
        owners = np.repeat(np.arange(len(nodes)), self.degrees[nodes].clip(0, most))
        return owners, self.starts[nodes][owners] + places(owners)

    def find(self, nodes: Ints, others: Ints) -> Ints:
        """The entry from each node to the other, or -1 if there is none or the other is -1."""
        wanted = nodes.astype(np.int64) * self.size + others
        found = np.searchsorted(self._keys, wanted)
        return np.where((self._keys[found] == wanted) & (others >= 0), found, -1)


class Neighbourhoods:
    """Compares the neighbours of pairs."""

    def __init__(self, problem: Problem, matches: Ints) -> None:
        self.adjacency = Adjacency(problem.source), Adjacency(problem.target)
        self.partners = partners(problem, matches)

    def counts(self, pairs: Ints) -> Ints:
        """(2, 3, P) for each side, how many neighbours agree, conflict and are unmatched.

        The time follows the smaller degree of each pair, so a hub may be in many.
        """
        smaller = self.adjacency[1].degrees[pairs[:, 1]] < self.adjacency[0].degrees[pairs[:, 0]]
        agreeing = np.zeros(len(pairs), int)
        for side in 0, 1:
            rows = np.flatnonzero(smaller == side)
            owner, _, mirror = self._mirrored(side, pairs[rows])
            agreeing[rows] = np.bincount(owner[mirror >= 0], minlength=len(rows))
        sides = []
        for adjacency, partner, nodes in zip(self.adjacency, self.partners, pairs.T, strict=True):
            matched = (adjacency.matrix @ (partner >= 0))[nodes].astype(int)
            sides.append([agreeing, matched - agreeing, adjacency.degrees[nodes] - matched])
        return np.array(sides)

    def classify(self, side: int, pair: Ints) -> tuple[Ints, Ints, Ints]:
        """The entries on one side of a pair (1, 2), their mirrors on the other, and statuses."""
        _, entries, mirrors = self._mirrored(side, pair)
        matched = self.partners[side][self.adjacency[side].nodes[entries]] >= 0
        statuses = np.select([mirrors >= 0, matched], [AGREEING, CONFLICTING], UNMATCHED)
        return entries, mirrors, statuses

    def _mirrored(self, side: int, pairs: Ints) -> tuple[Ints, Ints, Ints]:
        """Each entry on one side of the pairs: its pair, itself, and the entry that mirrors it."""
        owner, entry = self.adjacency[side].around(pairs[:, side])
        partner = self.partners[side][self.adjacency[side].nodes[entry]]
        return owner, entry, self.adjacency[1 - side].find(pairs[owner, 1 - side], partner)


def partners(problem: Problem, matches: Ints) -> list[Ints]:
    """For each side, every node's match, or -1."""
    sides: list[Ints] = [np.full(size, -1, np.int32) for size in problem.shape]
    sides[0][matches[:, 0]], sides[1][matches[:, 1]] = matches[:, 1], matches[:, 0]
    return sides
