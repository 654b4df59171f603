"""One graph, as every layer after the readers sees it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints

LABELS = pl.Schema({"node": pl.Int32, "text": pl.String})
LITERALS = pl.Schema({"node": pl.Int32, "key": pl.String, "value": pl.String})


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are numbered from 0 in an order that says nothing about their ids.

    Attributes:
        ids: the user's id of each of the n nodes.
        heads, tails: (E,) the ends of each edge. An undirected edge stands once.
        kinds: (E,) each edge's index into `relations`; zeros where edges have no relation.
        relations: the names of the relations; empty for a plain network.
        weights: (E,) positive weights, or None.
        directed: whether an edge's ends differ in role. Edges with relations are directed.
        labels: columns `node` and `text`: names and synonyms, a node's main label first.
        literals: columns `node`, `key` and `value`: other text and categories.
        features: (n, F) numeric attributes with NaN where one is missing, or None.
        feature_names: the F names of those attributes.
    """

    ids: list[str]
    heads: Ints
    tails: Ints
    kinds: Ints
    relations: list[str] = field(default_factory=list)
    weights: Floats | None = None
    directed: bool = False
    labels: pl.DataFrame = field(default_factory=LABELS.to_frame)
    literals: pl.DataFrame = field(default_factory=LITERALS.to_frame)
    features: Floats | None = None
    feature_names: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each id's node number."""
        return {name: node for node, name in enumerate(self.ids)}

    @cached_property
    def adjacency(self) -> sp.csr_array:
        """(n, n), 1 where any edge joins two nodes, in either direction."""
        ends = np.r_[self.heads, self.tails], np.r_[self.tails, self.heads]
        matrix = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), (self.size, self.size))
        matrix.data[:] = 1
        return matrix

    @property
    def degrees(self) -> Ints:
        """(n,) the number of distinct neighbours."""
        return np.diff(self.adjacency.indptr)


def canonical(graph: Graph, side: int) -> Graph:
    """Renumber a graph so that neither its file's line order nor its ids can sway a result.

    Nodes are sorted by id and then shuffled, differently on each side (0 or 1): benchmarks often
    match node i with node i, and a tie broken by number would give that away. Self loops go, and
    repeated edges become one with the greatest of their weights.
    """
    ids = pl.Series(graph.ids, dtype=pl.String)
    order = ids.arg_sort().to_numpy()[np.random.default_rng(side).permutation(graph.size)]
    number = np.argsort(order).astype(np.int32)
    heads, tails = number[graph.heads], number[graph.tails]
    if not graph.directed:
        heads, tails = np.minimum(heads, tails), np.maximum(heads, tails)
    relations = sorted(graph.relations)
    rank = {name: kind for kind, name in enumerate(relations)}
    kinds = np.array([rank[name] for name in graph.relations] or [0], np.int32)[graph.kinds]

    edges = pl.DataFrame({"ends": heads.astype(np.int64) << 32 | tails, "kind": kinds})
    if graph.weights is not None:
        edges = edges.with_columns(weight=graph.weights.astype(np.float32))
    edges = edges.filter(heads != tails).sort(["ends", "kind"] if relations else "ends")
    ends, kinds = edges["ends"].to_numpy(), edges["kind"].to_numpy()
    first = np.flatnonzero(np.diff(ends, prepend=-1) | np.diff(kinds, prepend=-1))
    weights = (
        None if graph.weights is None else np.maximum.reduceat(edges["weight"].to_numpy(), first)
    )

    def renumbered(table: pl.DataFrame) -> pl.DataFrame:
        moved = table.with_columns(node=pl.Series(number[table["node"].to_numpy()]))
        return moved.unique(maintain_order=True).sort("node", maintain_order=True)

    return replace(
        graph,
        ids=ids.gather(order).to_list(),
        heads=(ends[first] >> 32).astype(np.int32),
        tails=ends[first].astype(np.int32),
        kinds=kinds[first],
        relations=relations,
        weights=weights,
        labels=renumbered(graph.labels),
        literals=renumbered(graph.literals).sort(*LITERALS),
        features=None if graph.features is None else graph.features[order].astype(np.float32),
    )
