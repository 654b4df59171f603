"""The weights with which a node hears its neighbours."""

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from alignkit import Graph, Problem
from alignkit.arrays import Floats, Ints

LEAST_WEIGHT = 0.3


def functionality(graph: Graph, ends: Ints) -> Floats:
    """(E,) for each edge's relation: its distinct `ends` over its edges, or `LEAST_WEIGHT`."""
    distinct = np.unique(graph.kinds.astype(np.int64) * graph.size + ends) // graph.size
    share = np.bincount(distinct)[graph.kinds] / np.bincount(graph.kinds)[graph.kinds]
    return share.clip(LEAST_WEIGHT)


def edge_weights(graph: Graph, by_functionality: bool) -> sp.coo_array:
    """(n, n) how much the row's node hears the column's."""
    if graph.weights is None and not by_functionality:
        return graph.adjacency.tocoo()  # parallel edges count once
    forth = back = np.ones(len(graph.heads))
    if graph.weights is not None and len(graph.weights):
        forth = back = graph.weights / graph.weights.mean()  # on the scale of the self loops
    if graph.relations and by_functionality:
        forth = forth * functionality(graph, graph.tails)
        back = back * functionality(graph, graph.heads)
    ends = np.r_[graph.heads, graph.tails], np.r_[graph.tails, graph.heads]
    return sp.coo_array((np.r_[forth, back], ends), (graph.size, graph.size))


def adjacency(problem: Problem, by_functionality: bool) -> sp.csr_array:
    """(n1 + n2, n1 + n2) both graphs' weights with self loops, normalised symmetrically."""
    graphs = problem.source, problem.target
    both = sp.block_diag([edge_weights(graph, by_functionality) for graph in graphs], "coo")
    edges, weights = gcn_norm(
        torch.from_numpy(np.array([both.col, both.row], np.int64)),
        torch.from_numpy(both.data.astype(np.float32)),
        num_nodes=both.shape[0],
    )
    senders, receivers = edges.numpy().astype(np.int32)
    return sp.csr_array((weights.numpy(), (receivers, senders)), both.shape)
