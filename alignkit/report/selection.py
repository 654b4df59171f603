"""Choose the nodes that fit on the page: all of a small run, or else the top of each list.

A *listed* node has its id, name and match on the page, and can be found and answered. A *detailed*
one also has its fields, neighbours and candidates.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.review.index import ResultIndex

#: The most of the page that may go to listing nodes for their own sake, and to earlier answers.
LISTING_SHARE, ANSWER_SHARE = 0.5, 0.2
HUB_NEIGHBOURS = 30  # of a detailed node, that are listed for its sake
#: Bytes of the page, roughly.
NODE_BYTES, NEIGHBOUR_BYTES, VALUE_BYTES, PAIR_BYTES, FEATURE_BYTES = 22, 5, 8, 18, 2.7


@dataclass(frozen=True, eq=False)
class Selection:
    """For each side the nodes on the page, and (A, 2) the earlier answers that it carries on."""

    listed: list[Mask]
    detailed: list[Mask]
    answered: Ints


class Selector:
    """Gives each node a depth: its best place in any list that a reviewer works down."""

    def __init__(self, index: ResultIndex, lists: list[Ints]) -> None:
        """Each of `lists` is (P, 2), and has -1 where a node has no counterpart."""
        self.index = index
        self.depths = [np.full(size, max(map(len, lists))) for size in index.problem.shape]
        for pairs in lists:
            for depth, nodes in zip(self.depths, pairs.T, strict=True):
                np.minimum.at(depth, nodes[nodes >= 0], np.flatnonzero(nodes >= 0))
        candidates = index.candidates[0]
        np.minimum.at(self.depths[1], candidates[:, 1], self.depths[0][candidates[:, 0]])
        self.listing_bytes = [
            NODE_BYTES + _bytes(ids) + _bytes(names)
            for ids, names in zip(index.ids, index.names, strict=True)
        ]
        self.detail_bytes = [self._detail_bytes(side) for side in (0, 1)]

    def within(self, budget: float) -> Selection:
        """As much as should take `budget` bytes."""
        hoods, answered = self.index.neighbourhoods, self.index.problem.answered
        answer_bytes = self.listing_bytes[0][answered[:, 0]] + self.listing_bytes[1][answered[:, 1]]
        answered = answered[np.cumsum(answer_bytes) <= ANSWER_SHARE * budget]

        listed = self._shallowest(self.listing_bytes, LISTING_SHARE * budget)
        costs = []
        for side, adjacency in enumerate(hoods.adjacency):
            own = self.listing_bytes[side]
            budget -= own[listed[side]].sum()
            # Each neighbour that is not listed yet comes with its partner.
            brought = 2 * (own * ~listed[side]).mean() * adjacency.degrees.clip(0, HUB_NEIGHBOURS)
            costs.append(self.detail_bytes[side] + brought)
        detailed = self._shallowest(costs, budget)

        for side, adjacency in enumerate(hoods.adjacency):
            _, entries = adjacency.around(np.flatnonzero(detailed[side]), HUB_NEIGHBOURS)
            listed[side][np.r_[adjacency.nodes[entries], answered[:, side]]] = True
            listed[side] |= detailed[side]
        matches = self.index.matches
        whole = matches[listed[0][matches[:, 0]] | listed[1][matches[:, 1]]]
        listed[0][whole[:, 0]] = listed[1][whole[:, 1]] = True
        return Selection(listed, detailed, answered)

    def _shallowest(self, costs: list[Floats], budget: float) -> list[Mask]:
        total = np.cumsum(np.bincount(np.concatenate(self.depths), np.concatenate(costs)))
        return [depth < np.searchsorted(total, budget) for depth in self.depths]

    def _detail_bytes(self, side: int) -> Floats:
        graph, contributions = self.index.problem.graphs[side], self.index.run.contributions
        total = NEIGHBOUR_BYTES * self.index.neighbourhoods.adjacency[side].degrees.astype(float)
        for table, column in (graph.labels, "text"), (graph.literals, "value"):
            sizes = VALUE_BYTES + _bytes(table[column]).clip(0, 300)
            total += np.bincount(table["node"].to_numpy(), sizes, graph.size)
        if side == 0:
            features = 0 if contributions is None else len(contributions.features)
            pairs = np.bincount(self.index.candidates[0][:, 0], minlength=graph.size)
            total += pairs * (PAIR_BYTES + FEATURE_BYTES * features)
        return total


def _bytes(texts: pl.Series) -> Floats:
    return texts.str.len_bytes().fill_null(0).cast(pl.Float64).to_numpy()
