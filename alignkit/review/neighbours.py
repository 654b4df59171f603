"""What the edges say about a pair, given a run's other matches. The recipe plays no part.

A neighbour of one node *agrees* if its match is a neighbour of the other node, *conflicts* if its
match lies elsewhere, and is *unmatched* otherwise.
"""

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.search.scores import places

STATUSES = {
    "agreeing": "matched to each other",
    "conflicting": "matched to a node that is no neighbour of the other",
    "unmatched": "no evidence either way",
}
AGREEING, CONFLICTING, UNMATCHED = range(3)
BLOCK = 2**16  # entries that are worked on at once, so that a large graph needs little else


class Adjacency:
    """One graph's distinct neighbours, in compressed rows.

    Attributes:
        nodes: the neighbour of each entry.
        roles: twice the entry's relation, plus 1 if its edge is incoming.
    """

    def __init__(self, graph: Graph) -> None:
        self.size, packed = graph.size, _packed(graph)
        node_bits, role_bits = _bits(graph)
        self.nodes = np.empty(len(packed), np.int32)
        self.roles = np.empty(len(packed), np.min_scalar_type(-(1 << role_bits)))
        self.degrees, count, last = np.zeros(self.size, np.int64), 0, -1
        for start in range(0, len(packed), BLOCK):
            keys = packed[start : start + BLOCK] >> role_bits
            first, last = np.diff(keys, prepend=last) > 0, keys[-1]
            keys, rows = keys[first], slice(count, count := count + int(first.sum()))
            self.nodes[rows] = keys & (1 << node_bits) - 1
            self.roles[rows] = packed[start : start + BLOCK][first] & (1 << role_bits) - 1
            np.add.at(self.degrees, keys >> node_bits, 1)
        self.nodes, self.roles = self.nodes[:count], self.roles[:count]
        self.starts = np.r_[0, self.degrees.cumsum()]

    def sums(self, values: Floats | Mask) -> Floats:
        """(n,) the sum of the `values` (n,) of each node's neighbours."""
        totals, linked = np.zeros(self.size), np.flatnonzero(self.degrees)
        for start in range(0, len(linked), BLOCK):
            nodes = linked[start : start + BLOCK]
            firsts, end = self.starts[nodes], self.starts[nodes[-1] + 1]
            own = values.take(self.nodes[firsts[0] : end])
            totals[nodes] = np.add.reduceat(own, firsts - firsts[0], dtype=float)
        return totals

    def of(self, node: int) -> Ints:
        return self.nodes[self.starts[node] : self.starts[node + 1]]

    def around(self, nodes: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        """For each entry of `nodes`, up to `most` for each: its index into `nodes`, and its own."""
        owners = np.repeat(np.arange(len(nodes)), self.degrees[nodes].clip(0, most))
        return owners, self.starts[nodes][owners] + places(owners)

    def find(self, nodes: Ints, others: Ints) -> Ints:
        """The entry from each node to the other, or -1 if there is none or the other is -1."""
        low, length = self.starts[nodes], self.degrees[nodes]
        searching = np.flatnonzero(length > 1)
        while len(searching):
            half = length[searching] >> 1
            low[searching] += half * (self.nodes[low[searching] + half - 1] < others[searching])
            length[searching] -= half
            searching = searching[length[searching] > 1]
        found = length > 0
        found[found] = self.nodes[low[found]] == others[found]
        return np.where(found, low, -1)


def _bits(graph: Graph) -> tuple[int, int]:
    """Those of a node, and of a role."""
    return graph.size.bit_length(), (2 * max(1, len(graph.relations)) - 1).bit_length()


def _packed(graph: Graph) -> Ints:
    """Each edge from both ends, in order, as the bits of its node, its neighbour and its role."""
    (node_bits, role_bits), packed = _bits(graph), np.empty((2, len(graph.heads)), np.int64)
    for start in range(0, len(graph.heads), BLOCK):
        rows = slice(start, start + BLOCK)
        heads, tails = graph.heads[rows].astype(np.int64), graph.tails[rows].astype(np.int64)
        roles = 2 * graph.kinds[rows]
        packed[0, rows] = (heads << node_bits | tails) << role_bits | roles
        packed[1, rows] = (tails << node_bits | heads) << role_bits | roles + graph.directed
    (keys := packed.reshape(-1)).sort()
    return keys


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
            matched = adjacency.sums(partner >= 0)[nodes].astype(int)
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
