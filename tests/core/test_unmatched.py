import numpy as np

from alignkit import Graph, Problem, Seeds, SparseScores
from alignkit.results.unmatched import unmatched_table


def test_a_candidate_likelier_than_a_match_is_not_called_too_weak():
    graph = Graph(list("abcde"), *np.empty((3, 0), np.int32))
    nodes, seeds = np.arange(5), Seeds(np.array([[0, 0]]), np.array([False]), np.array([np.nan]))
    chances = SparseScores((5, 5), nodes, nodes, np.array([0.01, 0.17, 0.98, 0.3, 0.15]))
    matches = np.c_[nodes, nodes][:2]  # a kept seed, which sets no bar, and a weak match
    table = unmatched_table(Problem(graph, graph, seeds), matches, chances, chances)
    reasons = dict(table.filter(graph="source").select("node", "reason").rows())
    assert reasons == {"c": "passed over", "d": "passed over", "e": "too weak"}


def test_only_one_graph_may_have_unmatched_nodes():
    none = np.empty(0, np.int32)
    graphs = (Graph(list(ids), none, none, none) for ids in ("a", "xy"))
    seeds = Seeds(np.empty((0, 2), int), none > 0, np.empty(0))
    chances = SparseScores((1, 2), np.array([0, 0]), np.array([0, 1]), np.array([0.9, 0.1]))
    table = unmatched_table(Problem(*graphs, seeds), np.array([[0, 0]]), chances, chances)
    assert table.rows() == [("target", "y", "candidate taken", "a", 0.1)]
