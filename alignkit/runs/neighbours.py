"""What the known neighbours of a new node say about its partner.

Each named neighbour is a neighbour of the partner too, with a chance that the run shows, or else
any node, drawn by its degree. For a candidate c, E edges and a neighbour's counterpart t, the
likelihood ratio is (1 - kept) + kept [c ~ t] 2E / (degree(c) degree(t)). Neighbours repeat each
other, so the sum of its logs is rescaled to the matches that the run gave its own nodes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.search import SparseScores

HUB = 1000  # the neighbours of a node that says too little to be worth reading them
TRIALS = 1000  # nodes of the run that are looked up to fit the scale
IMAGINED = 3.0  # the precision of the prior that the formula needs no rescaling


@dataclass(frozen=True)
class Named:
    """The evidence for some queries.

    Attributes:
        gains: the log ratio of the candidates that are next to a named neighbour, over the others'.
        rest: (queries,) the log ratio of those others.
        members: (candidates,) a record of each.
    """

    gains: SparseScores
    rest: Floats
    members: Ints

    def records(self, count: int) -> Ints:
        """(P, 2) each query with its best candidates' records."""
        best = self.gains.top(count)
        return np.c_[best.sources, self.members[best.targets]]

    def log_ratios(self, queries: Ints, candidates: Ints) -> Floats:
        return self.rest[queries] + self.gains.at(queries, candidates).clip(0)


