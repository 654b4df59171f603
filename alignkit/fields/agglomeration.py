"""Joins nodes into groups, round by round, while the mean of their links speaks for it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among, grouped

#: From (G, C) sums over the links of G pairs of groups, and (G,) the number of all their pairs of
#: nodes, linked or not, to the log-odds that the two groups are one.
Judge = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Barriers:
    """What no group may hold.

    Attributes:
        forbidden: (F, 2) pairs of nodes.
        values: (N,) each. No group has two different ones, other than 0.
        single: (N,) the graph of a node that has no duplicates there, and otherwise -1.
    """

    forbidden: Ints
    values: list[Ints]
    single: Ints

    def between(self, groups: Ints, ends: Ints) -> Mask:
        """(G,) which of the pairs of groups `ends`, the lower first, may not join."""
        barred = among(ends, np.sort(groups[self.forbidden], axis=1))
        for values in self.values:
            held = np.zeros(len(groups), values.dtype)
            np.maximum.at(held, groups, values)
            one, other = held[ends].T
            barred |= (one != other) & (one > 0) & (other > 0)
        if len(nodes := np.flatnonzero(self.single >= 0)):
            graphs = np.zeros((len(groups), self.single.max() // 8 + 1), np.uint8)
            byte, bit = np.divmod(self.single[nodes], 8)
            np.bitwise_or.at(graphs, (groups[nodes], byte), (1 << bit).astype(np.uint8))
            barred |= (graphs[ends[:, 0]] & graphs[ends[:, 1]]).any(1)
        return barred


def components(size: int, pairs: Ints) -> Ints:
    """(size,) the group of each node, when `pairs` (P, 2) join nodes."""
    graph = sp.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def summed(pairs: Ints, values: Floats) -> tuple[Ints, Floats, Ints]:
    """The distinct pairs, the sums of their `values` (P, C), and each given pair's row in those."""
    ends, rows = grouped(pairs)
    ones = np.ones(len(rows), values.dtype), rows, np.arange(len(rows) + 1)
    return ends, sp.csc_array(ones, (len(ends), len(rows))) @ values, rows


def agglomerate(groups: Ints, pairs: Ints, sums: Floats, judge: Judge, barriers: Barriers) -> Ints:
    """(N,) the `groups` after those that are each other's likeliest partner have joined."""
    size, ends, rng = len(groups), groups[pairs], np.random.default_rng(0)
    while True:
        apart = ends[:, 0] != ends[:, 1]
        ends, sums, _ = summed(np.sort(ends[apart], axis=1), sums[apart])
        odds = judge(sums, np.bincount(groups)[ends].prod(1))
        likely = np.flatnonzero(odds > 0)
        likely = likely[~barriers.between(groups, ends[likely])]
        if not len(likely):
            return groups
        # Near ties fall at random, or a large entity would gain one member a round.
        order = likely[np.argsort(-odds[likely] * (1 + rng.random(len(likely)) / 50))]
        place, best = np.arange(len(order)), np.full(size, len(order))
        np.minimum.at(best, ends[order], place[:, None])
        chosen, renamed = order[(best[ends[order]] == place[:, None]).all(1)], np.arange(size)
        renamed[ends[chosen, 1]] = ends[chosen, 0]
        # A mean is at most its greatest term, so a group with no likely partner never gets one.
        alive = (best[ends] < len(order)).all(1)
        groups, ends, sums = renamed[groups], renamed[ends[alive]], sums[alive]
