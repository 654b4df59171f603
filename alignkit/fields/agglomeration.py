"""Joins nodes into groups, round by round, while the mean of their links speaks for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among, grouped

#: The log-odds of a join of groups are flattened beyond this, since its links repeat each other.
FLATTENED = 2.0

#: From (G, C) sums over the links of G pairs of groups, and (G, 2) their sizes, to the log-odds
#: that the two groups are one.
Judge = Callable[[Floats, Ints], Floats]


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


def _ordered(pairs: Ints) -> Ints:
    """With the lower number first. Sorting rows of two takes several times as long."""
    return np.c_[np.minimum(*pairs.T), np.maximum(*pairs.T)]


class Round(NamedTuple):
    """The `groups` (N,) after J joins, and their `sums` (J, C), `sizes` (J, 2) and `odds`."""

    groups: Ints
    sums: Floats
    sizes: Ints
    odds: Floats


def agglomerate(groups: Ints, pairs: Ints, sums: Floats, judge: Judge, barriers: Barriers) -> Ints:
    """(N,) the `groups` after those that are each other's likeliest partner have joined."""
    for one in rounds(groups, pairs, sums, judge, barriers):
        groups = one.groups
    return groups


def agglomerate_firmly(
    groups: Ints, pairs: Ints, sums: Floats, judge: Judge, barriers: Barriers
) -> tuple[Ints, Floats]:
    """The same, and (N,) the chance that the joins are right by which a node's group grew.

    A member that fits its near fellows is still misplaced if they all are. So each join counts in
    which it came with others, for as long as they were less than half of the final group.
    """
    steps = []
    for one in rounds(groups, pairs, sums, judge, barriers):
        joined, odds = np.unique(one.groups[one.groups != groups]), np.zeros(len(groups))
        odds[joined], own = one.odds, np.bincount(groups)[groups]
        nodes = np.flatnonzero((odds[one.groups] > 0) & (own > 1))
        steps.append((nodes, own[nodes], odds[one.groups[nodes]]))
        groups = one.groups
    final, chance = np.bincount(groups)[groups], np.ones(len(groups))
    for nodes, own, odds in steps:
        right = expit(FLATTENED * np.arcsinh(odds / FLATTENED))
        chance[nodes] *= np.where(2 * own <= final[nodes], right, 1)
    return groups, chance


def history(
    groups: Ints, pairs: Ints, sums: Floats, judge: Judge, barriers: Barriers
) -> tuple[Floats, Ints, Ints]:
    """The J joins that `agglomerate` makes or declines, as their sums (J, C) and sizes (J, 2).

    Last comes (P,) the join that decides each pair, or -1 for a pair that starts in one group.
    """
    decided, made, count = np.full(len(pairs), -1), [], 0
    for one in rounds(groups, pairs, sums, judge, barriers):
        before, after = groups[pairs], one.groups[pairs]
        met = (before[:, 0] != before[:, 1]) & (after[:, 0] == after[:, 1])
        decided[met] = count + np.unique(after[met, 0], return_inverse=True)[1]
        groups, count = one.groups, count + len(one.sums)
        made.append((one.sums, one.sizes))
    apart = groups[pairs[:, 0]] != groups[pairs[:, 1]]
    ends, declined, rows = summed(np.sort(groups[pairs[apart]], axis=1), sums[apart])
    decided[apart] = count + rows
    totals, sizes = zip(*made, (declined, np.bincount(groups)[ends]), strict=True)
    return np.concatenate(totals), np.concatenate(sizes), decided


def rounds(
    groups: Ints, pairs: Ints, sums: Floats, judge: Judge, barriers: Barriers
) -> Iterator[Round]:
    """A joined group takes the lower number, and a round's joins are in the order of that."""
    size, ends, rng = len(groups), groups[pairs], np.random.default_rng(0)
    while True:
        apart = ends[:, 0] != ends[:, 1]
        ends, sums, _ = summed(_ordered(ends[apart]), sums if apart.all() else sums[apart])
        odds = judge(sums, sizes := np.bincount(groups)[ends])
        likely = np.flatnonzero(odds > 0)
        likely = likely[~barriers.between(groups, ends[likely])]
        if not len(likely):
            return
        # Near ties fall at random, or a large entity would gain one member a round.
        order = likely[np.argsort(-odds[likely] * (1 + rng.random(len(likely)) / 50))]
        place, best = np.arange(len(order)), np.full(size, len(order))
        for end in ends[order].T:
            np.minimum.at(best, end, place)
        chosen, renamed = order[np.minimum(*best[ends[order]].T) == place], np.arange(size)
        renamed[ends[chosen, 1]] = ends[chosen, 0]
        # A mean is at most its greatest term, so a group with no likely partner never gets one.
        alive = np.maximum(*best[ends].T) < len(order)
        groups, chosen = renamed[groups], chosen[np.argsort(ends[chosen, 0])]
        yield Round(groups, sums[chosen], sizes[chosen], odds[chosen])
        ends, sums = renamed[ends[alive]], sums[alive]
