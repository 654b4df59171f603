"""How a graph differs from its earlier self. Nodes are the same if their ids are."""

import hashlib
from functools import cached_property

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.errors import InputError
from alignkit.core.graph import NODE_TABLES, VALUE_TABLES, Graph

#: A graph is another one if it keeps less of the smaller version's ids, or of what they state.
LEAST_IDS, LEAST_STATEMENTS = 0.5, 0.2
ENOUGH_STATEMENTS = 20


class Revision:
    """Two versions of a graph.

    Attributes:
        forward: (old size,) each old node's number today, or -1.
        backward: (new size,) the reverse.
    """

    def __init__(self, old: Graph, new: Graph) -> None:
        self.old, self.new = old, new
        self.forward = new.numbers_of(old.id_column)
        self.backward = np.full(new.size, -1)
        self.backward[self.forward[self.forward >= 0]] = np.flatnonzero(self.forward >= 0)

    @cached_property
    def new_edges(self) -> Mask:
        """(new size,) the nodes, old or not, whose edges are not what they were."""
        same = np.arange(self.new.size)
        return self._differ(_edge_sums(self.old, self.forward), _edge_sums(self.new, same))

    @cached_property
    def new_values(self) -> Mask:
        """(new size,) likewise for names and other values."""
        return self._differ(_value_sums(self.old), _value_sums(self.new))

    @property
    def unchanged(self) -> bool:
        same = self.old.id_column.equals(self.new.id_column)
        return same and not (self.new_edges | self.new_values).any()

    def check_related(self, what: str, fix: str = "") -> None:
        """Refuse an earlier run of other data, even if its ids happen to be the same."""
        shared = np.where(self.backward >= 0, np.arange(self.new.size), -1)
        if (count := (shared >= 0).sum()) < LEAST_IDS * min(self.old.size, self.new.size):
            cause = f"only {count:,} of its {self.old.size:,} ids are in today's"
        else:
            before, now = _statements(self.old, self.forward), _statements(self.new, shared)
            smaller, kept = min(len(before), len(now)), int(before.is_in(now.implode()).sum())
            if smaller < ENOUGH_STATEMENTS or kept >= LEAST_STATEMENTS * smaller:
                return
            cause = f"the ids are alike, but only {kept:,} of {smaller:,} edges and values are"
        raise InputError(
            f"--previous is a run of other data: in {what}, {cause}. "
            f"{fix or 'Name a run of these graphs, or leave --previous out.'}"
        )

    def _differ(self, before: Ints, now: Ints) -> Mask:
        return (self.backward < 0) | (before[self.backward] != now)


def graph_digest(graph: Graph) -> str:
    """A SHA-256 of a canonical graph's content."""
    if graph.on_disk:
        digest = hashlib.sha256(graph.id_column.to_frame().write_csv().encode())
        for part in graph.parts():
            for name in VALUE_TABLES:
                digest.update(getattr(part, name).write_csv().encode())
        return digest.hexdigest()
    digest = hashlib.sha256(repr((graph.ids, graph.relations, graph.directed)).encode())
    for array in graph.heads, graph.tails, graph.kinds, graph.weights, graph.features:
        digest.update(b"" if array is None else array.tobytes())
    for table in NODE_TABLES:
        digest.update(getattr(graph, table).sort(pl.all()).write_csv().encode())
    return digest.hexdigest()


def _edge_sums(graph: Graph, number: Ints) -> Ints:
    """(n,) a hash of each node's edges, with the neighbours under today's `number`."""
    relations = pl.Series(graph.relations or [""]).hash().gather(graph.kinds)
    edges = relations.to_frame("relation").with_columns(
        weight=1.0 if graph.weights is None else pl.Series(graph.weights)
    )
    sums = np.zeros(graph.size, np.uint64)
    for way, (own, other) in enumerate([(graph.heads, graph.tails), (graph.tails, graph.heads)]):
        seen = edges.with_columns(other=number[other], way=way * graph.directed)
        np.add.at(sums, own, seen.hash_rows().to_numpy())
    return sums


def _value_sums(graph: Graph) -> Ints:
    sums = np.zeros(graph.size, np.uint64)
    for name in NODE_TABLES:
        table = getattr(graph, name)
        np.add.at(sums, table["node"].to_numpy(), table.drop("node").hash_rows().to_numpy())
    if graph.features is not None and graph.features.size:
        sums += pl.DataFrame(graph.features, orient="row").hash_rows().to_numpy()
    return sums


def _statements(graph: Graph, number: Ints) -> pl.Series:
    """Hashes of the edges, labels and literals of the nodes that have a `number`."""
    ends = number[graph.heads], number[graph.tails]
    low, high = np.minimum(*ends), np.maximum(*ends)
    found = [pl.Series((low << 32 | high)[low >= 0]).cast(pl.UInt64)]
    for table in graph.labels, graph.literals.select("node", text="value"):
        renumbered = table.with_columns(node=pl.Series(number[table["node"].to_numpy()]))
        found.append(renumbered.filter(pl.col("node") >= 0).hash_rows())
    return pl.concat(found).unique()
