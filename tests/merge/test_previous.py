import hashlib
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.core.problem import no_pairs
from alignkit.core.registry import Registry
from alignkit.entities.pairwise import Pairing, pair_folder
from alignkit.runs.recipe import load_recipe
from alignkit.runs.updates.previous import Previous
from tests.merge.conftest import write_views


@pytest.fixture(scope="module")
def truth(views):
    entities = pl.read_csv(views[0].with_name("truth.tsv"), separator="\t")
    pairs = entities.filter(graph="a").join(entities.filter(graph="b"), "entity")
    return pairs.sort("entity").select(source="node", target="node_right")


@pytest.fixture(scope="module")
def earlier(views, truth, tmp_path_factory):
    """It has a yes and a no, of which the no is a mistake that must still be kept."""
    answers = truth[60:62].with_columns(answer=pl.Series(["yes", "no"]))
    folder = tmp_path_factory.mktemp("earlier")
    return alignkit.align(*views[:2], truth[:60], answers=answers, out=folder)


def edges(path, without=()):
    table = pl.read_csv(path, separator="\t")
    return table.filter(~pl.any_horizontal(pl.all().is_in(list(without))))


def digest(folder):
    return {p: hashlib.sha256(p.read_bytes()).digest() for p in folder.rglob("*") if p.is_file()}


def test_the_same_inputs_in_another_order_change_nothing(earlier, views, truth, tmp_path):
    before = digest(earlier.folder)
    graphs = [edges(path).reverse() for path in views[:2]]
    run = alignkit.align(*graphs, truth[:60], previous=earlier, out=tmp_path)
    assert run.matches.equals(earlier.matches)
    assert run.changes.is_empty()
    assert digest(earlier.folder) == before


def test_lost_and_new_nodes_are_listed_and_answers_hold(earlier, views, truth, tmp_path):
    lost, renamed = truth["source"][100], truth["target"][101]
    source = edges(views[0], [lost])
    target = edges(views[1]).select(pl.all().replace(renamed, "b999"))
    run = alignkit.align(source, target, truth[:60], previous=earlier, out=tmp_path / "2")
    told = run.changes.select("change", "source", "target", "reason").rows()
    assert ("removed", lost, None, "node removed") in told
    assert ("changed", truth["source"][101], "b999", "node removed") in told
    assert (*truth.row(60), 1.0) in run.matches.rows()
    assert truth.row(61) not in run.matches.select("source", "target").rows()
    assert run.model["weights"] == earlier.model["weights"]

    later = truth[61].with_columns(answer=pl.lit("yes"))
    run = alignkit.align(
        source, target, truth[:60], answers=later, previous=run, out=tmp_path / "3"
    )
    assert ("added", *truth.row(61), "answer or trusted pair") in run.changes.select(
        "change", "source", "target", "reason"
    ).rows()


def test_a_match_that_the_new_edges_speak_against_is_overturned(earlier, views, truth, tmp_path):
    (one, first), (other, second) = truth[110:112].rows()
    assert {(one, first), (other, second)} <= set(earlier.matches.select("source", "target").rows())
    swapped = edges(views[1]).select(pl.all().replace({first: second, second: first}))
    run = alignkit.align(views[0], swapped, truth[:60], previous=earlier, out=tmp_path)
    told = set(run.changes.select("source", "target", "reason").rows())
    assert {(one, second, "edges changed"), (other, first, "edges changed")} <= told


@pytest.mark.slow
def test_a_chain_of_updates_does_not_inflate_the_confidence(views, truth, tmp_path):
    source, target = (edges(path).sample(fraction=0.62, seed=n) for n, path in enumerate(views[:2]))
    run, sums = None, []
    for month in range(5):
        run = alignkit.align(
            source[month:], target, truth[:90], previous=run, out=tmp_path / f"{month}"
        )
        sums.append(run.matches["confidence"].sum())
    assert run.matches["confidence"].min() < 0.8  # so there is room to inflate
    assert max(sums) < 1.03 * sums[0]


def test_a_run_of_other_data_is_refused_even_under_the_same_ids(earlier, views, tmp_path):
    with pytest.raises(alignkit.InputError, match="the ids are alike, but only"):
        alignkit.align(*write_views(tmp_path, seed=1)[:2], previous=earlier, out=tmp_path / "run")
    with pytest.raises(alignkit.InputError, match="Swap the two graphs"):
        alignkit.align(views[1], views[0], previous=earlier, out=tmp_path / "run")
    with pytest.raises(alignkit.InputError, match="never altered"):
        alignkit.align(*views[:2], previous=earlier, out=earlier.folder, resume=True)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_matches_spread_far_into_a_new_region(tmp_path):
    def band(name, size):
        pairs = [(f"{name}{n}", f"{name}{n + step}") for n in range(size) for step in steps[n]]
        return pl.DataFrame(pairs, ["source", "target"], orient="row")

    rng = np.random.default_rng(0)
    steps = [1 + rng.choice(20, 5, replace=False) for _ in range(400)]
    unnamed = {"overrides": ["names=none"]}
    seeds = [(f"a{n}", f"b{n}") for n in range(0, 300, 3)]
    run = alignkit.align(band("a", 300), band("b", 300), seeds, **unnamed, out=tmp_path / "1")
    later = alignkit.align(
        band("a", 400), band("b", 400), seeds, **unnamed, previous=run, out=tmp_path / "2"
    )
    assert later.model["weights"] == run.model["weights"]
    found = set(later.matches.select("source", "target").rows())
    assert sum((f"a{n}", f"b{n}") in found for n in range(380, 400)) >= 18


def test_previous_is_a_stored_run_of_the_same_kind(earlier, views, tmp_path):
    with pytest.raises(alignkit.InputError, match="stored run"):
        alignkit.align(*views[:2], previous=alignkit.Alignment(), out=tmp_path)
    with pytest.raises(alignkit.InputError, match="is a run of two graphs"):
        alignkit.merge(views, previous=earlier, out=tmp_path)


def test_an_earlier_result_does_not_stand_for_other_validation_pairs(earlier):
    problem, previous = earlier.problem, Previous(earlier, earlier.problem)
    assert previous.stands(problem, earlier.recipe)
    assert not previous.stands(replace(problem, validation=np.array([[0, 0]])), earlier.recipe)


def test_a_pairwise_run_takes_only_the_answers_that_its_merge_kept(earlier, tmp_path):
    """A merge may drop an answer because of a third graph, which the run of two cannot see."""
    names, problem = ("a", "b"), replace(earlier.problem, forbidden=no_pairs(), answered=no_pairs())
    shutil.copytree(earlier.folder, pair_folder(tmp_path / "1", names))
    recipe = load_recipe(earlier.recipe, (), Registry())
    Pairing(names, problem, recipe).job(tmp_path / "2", tmp_path / "1").call()
    assert not len(alignkit.open_run(pair_folder(tmp_path / "2", names)).problem.forbidden)
