import numpy as np
import pytest
from scipy.spatial.distance import cdist

from alignkit import SparseScores, VectorScores

METRICS = ["dot", "l1", "l2"]
# "cpu:0" sends the work through torch, as a GPU would.
DEVICES = ["cpu", "cpu:0", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.fixture(params=DEVICES)
def device(request):
    if request.param == "cuda" and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs CUDA")
    return request.param


def dense(scores):
    a, b = scores.source.astype(float), scores.target.astype(float)
    distance = {"l1": "cityblock", "l2": "sqeuclidean"}.get(scores.metric)
    matrix = -cdist(a, b, distance) if distance else a @ b.T
    if scores.source_bias is not None:
        matrix += scores.source_bias[:, None] + scores.target_bias
    return matrix


def whole_numbers(metric, device="cpu", shape=(530, 600)):
    """Full of exact ties, and a little larger than a tile."""
    rng = np.random.default_rng(0)
    source, target = (rng.integers(-2, 3, (size, 11)) for size in shape)
    scores = VectorScores(source, target, metric, device=device)
    return scores.shifted(*(rng.integers(0, 3, size) for size in shape))


def mean_ranks(matrix, pairs, rivals):
    rows = matrix[pairs[:, 0]]
    own = matrix[pairs[:, 0], pairs[:, 1]][:, None]
    ahead = (rows > own) + 0.5 * (rows == own)
    ahead[np.arange(len(pairs)), pairs[:, 1]] = 0
    return np.array([1 + ahead @ mask for mask in rivals])


@pytest.mark.parametrize("metric", METRICS)
def test_top_has_the_best_values_in_order(metric, device):
    scores = whole_numbers(metric, device)
    sources, targets = np.arange(530) != 7, np.arange(600) % 9 > 0
    best = scores.top(5, sources, targets)
    matrix = dense(scores)
    assert np.array_equal(best.values.reshape(-1, 5), -np.sort(-matrix[sources][:, targets])[:, :5])
    assert np.array_equal(best.values, matrix[best.sources, best.targets])
    assert targets[best.targets].all()
    assert len(set(zip(best.sources, best.targets, strict=True))) == 529 * 5


@pytest.mark.parametrize("metric", METRICS)
def test_ties_count_at_their_mean_rank(metric, device):
    scores = whole_numbers(metric, device).transposed()
    rng = np.random.default_rng(1)
    pairs = np.c_[np.arange(600), rng.integers(0, 530, 600)]
    rivals = [np.arange(530) > 3, rng.random(530) < 0.5]
    assert np.array_equal(scores.ranks(pairs, rivals), mean_ranks(dense(scores), pairs, rivals))


@pytest.mark.parametrize("metric", METRICS)
def test_copies_of_a_vector_tie_wherever_they_stand(metric):
    rng = np.random.default_rng(2)
    scores = VectorScores(rng.normal(size=(40, 37)), np.tile(rng.normal(size=37), (777, 1)), metric)
    pairs = np.c_[np.arange(40), rng.integers(0, 777, 40)]
    assert (scores.ranks(pairs, [np.ones(777, bool)]) == 389).all()


@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_near_copies_far_from_the_origin_are_told_apart(metric):
    vectors = 100 + np.random.default_rng(3).normal(size=(50, 16)) * 1e-3
    pairs = np.c_[np.arange(50), np.arange(50)]
    assert (VectorScores(vectors, vectors, metric).ranks(pairs, [np.ones(50, bool)]) == 1).all()


def test_asking_for_nothing_or_too_much(device):
    scores = whole_numbers("dot", device, (4, 3))
    assert len(scores.top(10)) == 12
    assert len(scores.top(2, targets=np.zeros(3, bool))) == 0
    assert len(scores.top(2, sources=np.zeros(4, bool))) == 0
    assert scores.ranks(np.empty((0, 2), int), [np.ones(3, bool)]).shape == (1, 0)
    assert scores.ranks(np.array([[0, 0]]), [np.zeros(3, bool)]) == 1


def test_what_the_kernels_cannot_read_is_refused():
    with pytest.raises(IndexError, match="from 0 to 2"):
        whole_numbers("dot", shape=(4, 3)).at(np.array([0]), np.array([3]))
    with pytest.raises(ValueError, match="shapes"):
        VectorScores(np.ones((2, 3)), np.ones((2, 4)))


def test_sparse_scores_agree_with_a_matrix_that_has_holes():
    rng = np.random.default_rng(4)
    matrix = np.where(rng.random((30, 40)) < 0.5, rng.integers(-3, 4, (30, 40)), -np.inf)
    sources, targets = rng.permutation(np.argwhere(np.isfinite(matrix))).T
    scores = SparseScores((30, 40), sources, targets, matrix[sources, targets])
    pairs, rivals = np.c_[np.arange(30), np.arange(30)], [np.arange(40) % 3 > 0]
    own = matrix.diagonal()
    assert np.array_equal(scores.at(*pairs.T), own)
    expected = np.where(np.isfinite(own), mean_ranks(matrix, pairs, rivals), np.inf)
    assert np.array_equal(scores.ranks(pairs, rivals), expected)
    assert np.array_equal(scores.top(3).values.reshape(30, 3), -np.sort(-matrix)[:, :3])
