import math

import pytest

from alignkit import InputError
from alignkit.sweeps.grid import Planner

pytest.importorskip("optuna")
from alignkit.sweeps import tuning

SPACE = ["encoder.learning_rate=0.0001..1", "encoder.dim=8..64", "matcher=nearest,csls"]


def search(monkeypatch, grid, count, recipe="cpuga", fails=lambda trial: False):
    """The best trial and all that ran, where the score peaks at a rate of 0.01."""
    ran = []

    def run(trials):
        ran.extend(trials)
        return {
            trial.recipe["encoder"]["learning_rate"]: trial for trial in trials if not fails(trial)
        }

    monkeypatch.setattr(tuning, "validation_score", lambda rate: -abs(math.log10(rate) + 2))
    return tuning.tune(Planner(recipe, grid, 1), count, 1, run), ran


@pytest.mark.slow
def test_a_search_closes_in_on_the_best_value_and_repeats_itself(monkeypatch):
    best, ran = search(monkeypatch, SPACE, 24)
    errors = [abs(math.log10(trial.recipe["encoder"]["learning_rate"]) + 2) for trial in ran]
    assert ran[errors.index(min(errors))] == best
    assert sum(errors[-8:]) < sum(errors[:8])
    assert {trial.recipe["matcher"]["name"] for trial in ran} == {"nearest", "csls"}
    assert search(monkeypatch, SPACE, 24)[1] == ran


def test_a_run_that_fails_is_never_the_best(monkeypatch):
    def fails(trial):
        return trial.recipe["encoder"]["learning_rate"] > 0.001

    assert not fails(search(monkeypatch, SPACE, 12, fails=fails)[0])


@pytest.mark.parametrize(
    ("recipe", "grid", "message"),
    [
        ("cpuga", ["encoder.dim=64"], "needs a key to search"),
        ("cpuga", ["encoder.dim=64..8"], "is empty"),
        ("cpuga", ["encoder.dropout=0.5..1.5"], "encoder.dropout.*not 1.5"),
        ("robust", ["names=none,text"], "a recipe that trains"),
    ],
)
def test_a_bad_search_is_refused_before_any_run(recipe, grid, message):
    with pytest.raises(InputError, match=message):
        tuning.tune(Planner(recipe, grid, 1), 3, 1, pytest.fail)
