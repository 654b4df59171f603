"""What can be said of a node without knowing any match: its degree, clustering and strength."""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Mask
from alignkit.core.graph import Graph


def weighted_adjacency(graph: Graph, kept: Mask, weighted: bool, directed: bool) -> sp.csr_array:
    """(n, n) of the `kept` edges, with a mean square of 1. Ranks stand for weights of any unit."""
    weights = np.ones(len(graph.heads))
    if weighted and graph.weights is not None:
        rising = np.sort(graph.weights)
        weights = (
            1.0 + rising.searchsorted(graph.weights) + rising.searchsorted(graph.weights, "right")
        )
    ends = graph.heads[kept], graph.tails[kept]
    matrix = sp.csr_array((weights[kept], ends), (graph.size, graph.size))
    if not directed:
        matrix = matrix.maximum(matrix.T)
    if not weighted:  # parallel edges of several relations count once
        matrix.data[:] = 1
    return (matrix / np.sqrt(np.mean(matrix.data**2))).astype(np.float32)


def descriptors(matrix: sp.csr_array, weighted: bool, directed: bool) -> Floats:
    """(n, d) each node's numbers, their mean and spread over its neighbours, and the next mean.

    Each column is standardised within the graph, so that a denser graph still compares.
    """
    linked = ((matrix + matrix.T) > 0).astype(np.float64)
    degree = linked.sum(1)
    own = [np.log1p(degree), 2 * triangles(linked) / (degree * (degree - 1)).clip(1)]
    own += [np.log1p(matrix.sum(axis)) for axis in ((0, 1) if directed else (0,) * weighted)]
    first = np.column_stack(own)

    def around(values: Floats) -> Floats:
        return linked @ values / degree.clip(1)[:, None]

    mean = around(first)
    table = np.c_[first, mean, np.sqrt((around(first**2) - mean**2).clip(0)), around(mean)]
    return ((table - table.mean(0)) / (table.std(0) + 1e-3)).astype(np.float32)


def triangles(linked: sp.csr_array) -> Floats:
    """(n,) how many each node is in. Edges point to the higher degree, so that hubs cost little."""
    rank, edges = np.diff(linked.indptr).argsort(kind="stable").argsort(), linked.tocoo()
    up = rank[edges.row] < rank[edges.col]
    rising = sp.csr_array((edges.data[up], (edges.row[up], edges.col[up])), linked.shape)
    lowest_to_highest = (rising @ rising).multiply(rising)
    middle_to_highest = (rising.T @ rising).multiply(rising)
    return lowest_to_highest.sum(1) + lowest_to_highest.sum(0) + middle_to_highest.sum(1)
