import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

from alignkit import Graph, Problem, Seeds, SparseScores
from alignkit.core.problem import Truth
from alignkit.review.evaluation import metrics as evaluation


def problem_with(seeds, trusted):
    nothing = np.empty(0, np.int32)
    graph = Graph(list("abcde"), nothing, nothing, nothing)
    return Problem(
        graph, graph, Seeds(np.array(seeds), np.array(trusted), np.full(len(seeds), np.nan))
    )


def sparse(dense):
    sources, targets = np.nonzero(np.isfinite(dense))
    return SparseScores(dense.shape, sources, targets, dense[sources, targets].astype(np.float32))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([-np.inf, -2.5, -1, 0, 1, 3]), min_size=25, max_size=25))
def test_sparse_ranks_and_tops_agree_with_sorting(values):
    dense = np.reshape(values, (5, 5))
    scores, pairs = sparse(dense), np.c_[:5, :5]
    expected = np.where(np.isfinite(dense.diagonal()), rankdata(-dense, axis=1).diagonal(), np.inf)
    np.testing.assert_array_equal(scores.ranks(pairs, [np.ones(5, bool)])[0], expected)
    best = -np.sort(-dense)[:, :2]
    np.testing.assert_array_equal(scores.top(2).values, best[np.isfinite(best)])


def test_the_two_protocols_and_directions():
    dense = np.full((5, 5), -np.inf)
    dense[1] = [9, 5, 5, 7, 1]  # 0 is trusted, 2 ties, and 3 is in no test pair
    test = np.array([(1, 1), (2, 2)])
    ranks = evaluation.rank_test_pairs(problem_with([(0, 0)], [True]), sparse(dense), test)
    assert ranks[:, :, 0].tolist() == [[2.5, 1], [1.5, 1]]
    metrics = evaluation.ranking_metrics(ranks)["all_nodes"]
    assert metrics["source_to_target"]["mrr"] == pytest.approx(0.2)  # (2, 2) has no score
    assert metrics["hits@1"] == 0.25


def test_matches_are_judged_on_test_sources_and_on_all():
    matches, test = np.array([(0, 0), (1, 2), (4, 4)]), np.array([(0, 0), (1, 1), (2, 2), (3, 3)])
    metrics = evaluation.match_metrics(matches, np.array([0.95, 0.65, 0.1]), Truth(test, test))
    assert metrics["matches"] == pytest.approx(
        {"precision": 0.5, "recall": 0.25, "f1": 1 / 3, "ece": 0.35}
    )
    assert metrics["matches_complete"]["precision"] == pytest.approx(1 / 3)


def test_seeds_are_judged_where_their_truth_is_known():
    problem = problem_with([(0, 0), (1, 1), (2, 3), (4, 4)], [True, False, False, False])
    truth = Truth(known=np.array([(0, 0), (1, 1), (2, 2)]))
    metrics = evaluation.seed_metrics(problem, np.ones(4, bool), truth)
    assert metrics["seeds"] == pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3})
