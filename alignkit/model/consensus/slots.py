"""A graph rearranged for counting shared neighbours.

A slot is a neighbour together with the kind of edge that leads to it, such as (Paris, born in).
Its members are the nodes that have it, and their number is its crowd.
"""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER


class Slots(NamedTuple):
    """n nodes, S slots, and H half-edges, which are the memberships of nodes in slots.

    Attributes:
        start, held: node u holds the slots `held[start[u]:start[u + 1]]`, most crowded first.
        first: the slots whose neighbour is b are `first[b]` to `first[b + 1]`.
        member_start, members: the members of each slot, in the same manner.
        neighbour, kind: (S,).
        level: (S,) the binary logarithm of the crowd, rounded down.
        weight: (S, 3) what sharing the slot adds to the count, the damped sum and the rare sum.
        reach: (n,) the root of one more than the damped sum that a node would share with itself.
        log_degree: (n,) log(1 + number of neighbours), less its mean.
    """

    start: Ints
    held: Ints
    first: Ints
    member_start: Ints
    members: Ints
    neighbour: Ints
    kind: Ints
    level: Ints
    weight: Floats
    reach: Floats
    log_degree: Floats

    @property
    def size(self) -> int:
        return len(self.reach)

    @property
    def holders(self) -> Ints:
        """(H,) the node of each entry of `held`."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.start))


class Channels(NamedTuple):
    """The L ordered pairs of neighbours, along which messages pass.

    Attributes:
        start: the channels into node u are `start[u]` to `start[u + 1]`.
        of_held: (H,) the channel of each entry of `Slots.held`; parallel edges share one.
        reverse: (L,) the channel in the other direction.
    """

    start: Ints
    of_held: Ints
    reverse: Ints


def offsets(groups: Ints, count: int) -> Ints:
    """(count + 1,) where each group begins, once entries are sorted by group."""
    return np.r_[0, np.cumsum(np.bincount(groups, minlength=count))]


def ranges(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """For all numbers from `low[i]` up to `high[i]`: i, and the number."""
    group = np.repeat(np.arange(len(low)), high - low)
    return group, np.arange(len(group)) + (high - np.cumsum(high - low))[group]


def half_edges(graph: Graph) -> tuple[Ints, Ints, Ints]:
    """Each edge from both ends: node, neighbour, and a kind for relation, weight and direction."""
    kinds = graph.kinds.astype(np.int64)
    if graph.weights is not None and len(kinds):
        # Classes of weight need no common unit, and their agreement is learnt as relations' is.
        cuts = np.quantile(graph.weights, np.arange(1, HYPER.weight_classes) / HYPER.weight_classes)
        kinds = kinds * HYPER.weight_classes + np.searchsorted(cuts, graph.weights)
    kinds = np.r_[2 * kinds, 2 * kinds + graph.directed]
    counts = np.bincount(kinds)
    by_frequency = np.argsort(np.argsort(-counts, kind="stable")).clip(max=HYPER.max_kinds - 1)
    nodes, neighbours = np.r_[graph.heads, graph.tails], np.r_[graph.tails, graph.heads]
    return nodes.astype(np.int64), neighbours.astype(np.int64), by_frequency[kinds]


def _without_crowded_parallels(
    nodes: Ints, neighbours: Ints, kinds: Ints, size: int
) -> tuple[Ints, Ints, Ints]:
    """Of many edges between two nodes, keep the rarest kinds, which have the highest numbers."""
    if kinds.max(initial=0) < HYPER.max_parallel_edges:
        return nodes, neighbours, kinds
    keys, most = nodes * size + neighbours, HYPER.max_parallel_edges
    order = np.argsort(keys * HYPER.max_kinds + kinds)
    kept = np.ones(len(keys), bool)
    kept[order[:-most]] = keys[order[:-most]] != keys[order[most:]]
    return nodes[kept], neighbours[kept], kinds[kept]


def build_slots(graph: Graph) -> Slots:
    size = graph.size
    nodes, neighbours, kinds = _without_crowded_parallels(*half_edges(graph), size)
    keys, slot, crowd = np.unique(
        neighbours * HYPER.max_kinds + kinds, return_inverse=True, return_counts=True
    )
    _, link, parallel = np.unique(
        nodes * size + neighbours, return_inverse=True, return_counts=True
    )
    # Parallel edges are one neighbour in the count, and less than independent in the sums.
    single = np.bincount(slot, 1 / parallel[link]) / crowd
    weight = np.c_[single, single**0.25 / np.sqrt(np.log1p(crowd)), single**0.25 / np.sqrt(crowd)]
    level = np.log2(crowd).astype(np.int64)
    log_degree = np.log1p(graph.degrees)
    return Slots(
        start=offsets(nodes, size),
        held=np.sort(nodes << 36 | (31 - level[slot]) << 31 | slot).astype(np.int32) & 0x7FFFFFFF,
        first=offsets(keys // HYPER.max_kinds, size),
        member_start=np.r_[0, np.cumsum(crowd)],
        members=np.sort(slot << 32 | nodes).astype(np.int32),
        neighbour=(keys // HYPER.max_kinds).astype(np.int32),
        kind=(keys % HYPER.max_kinds).astype(np.int32),
        level=level.astype(np.int8),
        weight=np.ascontiguousarray(weight, np.float32),
        reach=np.sqrt(1 + np.bincount(nodes, weight[slot, 1] ** 2, size)).astype(np.float32),
        log_degree=(log_degree - log_degree.mean()).astype(np.float32),
    )


def build_channels(slots: Slots) -> Channels:
    keys = slots.holders.astype(np.int64) * slots.size + slots.neighbour[slots.held]
    keys, of_held = np.unique(keys, return_inverse=True)
    nodes, neighbours = np.divmod(keys, slots.size)
    reverse = np.argsort(neighbours * slots.size + nodes)
    return Channels(offsets(nodes, slots.size), of_held.astype(np.int32), reverse.astype(np.int32))
