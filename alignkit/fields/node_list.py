"""The nodes of several graphs as one list, and which of them may match."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.pairs import distinct
from alignkit.fields.comparisons import Comparison
from alignkit.fields.contract import Field
from alignkit.fields.indexes.pairwise import spread
from alignkit.fields.options import FieldOptions
from alignkit.fields.rules import Rules
from alignkit.search import SparseScores

SMALL_BLOCK = 30  # nodes that a rule leaves together, and that need no search


class NodeList:
    """Nodes are numbered through the graphs, N in all. A pair has its lower number first.

    Args:
        repeats: for each graph, whether it may hold duplicates.
        asking: (N,) the nodes that need candidates, if not all do.

    Attributes:
        owner: (N,) each node's graph.
        population: for each graph, the number of nodes that its own stand for.
        searching: for each graph, whether its nodes look for candidates.
        distinct: (N,) the first node with the same values, in a graph that may hold duplicates.
            Only such first nodes are candidates.
    """

    population: list[int]
    starts: Ints
    searching: Mask
    distinct: Ints

    def __init__(
        self,
        graphs: list[Graph],
        repeats: list[bool],
        asking: Mask | None,
    ) -> None:
        self.graphs, self.repeats = graphs, np.array(repeats)
        self.population = [graph.size for graph in graphs]
        self.starts = np.cumsum([0, *self.population])
        self.owner = np.repeat(np.arange(len(graphs), dtype=np.int16), self.population)
        self.asking = np.ones(len(self.owner), bool) if asking is None else asking
        self.searching, self.rules = np.ones(len(graphs), bool), Rules([], {}, FieldOptions())
        self.distinct = np.arange(len(self.owner))

    def field(
        self, name: str, kind: str, tables: Iterable[pl.DataFrame], is_label: bool = False
    ) -> Field:
        """From a table for each graph."""
        moved = (
            t.with_columns(pl.col("node") + int(at))
            for t, at in zip(tables, self.starts, strict=False)
        )
        table = pl.concat(moved)
        return Field(name, kind, (len(self.owner),) * 2, table, table, is_label, graphs=self.owner)

    def search(self, one: Comparison, count: int, among: Mask | None = None) -> SparseScores:
        """The best `count` nodes that each node may match. Both may be limited to `among`."""
        size = len(self.owner)
        found: list[Ints] = [np.empty((0, 2), np.int64)]
        values = [np.empty(0, np.float32)]
        among = self.distinct == np.arange(size) if among is None else among
        for ours, theirs in self.rules.blocks(size) if self.asking.any() else ():
            ours, theirs = ours[(among & self.asking)[ours]], theirs[among[theirs]]
            if len(theirs) <= SMALL_BLOCK and self.rules.parting:
                _, row, column = spread(np.full(len(ours), len(theirs)))
                found.append(np.c_[ours[row], theirs[column]])
                continue
            for sources, targets in self._turns(
                *(np.bincount(n, minlength=size) > 0 for n in (ours, theirs))
            ):
                best = one.similarity.top(count + int((sources & targets).any()), sources, targets)
                found.append(np.c_[best.sources, best.targets])
                values.append(best.values)
        pairs, scores = np.concatenate(found), np.concatenate(values)
        if self.rules.parting:
            pairs = distinct(pairs)
            scores = one.similarity.at(*pairs.T)
        listed = SparseScores((size, size), pairs[:, 0], pairs[:, 1], scores)
        return listed.select(self.allows(*pairs.T) & np.isfinite(scores))

    def allows(self, ours: Ints, theirs: Ints) -> Mask:
        apart = self.owner[ours] != self.owner[theirs]
        return (apart | self.repeats[self.owner[ours]] & (ours != theirs)) & self.rules.allow(
            ours, theirs
        )

    def allowed_of(self, pairs: Ints) -> Ints:
        return distinct(np.sort(pairs[self.allows(*pairs.T)], axis=1))

    def _turns(self, sources: Mask, targets: Mask) -> Iterable[tuple[Mask, Mask]]:
        """The graphs with duplicates search together, and each other graph outside itself."""
        turns = [(sources & self.repeats[self.owner], targets)]
        for graph in np.flatnonzero(~self.repeats & self.searching):
            turns.append((sources & (self.owner == graph), targets & (self.owner != graph)))
        return [turn for turn in turns if turn[0].any() and turn[1].any()]

    def first_copies(
        self,
        row_hashes: Callable[[int], Ints],
        known: Ints,
        apart: Ints | None,
        asking: Mask | None,
    ) -> Ints:
        """(N,) as `distinct`, given each graph's `row_hashes`. Given pairs hold no copies."""
        first, known = np.arange(len(self.owner)), known if apart is None else np.r_[known, apart]
        for at in np.flatnonzero(self.repeats & (asking is None)).tolist():
            hashes = row_hashes(at)
            hashes[known[self.owner[known] == at] - self.starts[at]] = 0
            _, rows_first, copy = np.unique(hashes, return_index=True, return_inverse=True)
            own = first[self.starts[at] : self.starts[at + 1]]
            own[hashes > 0] = (self.starts[at] + rows_first[copy])[hashes > 0]
        return first


def row_hashes(cells: pl.DataFrame, size: int) -> Ints:
    """(size,) equal for nodes that have the same `text` under each `key`, and 0 for a blank one."""
    hashes = np.zeros(size, np.uint64)
    np.add.at(hashes, cells["node"].to_numpy(), cells.select("key", "text").hash_rows().to_numpy())
    return hashes
