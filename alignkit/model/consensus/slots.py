"""A graph rearranged for counting shared neighbours.

A slot is a neighbour together with the kind of edge that leads to it, such as (Paris, born in).
Its members are the nodes that have it, and their number is its crowd.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.compute.prefetching import aligned
from alignkit.core.edges import Edges
from alignkit.core.graph import Graph
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER

#: All that a kernel reads of a slot, in 32 bytes so that it takes one fetch.
SLOT = np.dtype(
    [
        ("first_member", np.int64),  # its members are the next `crowd` in `Slots.members`
        ("crowd", np.int32),
        ("neighbour", np.int32),
        ("single", np.float32),  # what sharing it adds to the count,
        ("damped", np.float32),  # to the damped sum,
        ("rare", np.float32),  # and to the rare sum
        ("kind", np.int16),
        ("level", np.int16),  # the binary logarithm of the crowd, rounded down
    ]
)


class Slots(NamedTuple):
    """n nodes, S slots, and H half-edges, which are the memberships of nodes in slots.

    Attributes:
        start, held: node u holds the slots `held[start[u]:start[u + 1]]`, most crowded first.
        first: the slots whose neighbour is b are `first[b]` to `first[b + 1]`.
        table: (S,) of `SLOT`.
        members: (H,) the members of each slot in turn.
        reach: (n,) the root of one more than the damped sum that a node would share with itself.
        log_degree: (n,) log(1 + number of neighbours), less its mean.
    """

    start: Ints
    held: Ints
    first: Ints
    table: NDArray[Any]
    members: Ints
    reach: Floats
    log_degree: Floats

    @property
    def size(self) -> int:
        return len(self.reach)

    @property
    def holders(self) -> Ints:
        """(H,) the node of each entry of `held`."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.start))


class Links(NamedTuple):
    """Node u's neighbours are `neighbours[start[u]:start[u + 1]]`, ascending. `scale` is D^-1/2."""

    start: Ints
    neighbours: Ints
    scale: Floats

    def matrix(self, values: Any) -> sp.csr_array:
        """(n, n) with a value for each link. It shares `neighbours`."""
        start = self.start.astype(np.int32)
        return sp.csr_array((values, self.neighbours, start), (len(self.scale),) * 2)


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


def half_edges(edges: Edges | Graph, directed: bool) -> tuple[Ints, Ints, Ints]:
    """Each edge from both ends: node, neighbour, and a kind for relation, weight and direction."""
    nodes, neighbours = np.r_[edges.heads, edges.tails], np.r_[edges.tails, edges.heads]
    if edges.weights is None and not directed and not edges.kinds.any():
        return nodes, neighbours, np.zeros(len(nodes), np.int16)
    kinds = edges.kinds.astype(np.int32)
    if edges.weights is not None and len(kinds):
        # Classes of weight need no common unit, and their agreement is learnt as relations' is.
        cuts = np.quantile(edges.weights, np.arange(1, HYPER.weight_classes) / HYPER.weight_classes)
        kinds = kinds * HYPER.weight_classes + np.searchsorted(cuts, edges.weights)
    kinds = np.r_[2 * kinds, 2 * kinds + directed]
    counts = np.bincount(kinds)
    by_frequency = np.argsort(np.argsort(-counts, kind="stable")).clip(max=HYPER.max_kinds - 1)
    return nodes, neighbours, by_frequency.astype(np.int16)[kinds]


def _without_crowded_parallels(
    nodes: Ints, neighbours: Ints, kinds: Ints, size: int
) -> tuple[Ints, Ints, Ints]:
    """Of many edges between two nodes, keep the rarest kinds, which have the highest numbers."""
    if kinds.max(initial=0) < HYPER.max_parallel_edges:
        return nodes, neighbours, kinds
    keys, most = nodes.astype(np.int64) * size + neighbours, HYPER.max_parallel_edges
    order = np.argsort(keys * HYPER.max_kinds + kinds)
    kept = np.ones(len(keys), bool)
    kept[order[:-most]] = keys[order[:-most]] != keys[order[most:]]
    return nodes[kept], neighbours[kept], kinds[kept]


