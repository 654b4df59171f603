"""Results in memory, and what becomes of them in a folder."""

import multiprocessing
import os
import shutil

import networkx as nx
import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.results.summary import percent

SEEDS = [(node, node) for node in range(0, 150, 3)]
TEST = [(node, node) for node in range(150) if node % 3]


def matrices():
    """The target has 20 more nodes. Its ids 0, 1, 2, ... do not sort as text in that order."""
    whole = nx.powerlaw_cluster_graph(170, 3, 0.3, seed=0)
    return nx.to_scipy_sparse_array(whole, range(150)), nx.to_scipy_sparse_array(whole, range(170))


@pytest.fixture(scope="module")
def alignment():
    return alignkit.solve(alignkit.load_problem(*matrices(), SEEDS))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return alignkit.align(*matrices(), SEEDS, test=TEST, out=tmp_path_factory.mktemp("run"))


def test_solve_writes_nothing_and_agrees_with_align(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solved = alignkit.solve(alignkit.load_problem(*matrices(), SEEDS))
    assert not list(tmp_path.iterdir())
    assert solved.matches.equals(run.matches)
    assert solved.evaluate(TEST)["all_nodes"] == run.metrics["all_nodes"]


def test_a_saved_alignment_opens_with_its_model(alignment, tmp_path):
    run = alignment.save(tmp_path)
    assert run.unmatched.equals(alignment.unmatched)
    assert run.model["weights"] == alignment.model["weights"]


def test_vectors_come_in_the_order_of_the_input(alignment):
    assert alignment.ids("source") == list(map(str, range(150)))
    source, target = alignment.vectors("source"), alignment.vectors("target")
    assert np.mean((source @ target.T).argmax(1) == np.arange(150)) > 0.7
    np.testing.assert_array_equal(alignment.vectors("target", [11, 2]), target[[11, 2]])
    with pytest.raises(alignkit.InputError, match="'999' is not a node"):
        alignment.vectors("source", [999])


def test_every_node_is_matched_or_listed_with_a_reason(alignment):
    for side in ("source", "target"):
        listed = alignment.unmatched.filter(graph=side)["node"]
        assert sorted([*listed, *alignment.matches[side]]) == sorted(alignment.ids(side))
    reasons = {"tie", "too weak", "passed over", "candidate taken", "no candidate"}
    assert set() < set(alignment.unmatched["reason"]) <= reasons


def test_an_export_keeps_the_precision_that_was_asked_for(alignment, tmp_path):
    confidence = alignment.matches["confidence"]
    wanted = (confidence.mean() + confidence.max()) / 2
    kept = pl.read_csv(alignment.export("csv", tmp_path, precision=wanted))["confidence"]
    assert kept.mean() >= wanted > confidence.head(len(kept) + 1).mean()


def test_a_run_and_its_matches_file_score_alike(run):
    scores = [alignkit.evaluate(path, TEST) for path in (run.folder, run.folder / "matches.tsv")]
    assert scores[0]["matches_complete"] == scores[1]["matches_complete"]


@pytest.mark.parametrize("name", ["matches.tsv", "seeds.tsv"])
def test_a_table_that_was_cut_short_is_refused(run, name, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    lines = (folder / name).read_text().splitlines(keepends=True)
    (folder / name).write_text("".join(lines[: len(lines) // 2]))
    with pytest.raises(alignkit.InputError, match=name):
        alignkit.open_run(folder).evaluate(TEST)
    if name == "matches.tsv":
        with pytest.raises(alignkit.InputError, match=name):
            alignkit.open_run(folder).export("csv")


def test_no_estimate_is_rounded_up_to_certainty():
    assert [percent(share) for share in (0.5, 0.996, 0.99999)] == ["50%", "99.6%", "99.9%"]


def align_in_a_fork(folder):
    try:
        alignkit.align(*matrices(), SEEDS, out=folder)
    except alignkit.AlignkitError as error:
        os._exit(7 if "spawn" in str(error) else 1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_is_told_to_use_spawn(alignment, tmp_path):
    fork = multiprocessing.get_context("fork")
    worker = fork.Process(target=align_in_a_fork, args=[tmp_path], daemon=True)
    worker.start()
    worker.join(60)
    assert worker.exitcode == 7


def test_a_fork_reads_a_runs_figures_and_is_refused_whatever_would_hang(run, monkeypatch):
    parent = os.getpid()
    monkeypatch.setattr("alignkit.core.forks._first_user", lambda: parent + 1)
    opened = alignkit.open_run(run.folder)
    assert opened.metrics == run.metrics
    for call in (
        lambda: opened.matches,
        lambda: opened.problem,
        lambda: alignkit.evaluate(SEEDS, SEEDS),
        lambda: alignkit.inspect(*matrices()),
    ):
        with pytest.raises(alignkit.AlignkitError, match="spawn"):
            call()
