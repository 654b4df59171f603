import numpy as np
import polars as pl
import pytest

from alignkit import Graph, Problem, Seeds
from alignkit.core.problem import no_pairs
from alignkit.review.index import name_similarity
from alignkit.review.neighbours import Neighbourhoods
from alignkit.review.relations import corresponding_relations

NO_SEEDS = Seeds(no_pairs(), np.empty(0, bool), np.empty(0))


def graph(size, edges, relations=()):
    heads, kinds, tails = np.array(edges, np.int32).reshape(-1, 3).T
    ids = [str(node) for node in range(size)]
    return Graph(ids, heads, tails, kinds, list(relations), directed=bool(relations))


def neighbours(graph, node):
    return {*graph.tails[graph.heads == node], *graph.heads[graph.tails == node]}


@pytest.mark.parametrize("seed", range(5))
def test_counts_and_classes_agree_with_sets(seed):
    rng = np.random.default_rng(seed)
    graphs = []
    for size in 20, 14:
        edges = rng.integers([size, 2, size], size=(15 * seed, 3))
        graphs.append(graph(size, edges[edges[:, 0] != edges[:, 2]], "rs"))
    matches = np.c_[rng.permutation(20)[:10], rng.permutation(14)[:10]]
    partners = dict(matches.tolist()), dict(matches[:, ::-1].tolist())
    pairs = rng.integers([20, 14], size=(40, 2))
    hoods = Neighbourhoods(Problem(*graphs, NO_SEEDS), matches)
    counts = hoods.counts(pairs)

    for row, pair in enumerate(pairs):
        for side in 0, 1:
            entries, _, statuses = hoods.classify(side, pair[None])
            found = hoods.adjacency[side].nodes[entries]
            here, there = (neighbours(graphs[s], pair[s]) for s in (side, 1 - side))
            agreeing = {node for node in here if partners[side].get(node) in there}
            unmatched = here - partners[side].keys()
            for status, expected in enumerate([agreeing, here - agreeing - unmatched, unmatched]):
                assert counts[side, status, row] == len(expected)
                assert set(found[statuses == status]) == expected


def test_a_hub_in_many_pairs_is_counted_whole_but_not_expanded():
    star = graph(100_001, [(0, 0, leaf) for leaf in range(1, 100_001)])
    nodes = np.arange(100_001)
    hoods = Neighbourhoods(Problem(star, star, NO_SEEDS), np.c_[nodes, nodes])
    pairs = np.c_[np.zeros(5000, int), nodes[:5000]]
    counts = hoods.counts(pairs)
    assert counts[0, :, 0].tolist() == [100_000, 0, 0]
    assert counts[0, :, 1].tolist() == [0, 100_000, 0]


def test_relations_correspond_in_either_direction():
    source = graph(5, [(0, 0, 1), (2, 0, 3), (1, 0, 2), (0, 0, 4), (3, 1, 0)], ["parent", "likes"])
    target = graph(4, [(2, 1, 3), (0, 1, 1), (0, 0, 3)], ["loves", "child"])
    matches = np.array([[0, 3], [1, 2], [2, 1], [3, 0]])
    assert corresponding_relations(Problem(source, target, NO_SEEDS), matches).rows() == [
        ("parent", "child", True, 2, pytest.approx(2 / 3), 1.0),
        ("likes", "loves", False, 1, 1.0, 1.0),
    ]


def test_name_similarity_ignores_case_accents_and_the_order_of_words():
    ours = pl.Series(["Zoé Martin", "Rome", "Rome"])
    theirs = pl.Series(["MARTIN, Zoe", "Roma", None])
    assert name_similarity(ours, theirs) == pytest.approx([1, 0.75, np.nan], nan_ok=True)