def _grouped(edges: Edges | Graph, size: int, directed: bool) -> tuple[NDArray[Any], Ints]:
    """`Slots.table` as yet without its weights, and `Slots.members`."""
    nodes, neighbours, kinds = _without_crowded_parallels(*half_edges(edges, directed), size)
    kind_count, node_bits = int(kinds.max(initial=0)) + 1, size.bit_length()
    keys = np.multiply(neighbours, kind_count, dtype=np.int64)  # then in place, to save memory
    keys += kinds
    keys <<= node_bits
    keys |= nodes
    del nodes, neighbours, kinds
    keys.sort()
    members = keys.astype(np.int32)
    members &= (1 << node_bits) - 1
    keys >>= node_bits
    firsts = np.flatnonzero(np.r_[keys[:1] >= 0, keys[1:] != keys[:-1]])
    table = aligned(firsts.shape, SLOT)
    table["first_member"], table["crowd"] = firsts, np.diff(firsts, append=len(keys))
    table["neighbour"], table["kind"] = np.divmod(keys[firsts], kind_count)
    table["level"] = np.log2(table["crowd"])
    return table, members


def _links(table: NDArray[Any], members: Ints, size: int) -> Links:
    """A node's neighbours are the members of its slots. With one kind of edge they are in order."""
    degrees = np.bincount(table["neighbour"], table["crowd"], size).astype(np.int64)
    start = np.r_[0, degrees.cumsum()]
    repeated = members[1:] == members[:-1]  # a graph that a program made may hold an edge twice
    repeated[table["first_member"][1:] - 1] = False
    if table["kind"].any() or repeated.any():
        ends = np.ones(len(members), bool), members.copy(), start.astype(np.int32)
        (merged := sp.csr_array(ends, (size, size))).sum_duplicates()
        start, members = merged.indptr.astype(np.int64), merged.indices
    return Links(start, members, (np.diff(start) + 1).astype(np.float32) ** -0.5)


def build_slots(edges: Edges | Graph, size: int, directed: bool) -> tuple[Slots, Links]:
    table, members = _grouped(edges, size, directed)
    links, crowd, single = _links(table, members, size), table["crowd"], np.ones(len(table))
    if len(members) > len(links.neighbours):
        # Parallel edges are one neighbour in the count, and less than independent in the sums.
        ends = members, np.repeat(table["neighbour"], crowd)
        parallel = sp.csr_array((np.ones(len(members), np.float32), ends), (size, size))[ends]
        single = np.add.reduceat(1 / parallel, table["first_member"], dtype=float) / crowd
    damped = single**0.25 / np.sqrt(np.log1p(crowd))
    table["single"], table["damped"], table["rare"] = single, damped, single**0.25 / np.sqrt(crowd)
    pointers = np.r_[table["first_member"], len(members)].astype(np.int32)
    ones = np.ones(len(members), np.float32)
    reach = np.sqrt(
        1
        + sp.csc_array((ones, members, pointers), (size, len(table)))
        @ (damped**2).astype(np.float32)
    )
    del ones
    held = np.left_shift(members, 36, dtype=np.int64)
    held |= np.repeat((31 - table["level"].astype(np.int64)) << 31 | np.arange(len(table)), crowd)
    held.sort()
    start, held = np.searchsorted(held, np.arange(size + 1) << 36), held.astype(np.int32)
    held &= 0x7FFFFFFF
    log_degree = np.log1p(np.diff(links.start))
    slots = Slots(
        start=start,
        held=held,
        first=offsets(table["neighbour"], size).astype(np.int32),
        table=table,
        members=members,
        reach=reach.astype(np.float32),
        log_degree=(log_degree - log_degree.mean()).astype(np.float32),
    )
    return slots, links


def build_channels(slots: Slots, links: Links) -> Channels:
    """The channels are the links, in their order."""
    numbers = np.arange(len(links.neighbours), dtype=np.int32)
    numbered = links.matrix(numbers)
    ends = slots.holders, slots.table["neighbour"].copy().take(slots.held)
    return Channels(links.start, numbered[ends] if len(numbers) else numbers, numbered.tocsc().data)
