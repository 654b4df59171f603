import networkx as nx
import numpy as np
import pytest

import alignkit
from alignkit.model.consensus.seedless.descriptors import triangles
from alignkit.model.consensus.seedless.guess import guess

FAMILIES = {
    "scale-free": lambda seed: nx.barabasi_albert_graph(250, 4, seed),
    "clustered": lambda seed: nx.powerlaw_cluster_graph(250, 4, 0.8, seed),
    "geometric": lambda seed: nx.random_geometric_graph(250, 0.13, seed=seed),
    "communities": lambda seed: nx.planted_partition_graph(8, 30, 0.5, 0.01, seed),
}


def copy_of(graph, loss=0.05):
    """Under other ids, and without some edges."""
    copy, rng = nx.relabel_nodes(graph, lambda node: node + 10**6), np.random.default_rng(0)
    copy.remove_edges_from([edge for edge in copy.edges if rng.random() < loss])
    return copy


def bare(graph):
    """Without the generator's attributes."""
    return type(graph)(list(graph.edges))


def right(matches):
    return (matches["target"].cast(int) - matches["source"].cast(int) == 10**6).to_numpy()


def rewired(graph):
    return nx.double_edge_swap(graph.copy(), 3 * len(graph.edges), 10**6, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_only_a_true_copy_passes_the_test_on_hidden_edges(family):
    graph, another = (bare(FAMILIES[family](seed)) for seed in (1, 2))
    for unrelated in another, rewired(graph):
        assert guess(alignkit.load_problem(graph, unrelated), 0) is None
    assert guess(alignkit.load_problem(graph, copy_of(graph)), 0).conserved > 0.8


def test_a_noisy_copy_is_aligned_and_its_twins_are_left_open():
    graph = bare(FAMILIES["clustered"](3))
    twins = range(250, 262)
    graph.add_edges_from((twin, 0) for twin in twins)
    found = alignkit.solve(alignkit.load_problem(graph, copy_of(graph, 0.1)))
    assert right(found.matches).sum() > 230
    assert found.matches["confidence"].mean() == pytest.approx(
        right(found.matches).mean(), abs=0.03
    )
    assert not found.matches["source"].cast(int).is_in(twins).any()
    assert "structure alone" in found.info["warnings"][0]


def test_unrelated_graphs_give_no_match_and_say_so(tmp_path):
    run = alignkit.align(*(bare(FAMILIES["geometric"](seed)) for seed in (1, 2)), out=tmp_path)
    assert run.matches.is_empty()
    assert "Give a few dozen pairs" in run.info["warnings"][0]


@pytest.mark.parametrize("evidence", ["weights", "directions"])
def test_weights_or_directions_tell_apart_what_the_bare_edges_do_not(evidence):
    rng, graph = np.random.default_rng(0), nx.circulant_graph(40, [1, 3, 4, 9, 11, 18])  # all alike
    if evidence == "weights":
        nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    else:
        graph = nx.DiGraph([edge[:: rng.choice([1, -1])] for edge in graph.edges])
    problem = alignkit.load_problem(graph, copy_of(graph, 0))
    pairs = guess(problem, 0).pairs
    ids = [np.array(graph.ids, int) for graph in problem.graphs]
    assert (ids[1][pairs.targets] - ids[0][pairs.sources] == 10**6).sum() == 40


def test_triangles_are_those_that_networkx_counts():
    graph = FAMILIES["clustered"](0)
    counted = triangles(nx.to_scipy_sparse_array(graph, dtype=float))
    assert counted.tolist() == list(nx.triangles(graph).values())


@pytest.mark.slow
def test_a_graph_larger_than_the_dense_core_is_aligned_all_over():
    graph = bare(nx.powerlaw_cluster_graph(6000, 4, 0.3, 0))
    found = alignkit.solve(alignkit.load_problem(graph, copy_of(graph, 0.15)))
    assert right(found.matches).sum() > 5500
    assert found.matches["confidence"].mean() == pytest.approx(
        right(found.matches).mean(), abs=0.03
    )
