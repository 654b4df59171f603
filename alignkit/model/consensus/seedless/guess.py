"""Guesses seeds by matching the best-connected nodes, several times over with some edges hidden."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.model.consensus.seedless.descriptors import descriptors, weighted_adjacency
from alignkit.model.consensus.seedless.relatedness import controls, related
from alignkit.model.consensus.seedless.softassign import softassign
from alignkit.search import SparseScores

CORE = 2000  # nodes of each graph, which bounds the dense matrices
FOLDS = 20  # a search hides one of so many parts of the source's edges
MOST_HIDDEN, ENOUGH_HIDDEN = 500, 200  # edges in one search, and over all
LEAST_SEARCHES = 3
LIKELY = 1 / 3


class Guess(NamedTuple):
    """What the searches found.

    Attributes:
        pairs: the likely ones, with their mean share of the soft matchings.
        conserved: the share of the hidden edges that the target has too.
    """

    pairs: SparseScores
    conserved: float


def guess(problem: Problem, seed: int) -> Guess | None:
    """None if the graphs look unrelated, or have too few edges to tell."""
    if not all(len(graph.heads) for graph in problem.graphs):
        return None
    search, rng = _Search(problem), np.random.default_rng(seed)
    edges = np.column_stack(sp.triu(search.linked[0]).nonzero())
    edges = rng.permuted(rng.permutation(edges), axis=1)
    size = min(MOST_HIDDEN, len(edges) // FOLDS)
    if not size or not search.linked[1].nnz:
        return None
    count = int(np.clip(-(-ENOUGH_HIDDEN // size), LEAST_SEARCHES, FOLDS))
    mean, outcomes = np.zeros([len(core) for core in search.cores], np.float32), []
    for hidden in np.split(edges[: count * size], count):
        soft, seen = search.without(hidden)
        mean += soft / count
        control = controls(seen, search.linked[0], hidden, rng)
        images = soft.argmax(1)[np.c_[hidden, control][control >= 0]]  # of u, v and the control
        neighbours = search.linked[1][images[:, 0]].toarray() > 0
        outcomes.append(np.take_along_axis(neighbours, images[:, 1:], 1))
    edge_conserved, control_conserved = np.concatenate(outcomes).T
    if not related(edge_conserved, control_conserved):
        return None
    ours, theirs = np.nonzero(mean > LIKELY)
    ends = search.cores[0][ours], search.cores[1][theirs]
    return Guess(SparseScores(problem.shape, *ends, mean[ours, theirs]), edge_conserved.mean())


class _Search:
    """Pairs and edges are numbered within the `cores`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, graphs = problem, problem.graphs
        self.weighted = all(graph.weights is not None for graph in graphs)
        self.directed = all(graph.directed for graph in graphs)
        self.cores = [np.argsort(-graph.degrees, kind="stable")[:CORE] for graph in graphs]
        self.linked = [g.adjacency[c][:, c] for g, c in zip(graphs, self.cores, strict=True)]
        self.target = self._view(1, np.ones(len(problem.target.heads), bool))

    def without(self, hidden: Ints) -> tuple[Floats, sp.csr_array]:
        """The soft matching that is found without those edges, and the edges that it saw."""
        matrix, ours = self._view(0, _others(self.problem.source, self.cores[0][hidden]))
        other, theirs = self.target
        squares = (ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T
        distances = np.sqrt(squares.clip(0) / ours.shape[1])
        seen = ((matrix + matrix.T) > 0).astype(np.float32)
        return softassign(matrix, other, distances, self.directed), seen

    def _view(self, side: int, kept: Mask) -> tuple[sp.csr_array, Floats]:
        """The edges within a core, and what the whole graph says of its nodes."""
        kind, core = (self.weighted, self.directed), self.cores[side]
        matrix = weighted_adjacency(self.problem.graphs[side], kept, *kind)
        return matrix[core][:, core], descriptors(matrix, *kind)[core]


def _others(graph: Graph, pairs: Ints) -> Mask:
    """(E,) the edges that join none of the `pairs`, in either direction."""
    keys = np.r_[pairs, pairs[:, ::-1]].astype(np.int64) @ [graph.size, 1]
    return ~np.isin(graph.heads.astype(np.int64) * graph.size + graph.tails, keys)
