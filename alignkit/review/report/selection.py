"""Choose the nodes that fit on the page: all of a small run, or else the top of each list.

A *listed* node has its id, name and entity on the page, and can be found and answered. A *detailed*
one also has its fields, neighbours and candidates. An entity is on the page whole or not at all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.review.report.nodes import VALUE_LENGTH, Labels
from alignkit.review.report.subject import Subject

#: The share of the page that listing may take if it then covers every node, and otherwise.
WHOLE_LISTING, PART_LISTING = 0.7, 0.25
ANSWER_SHARE = 0.2
HUB_NEIGHBOURS = 20  # of a detailed node, that are listed for its sake
#: Bytes of the page, roughly.
NODE_BYTES, NEIGHBOUR_BYTES, VALUE_BYTES, PAIR_BYTES, FEATURE_BYTES = 48, 6, 8, 24, 3


@dataclass(frozen=True, eq=False)
class Selection:
    """(N,) the nodes on the page, and (A, 2) the earlier answers that it carries on."""

    listed: Mask
    detailed: Mask
    answered: Ints

    @cached_property
    def numbers(self) -> Ints:
        """Each node's place among the listed ones, or -1. One more entry lets -1 stay -1."""
        return np.append(np.where(self.listed, np.cumsum(self.listed) - 1, -1), -1)

    def held(self, pairs: Ints) -> Ints:
        """The pairs whose nodes are all on the page."""
        return pairs[np.append(self.listed, True)[pairs].all(1)]


class Selector:
    """Gives each node a depth: its best place in any list that a reviewer works down."""

    def __init__(self, subject: Subject, labels: list[Labels]) -> None:
        self.subject = subject
        lists = [*subject.lists.values(), subject.answered, *subject.wanted]
        depth = np.full(len(subject.entity), max(map(len, lists)))
        for pairs in lists:
            np.minimum.at(depth, pairs[pairs >= 0], np.nonzero(pairs >= 0)[0])
        depth = self._least_in_entity(depth)
        nodes, offered = subject.candidates.T
        np.minimum.at(depth, offered, depth[nodes])
        self.depth = self._least_in_entity(depth)
        texts = [_bytes(own.ids) + _bytes(own.names) for own in labels]
        self.listing_bytes = NODE_BYTES + np.concatenate(texts)
        self.degrees = np.concatenate([adjacency.degrees for adjacency in subject.adjacency])
        features = max((len(shares.features) for shares, _ in subject.reasons), default=0)
        self.detail_bytes = (
            NEIGHBOUR_BYTES * self.degrees
            + np.concatenate(list(map(_value_bytes, subject.graphs)))
            + np.bincount(nodes, minlength=len(depth)) * (PAIR_BYTES + FEATURE_BYTES * features)
        )

    def within(self, budget: float) -> Selection:
        """As much as should take `budget` bytes."""
        subject, own = self.subject, self.listing_bytes
        answered = subject.answered
        answered = answered[np.cumsum(own[answered].sum(1)) <= ANSWER_SHARE * budget]

        share = WHOLE_LISTING if own.sum() < WHOLE_LISTING * budget else PART_LISTING
        listed = self._shallowest(own, share * budget)
        unlisted = own * ~listed
        # Each neighbour that is not listed yet comes with its partner.
        brought = 2 * unlisted.mean() * self.degrees.clip(0, HUB_NEIGHBOURS)
        costs = self.detail_bytes + unlisted + brought
        detailed = self._shallowest(costs, budget - own[listed].sum())

        parts = subject.starts, subject.adjacency, subject.by_graph(detailed)
        for start, adjacency, nodes in zip(*parts, strict=False):
            _, entries = adjacency.around(np.flatnonzero(nodes), HUB_NEIGHBOURS)
            listed[start + adjacency.nodes[entries]] = True
        listed[answered] = True
        whole = np.isin(subject.entity, subject.entity[listed | detailed])
        return Selection(whole, detailed, answered)

    def _least_in_entity(self, depth: Ints) -> Ints:
        entity = self.subject.entity
        least = np.full(entity.max() + 1, depth.max())
        np.minimum.at(least, entity, depth)
        return least[entity]

    def _shallowest(self, costs: Floats, budget: float) -> Mask:
        return self.depth < np.searchsorted(np.cumsum(np.bincount(self.depth, costs)), budget)


def _value_bytes(graph: Graph) -> Floats:
    return np.concatenate(list(map(_bytes_in, graph.parts() if graph.on_disk else [graph])))


def _bytes_in(graph: Graph) -> Floats:
    total = np.zeros(graph.size)
    for table, column in (graph.labels, "text"), (graph.literals, "value"):
        sizes = VALUE_BYTES + _bytes(table[column]).clip(0, VALUE_LENGTH)
        total += np.bincount(table["node"].to_numpy(), sizes, graph.size)
    return total


def _bytes(texts: pl.Series) -> Floats:
    return texts.str.len_bytes().fill_null(0).cast(pl.Float32).to_numpy()
