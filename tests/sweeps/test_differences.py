import numpy as np
import pytest

from alignkit.sweeps import differences


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(differences, "RESAMPLES", 400)


def half_width(gaps, items):
    low, high = differences.interval(gaps, items)
    assert low < np.mean(gaps) < high
    return (high - low) / 2


def test_one_seed_gives_the_normal_interval_of_its_pairs_and_repeating_them_does_not_narrow_it():
    gaps, pairs = np.random.default_rng(0).normal(0.1, 1, 400), np.arange(400)
    expected = pytest.approx(1.96 * gaps.std() / 20, rel=0.15)
    assert half_width([gaps], [pairs]) == expected
    assert half_width([gaps] * 4, [pairs] * 4) == expected


def test_seeds_that_disagree_widen_the_interval():
    levels = np.linspace(-1, 1, 9)
    gaps = [np.full(50, level) for level in levels]
    expected = 1.96 * levels.std() / 3
    assert half_width(gaps, [np.arange(50)] * 9) == pytest.approx(expected, rel=0.15)
