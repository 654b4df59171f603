import pytest

from alignkit import InputError
from alignkit.core.registry import Registry
from alignkit.sweeps.code import packages
from alignkit.sweeps.grid import plan

RECIPE = {"data": {"dataset": "demo"}, "encoder": "propagation"}


def test_every_combination_for_every_seed():
    words = ["benchmark.noise=0, 0.4", "matcher=nearest,csls", "seed=5", "benchmark.fold=2"]
    trials = plan(RECIPE, words, seeds=2)
    assert len({trial.digest for trial in trials}) == 8
    assert trials[3].label == "benchmark.noise=0.4 matcher=csls seed=5"
    assert [trial.recipe["seed"] for trial in trials] == [5] * 4 + [6] * 4
    assert trials[7].recipe["benchmark"]["fold"] == 2
    grid = {"benchmark.noise": [0, 0.4], "matcher": ("nearest", "csls"), "seed": 5}
    assert plan(RECIPE, grid | {"benchmark.fold": 2}, seeds=2) == trials


def test_commas_in_braces_do_not_split():
    trials = plan(RECIPE, ["benchmark={noise: 0.1, fold: 2},{noise: 0.2}"], seeds=1)
    assert [trial.recipe["benchmark"]["fold"] for trial in trials] == [2, 1]


def test_a_wider_grid_finds_the_runs_of_a_narrower(tmp_path):
    (narrow,) = plan(RECIPE, ["benchmark.noise=0.4"], seeds=1)
    narrow.folder(tmp_path).mkdir()
    wide = plan(RECIPE, ["benchmark.noise=0.2,0.40"], seeds=1)
    assert [trial.folder(tmp_path).exists() for trial in wide] == [False, True]


def test_a_changed_file_makes_another_run(tmp_path):
    graph = tmp_path / "graph.csv"
    digests = set()
    for text in ("a,b\n", "a,c\n", "a,b\n"):
        graph.write_text(text)
        digests.add(plan(RECIPE, [f"data.source={graph}", f"data.target={graph}"], 1)[0].digest)
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["benchmark.nose=0,1"], "Did you mean 'benchmark.noise'"),
        (["benchmark.noise=0,7"], "benchmark.noise.*not 7"),
        (["benchmark.noise=0,0.0"], "the same run"),
        (["names=none", "names=text"], "given twice"),
        (["names"], "KEY=VALUE"),
        (["seed=1,2"], "--seeds"),
        (["data.source=absent.csv", "data.target=absent.csv"], "Cannot read absent.csv"),
        ({"names": []}, "no value"),
        ({"benchmark.fold": range(1, 20_000)}, "over the limit"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        plan(RECIPE, grid, seeds=1)


def test_the_code_of_the_core_and_of_the_chosen_plugins_counts():
    recipe = {"data": {"dataset": "demo"}, "comparators": None, "names": "none"}
    found = packages(recipe | {"matcher": {"name": "csls"}}, Registry())
    assert found == ["alignkit", "alignkit_basics"]


def test_only_a_run_that_trains_asks_for_gpus():
    trials = plan("robust,cpuga", ["trainer.accelerator=auto,cpu", "trainer.devices=2"], seeds=1)
    assert [trial.gpus for trial in trials] == [0, 0, 2, 0]
