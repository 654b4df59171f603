"""What the graphs say about a pair, given a run's other matches. The recipe plays no part.

A neighbour of one node *agrees* if its match is a neighbour of the other node, *conflicts* if its
match lies elsewhere, and is *unmatched* otherwise.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.scores.sparse import places

STATUSES = {
    "agreeing": "matched to each other",
    "conflicting": "matched to a node that is no neighbour of the other",
    "unmatched": "no evidence either way",
}
AGREEING, CONFLICTING, UNMATCHED = range(3)
SCANNED = 64  # neighbours of a hub that are searched for examples that do not agree


class Links:
    """One graph's distinct neighbours, each with a role: twice its relation, plus 1 if incoming."""

    def __init__(self, graph: Graph) -> None:
        self.size, count = graph.size, 2 * max(1, len(graph.relations))
        heads, tails = graph.heads.astype(np.int64), graph.tails.astype(np.int64)
        outgoing = (heads * self.size + tails) * count + 2 * graph.kinds
        incoming = (tails * self.size + heads) * count + 2 * graph.kinds + graph.directed
        packed = np.sort(np.r_[outgoing, incoming])
        keys = packed // count
        first = np.diff(keys, prepend=-1) != 0
        self._keys = np.append(keys[first], np.iinfo(np.int64).max)
        self.roles = (packed - keys * count)[first].astype(np.int32)
        self.starts = np.searchsorted(self._keys, np.arange(self.size + 1) * self.size)
        self.degrees = np.diff(self.starts)
        self.nodes = (self._keys[:-1] % self.size).astype(np.int32)
        ones = np.ones(len(self.nodes), np.float32)
        self.matrix = sp.csr_array((ones, self.nodes, self.starts), (self.size, self.size))

    def of(self, node: int) -> Ints:
        return self.nodes[self.starts[node] : self.starts[node + 1]]

    def around(self, nodes: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        """For each link of `nodes`, up to `most` for each: its index into `nodes`, and its own."""
        owners = np.repeat(np.arange(len(nodes)), self.degrees[nodes].clip(0, most))
        return owners, self.starts[nodes][owners] + places(owners)

    def find(self, nodes: Ints, others: Ints) -> Ints:
        """The link from each node to the other, or -1 if there is none or the other is -1."""
        wanted = nodes.astype(np.int64) * self.size + others
        found = np.searchsorted(self._keys, wanted)
        return np.where((self._keys[found] == wanted) & (others >= 0), found, -1)


@dataclass(frozen=True, eq=False)
class Examples:
    """Some neighbours on one side, sorted by pair. Agreeing ones line up with the other side's."""

    pair: Ints
    node: Ints
    role: Ints
    status: Ints


class Neighbourhoods:
    """Compares the neighbours of pairs, in time that follows the smaller degree of each pair."""

    def __init__(self, problem: Problem, matches: Ints) -> None:
        self.links = Links(problem.source), Links(problem.target)
        self.partners = partners(problem, matches)

    def counts(self, pairs: Ints) -> Ints:
        """(2, 3, P) for each side, how many neighbours agree, conflict and are unmatched."""
        agreeing = np.bincount(self._agreeing(pairs)[0], minlength=len(pairs))
        sides = []
        for links, partner, nodes in zip(self.links, self.partners, pairs.T, strict=True):
            matched = (links.matrix @ (partner >= 0))[nodes].astype(int)
            sides.append([agreeing, matched - agreeing, links.degrees[nodes] - matched])
        return np.array(sides)

    def examples(self, pairs: Ints, most: tuple[int, int, int] | None = None) -> list[Examples]:
        """For each side and pair, up to `most` neighbours of each status; by default all."""
        limits = most or (np.inf,) * 3
        owners, *agreeing = self._agreeing(pairs)
        kept = places(owners) < limits[AGREEING]
        sides = []
        for side, links in enumerate(self.links):
            groups = [(owners[kept], agreeing[side][kept])]
            owner, link, across = self._across(side, pairs, SCANNED if most else None)
            matched = self.partners[side][links.nodes[link]] >= 0
            for status, rows in (CONFLICTING, matched & (across < 0)), (UNMATCHED, ~matched):
                first = np.flatnonzero(rows)[places(owner[rows]) < limits[status]]
                groups.append((owner[first], link[first]))
            pair, link = np.concatenate(groups, axis=1)
            statuses = np.repeat(np.arange(3), [len(group[0]) for group in groups])
            order = np.argsort(pair, kind="stable")
            link = link[order]
            sides.append(
                Examples(pair[order], links.nodes[link], links.roles[link], statuses[order])
            )
        return sides

    def _across(self, side: int, pairs: Ints, most: int | None = None) -> tuple[Ints, Ints, Ints]:
        """Each link on one side of the pairs: its pair, itself, and the link that mirrors it."""
        owner, link = self.links[side].around(pairs[:, side], most)
        mirrored = self.partners[side][self.links[side].nodes[link]]
        return owner, link, self.links[1 - side].find(pairs[owner, 1 - side], mirrored)

    def _agreeing(self, pairs: Ints) -> Ints:
        """(3, A) the pair, source link and target link of agreeing neighbours, sorted by pair."""
        smaller = self.links[1].degrees[pairs[:, 1]] < self.links[0].degrees[pairs[:, 0]]
        found = []
        for side in 0, 1:
            rows = np.flatnonzero(smaller == side)
            owner, link, across = self._across(side, pairs[rows])
            ends = (across, link) if side else (link, across)
            found.append(np.array([rows[owner], *ends])[:, across >= 0])
        joined = np.concatenate(found, axis=1)
        return joined[:, np.argsort(joined[0], kind="stable")]


def partners(problem: Problem, matches: Ints) -> list[Ints]:
    """For each side, every node's match, or -1."""
    sides: list[Ints] = [np.full(size, -1, np.int32) for size in problem.shape]
    sides[0][matches[:, 0]], sides[1][matches[:, 1]] = matches[:, 1], matches[:, 0]
    return sides


def corresponding_relations(problem: Problem, matches: Ints) -> pl.DataFrame:
    """Pairs of relations that join the same matched nodes, those with most `edges` first.

    `source_share` and `target_share` divide `edges` by the edges of each relation whose ends are
    both matched. `inverse` says that the two relations point in opposite directions.
    """
    source, target = problem.source, problem.target
    forward, backward = partners(problem, matches)

    def edges(graph: Graph, heads: Ints, tails: Ints, side: str) -> pl.DataFrame:
        rows = (heads >= 0) & (tails >= 0) & bool(source.relations and target.relations)
        heads, tails = heads[rows].astype(np.int64), tails[rows].astype(np.int64)
        ends = np.minimum(heads, tails) << 32 | np.maximum(heads, tails)
        kinds = graph.kinds[rows]
        total = np.bincount(kinds)[kinds]
        return pl.DataFrame({"ends": ends, side: kinds, "up": heads < tails, "total": total})

    itself = np.where(backward >= 0, np.arange(target.size), -1)
    left = edges(source, forward[source.heads], forward[source.tails], "source")
    right = edges(target, itself[target.heads], itself[target.tails], "target")
    table = (
        left.join(right, on="ends")
        .group_by("source", "target", inverse=pl.col("up") != pl.col("up_right"))
        .agg(
            edges=pl.len(),
            source_share=pl.len() / pl.first("total"),
            target_share=pl.len() / pl.first("total_right"),
        )
        # Less than this on both sides is chance, such as a birthplace that is also a deathplace.
        .filter(pl.max_horizontal("source_share", "target_share") >= 0.3)
        .sort("edges", "source", "target", "inverse", descending=[True, False, False, False])
    )
    return table.with_columns(
        source=pl.Series(source.relations, dtype=pl.String).gather(table["source"]),
        target=pl.Series(target.relations, dtype=pl.String).gather(table["target"]),
    )