class Neighbours:
    """It reads the stored graphs. `prior` gives candidates' log-odds of being a partner."""

    def __init__(self, stored: Any, prior: Callable[[Ints], Floats]) -> None:
        self.stored, self.prior, self.scales = stored, prior, dict[int, tuple[float, Floats]]()
        if stored.is_merge:
            self.graphs, entity = list(stored.collection.graphs.values()), stored.entity
            ends = stored.collection.starts[1 : len(self.graphs)]
            self.places = np.split(entity, ends)
            self.sure = np.split(stored.confidence, ends)
            listed = list(range(len(self.graphs)))
        else:
            self.graphs, pairs = list(stored.problem.graphs), stored.pairs(stored.matches)
            entity, listed = np.arange(self.graphs[1].size), [1]
            self.places = [np.full(self.graphs[0].size, -1), entity]
            self.sure = [np.zeros(self.graphs[0].size)]
            self.places[0][pairs[:, 0]] = pairs[:, 1]
            self.sure[0][pairs[:, 0]] = stored.matches["confidence"].to_numpy()
        self.members = np.zeros(entity.max() + 1, np.int64)
        self.members[entity] = np.arange(len(entity))
        self.edges = {at: self._placed(self.graphs[at], self.places[at]) for at in listed}
        self.all_edges = _joined(list(self.edges.values()))

    def of(self, at: int, lists: list[str | None]) -> Named:
        """For queries that each name nodes of the graph `at`, with | between their ids."""
        index = self.graphs[at].index
        names = [(q, n.strip()) for q, own in enumerate(lists) for n in (own or "").split("|")]
        names = [(query, name) for query, name in names if name]
        known = np.array(sorted({(q, index[name]) for q, name in names if name in index}), int)
        if names and not len(known):
            raise InputError(
                f"No neighbour, such as {names[0][1][:200]!r}, is a node of the query's graph. "
                "Give ids of its nodes, with | between them."
            )
        if at not in self.scales:
            self.scales[at] = self._fitted(at)
        kept, (slope, each, shift) = self.scales[at]
        queries, nodes = known.reshape(-1, 2).T
        gains, counts = self._gains(at, self.all_edges, kept, len(lists), queries, nodes)
        scaled = SparseScores(gains.shape, gains.sources, gains.targets, slope * gains.values)
        return Named(scaled, each * counts + shift * (counts > 0), self.members)

    def _gains(
        self, at: int, edges: sp.csr_array, kept: float, size: int, queries: Ints, nodes: Ints
    ) -> tuple[SparseScores, Floats]:
        """The formula's gains, and (size,) how many neighbours of each query have a counterpart."""
        places, starts = self.places[at][nodes], edges.indptr
        degree = np.where(places >= 0, starts[places + 1] - starts[places], 0)
        used = (degree > 0) & (degree <= HUB)
        queries, degree, chance = queries[used], degree[used], kept * self.sure[at][nodes[used]]
        row, found = edges[places[used]].tocoo().coords
        lift = edges.nnz / degree[row] / (starts[found + 1] - starts[found])
        gains = np.log1p(chance[row] / (1 - chance[row]) * lift)
        sums = sp.csr_array((gains, (queries[row], found)), (size, edges.shape[0])).tocoo()
        counts = -np.bincount(queries, np.log1p(-chance), size).astype(float)
        return SparseScores(sums.shape, sums.row, sums.col, sums.data), counts

    def _fitted(self, at: int) -> tuple[float, Floats]:
        """The share of edges that are kept; and factors on the gains and the counts, and a shift.

        By multinomial regression on some of the graph's own nodes. Each has no partner, or one
        next to a neighbour, or any other.
        """
        graph, places, size = self.graphs[at], self.places[at], len(self.members)
        usual = np.array([1.0, -1.0, 0.0])
        if not (others := [edges for own, edges in self.edges.items() if own != at]):
            return 0.5, usual
        theirs = _joined(others)
        present = (places >= 0) & (np.diff(theirs.indptr)[places] > 0)
        ours = self._placed(graph, np.where(present, places, -1))
        kept = ((ours * theirs).nnz + 1) / (ours.nnz + 2)

        tried = np.random.default_rng(0).permutation(np.flatnonzero(graph.degrees))[:TRIALS]
        queries, nodes = graph.adjacency[tried].tocoo().coords
        gains, counts = self._gains(at, theirs, kept, len(tried), queries, nodes)
        query, priors = gains.sources, self.prior(np.arange(size))
        likely = self._likely(at, present)[tried]
        chance, right = likely[query, gains.targets] if len(query) else np.empty(0), likely.sum(1)
        # A node's own match would be free if the node were new.
        own = gains.targets == places[tried][query]
        offsets = np.where(own, priors.max(), priors[gains.targets]) - np.log(size)
        anywhere = np.log(np.exp(priors).mean())
        seen = np.array([chance @ gains.values, right @ counts, right @ (counts > 0)])

        def loss(scale: Floats) -> tuple[float, Floats]:
            rest = scale[1] * counts + scale[2] * (counts > 0)
            logits = offsets + scale[0] * gains.values + rest[query]
            peak = np.maximum(rest + anywhere, 0)
            np.maximum.at(peak, query, logits)
            near, far = np.exp(logits - peak[query]), np.exp(rest + anywhere - peak)
            some = np.bincount(query, near, len(tried)) + far
            total = some + np.exp(-peak)
            some, shift = some / total, scale - usual
            expected = [near / total[query] @ gains.values, some @ counts, some @ (counts > 0)]
            value = (peak + np.log(total)).sum() - scale @ seen + IMAGINED * shift @ shift / 2
            return float(value), expected - seen + IMAGINED * shift

        bounds = [(0, None), (None, 0), (None, None)]
        return kept, minimize(loss, usual, jac=True, bounds=bounds).x

    def _likely(self, at: int, present: Mask) -> sp.csr_array:
        """(nodes, candidates) the result's probabilities. Twins have no match, but half each."""
        if self.stored.is_merge:
            nodes = np.flatnonzero(present)
            pairs, chances = np.c_[nodes, self.places[at][nodes]], self.sure[at][nodes]
        else:
            pairs, chances = self.stored.likely_pairs(0.001)
        return sp.csr_array((chances, tuple(pairs.T)), (len(present), len(self.members)))

    def _placed(self, graph: Graph, places: Ints) -> sp.csr_array:
        """(candidates, candidates) 1 where an edge joins nodes in those places."""
        ends = places[np.array(graph.adjacency.tocoo().coords)]
        ends = ends[:, (ends >= 0).all(0)]
        shape = (len(self.members),) * 2
        return _joined([sp.csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), shape)])


def _joined(edges: list[sp.csr_array]) -> sp.csr_array:
    return sum(edges[1:], edges[0]).sign()
