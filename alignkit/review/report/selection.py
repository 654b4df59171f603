"""Choose the nodes that fit on the page: all of a small run, or else the top of each list.

A *listed* node has its id, name and match on the page, and can be found and answered. A *detailed*
one also has its fields, neighbours and candidates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.review.index import ResultIndex
from alignkit.review.report.nodes import VALUE_LENGTH, Labels

#: The share of the page that listing may take if it then covers every node, and otherwise.
WHOLE_LISTING, PART_LISTING = 0.7, 0.25
ANSWER_SHARE = 0.2
HUB_NEIGHBOURS = 20  # of a detailed node, that are listed for its sake
#: Bytes of the page, roughly.
NODE_BYTES, NEIGHBOUR_BYTES, VALUE_BYTES, PAIR_BYTES, FEATURE_BYTES = 48, 6, 8, 22, 2.7


@dataclass(frozen=True, eq=False)
class Selection:
    """For each side the nodes on the page, and (A, 2) the earlier answers that it carries on."""

    listed: list[Mask]
    detailed: list[Mask]
    answered: Ints

    @cached_property
    def numbers(self) -> list[Ints]:
        """Each node's place among the listed ones, or -1. One more entry lets -1 stay -1."""
        return [np.append(np.where(mask, np.cumsum(mask) - 1, -1), -1) for mask in self.listed]

    def numbered(self, pairs: Ints) -> Ints:
        return np.c_[self.numbers[0][pairs[:, 0]], self.numbers[1][pairs[:, 1]]]

    def holds(self, pairs: Ints) -> Mask:
        return (self.numbers[0][pairs[:, 0]] >= 0) & (self.numbers[1][pairs[:, 1]] >= 0)


class Selector:
    """Gives each node a depth: its best place in any list that a reviewer works down."""

    def __init__(self, index: ResultIndex, labels: list[Labels], lists: list[Ints]) -> None:
        """Each of `lists` is (P, 2), and has -1 where a node has no counterpart."""
        self.index = index
        self.depths = [np.full(size, max(map(len, lists))) for size in index.problem.shape]
        for pairs in lists:
            for depth, nodes in zip(self.depths, pairs.T, strict=True):
                np.minimum.at(depth, nodes[nodes >= 0], np.flatnonzero(nodes >= 0))
        candidates = index.candidates[0]
        np.minimum.at(self.depths[1], candidates[:, 1], self.depths[0][candidates[:, 0]])
        self.listing_bytes = [NODE_BYTES + _bytes(own.ids) + _bytes(own.names) for own in labels]
        self.detail_bytes = [self._detail_bytes(side) for side in (0, 1)]

    def within(self, budget: float) -> Selection:
        """As much as should take `budget` bytes."""
        hoods, answered = self.index.neighbourhoods, self.index.problem.answered
        answer_bytes = self.listing_bytes[0][answered[:, 0]] + self.listing_bytes[1][answered[:, 1]]
        answered = answered[np.cumsum(answer_bytes) <= ANSWER_SHARE * budget]

        all_fit = sum(map(np.sum, self.listing_bytes)) < WHOLE_LISTING * budget
        share = WHOLE_LISTING if all_fit else PART_LISTING
        listed = self._shallowest(self.listing_bytes, share * budget)
        costs: list[Floats] = []
        for side, adjacency in enumerate(hoods.adjacency):
            own = self.listing_bytes[side]
            budget -= own[listed[side]].sum()
            unlisted = own * ~listed[side]
            # Each neighbour that is not listed yet comes with its partner.
            brought = 2 * unlisted.mean() * adjacency.degrees.clip(0, HUB_NEIGHBOURS)
            costs.append(self.detail_bytes[side] + unlisted + brought)
        detailed = self._shallowest(costs, budget)

        for side, adjacency in enumerate(hoods.adjacency):
            _, entries = adjacency.around(np.flatnonzero(detailed[side]), HUB_NEIGHBOURS)
            listed[side][np.r_[adjacency.nodes[entries], answered[:, side]]] = True
            listed[side] |= detailed[side]
        matches = self.index.matches
        whole = matches[listed[0][matches[:, 0]] | listed[1][matches[:, 1]]]
        listed[0][whole[:, 0]] = listed[1][whole[:, 1]] = True
        return Selection(listed, detailed, answered)

    def _shallowest(self, costs: Sequence[Floats], budget: float) -> list[Mask]:
        total = np.cumsum(np.bincount(np.concatenate(self.depths), np.concatenate(costs)))
        return [depth < np.searchsorted(total, budget) for depth in self.depths]

    def _detail_bytes(self, side: int) -> Floats:
        graph, contributions = self.index.problem.graphs[side], self.index.run.contributions
        total = NEIGHBOUR_BYTES * self.index.neighbourhoods.adjacency[side].degrees.astype(float)
        for table, column in (graph.labels, "text"), (graph.literals, "value"):
            sizes = VALUE_BYTES + _bytes(table[column]).clip(0, VALUE_LENGTH)
            total += np.bincount(table["node"].to_numpy(), sizes, graph.size)
        if side == 0:
            features = 0 if contributions is None else len(contributions.features)
            pairs = np.bincount(self.index.candidates[0][:, 0], minlength=graph.size)
            total += pairs * (PAIR_BYTES + FEATURE_BYTES * features)
        return total


def _bytes(texts: pl.Series) -> Floats:
    return texts.str.len_bytes().fill_null(0).cast(pl.Float64).to_numpy()
