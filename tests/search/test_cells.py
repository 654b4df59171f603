import numpy as np
import pytest

from alignkit import VectorScores
from alignkit.search import cells, cpu
from alignkit.search.dividing import dividing


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(cells, "pays", lambda *_: True)
    monkeypatch.setattr(cells, "PROBES", 6)


def clustered(metric, size=1500):
    rng = np.random.default_rng(0)
    target = rng.normal(size=(40, 12))[rng.integers(40, size=size)]
    target += 0.4 * rng.normal(size=target.shape)
    scores = VectorScores(target + 0.1 * rng.normal(size=target.shape), target, metric)
    return scores.shifted(*rng.random((2, size)))


@pytest.mark.parametrize("metric", ["dot", "l1", "l2"])
def test_few_cells_hold_nearly_all_of_the_best(metric, request):
    scores, masks = clustered(metric), (np.arange(1500) % 7 > 0, np.arange(1500) % 5 > 0)
    exact = scores.top(3, *masks)
    request.getfixturevalue("small_is_large")
    found = scores.top(3, *masks)
    assert np.array_equal(found.sources, exact.sources) and masks[1][found.targets].all()
    assert np.isfinite(found.at(exact.sources, exact.targets)).mean() > 0.95


def test_equal_vectors_do_not_make_the_search_quadratic(small_is_large, monkeypatch):
    read, search = [], cpu.best_in_cells

    def counting(scores, k, rows, columns, members, visits):
        read.append(np.array(list(map(len, members)))[visits].sum())
        return search(scores, k, rows, columns, members, visits)

    monkeypatch.setattr(cpu, "best_in_cells", counting)
    found = VectorScores(*np.zeros((2, 2500, 4))).top(8)
    assert len(set(zip(found.sources, found.targets, strict=True))) == 2500 * 8
    assert 0 < sum(read) < 2500**2 / 2


def test_ranks_that_divide_the_rows_find_the_same(small_is_large, monkeypatch):
    monkeypatch.setattr("alignkit.search.dividing.LEAST_WORK", 1)
    scores, shares = clustered("l2"), []

    def in_halves(search, rows):
        shares.extend(map(search, np.array_split(rows, 2)))
        return np.concatenate(shares, axis=-1)

    with dividing(in_halves):
        divided = scores.top(2)
    assert len(shares) == 2 and np.array_equal(divided.targets, scores.top(2).targets)


def test_only_large_searches_with_many_rows_are_approximate():
    assert cells.pays(100_000, 100_000, 10)
    assert not cells.pays(20_000, 20_000, 10) and not cells.pays(3000, 1_000_000, 10)
