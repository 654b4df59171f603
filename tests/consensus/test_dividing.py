"""A run in parts, on a cluster, or resumed, against the same run in one piece."""

import logging
from dataclasses import replace

import numpy as np
import pytest

from alignkit.jobs import parts
from alignkit.model.consensus import holdout, rounds, setting
from alignkit.model.consensus.kernels import dividing
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.start import consensus

BRIEF = ConsensusOptions(rounds=2, max_rounds=2, final_rounds=1)


@pytest.fixture
def problem(generated, monkeypatch):
    """Small, but with the one fold and the short lists of a large one."""
    monkeypatch.setattr(holdout, "HYPER", replace(holdout.HYPER, fold_edges=0))
    monkeypatch.setattr(setting, "HYPER", replace(setting.HYPER, full_effort_nodes=100))
    return generated(600, 3000, relations=4).problem


def solved(problem):
    found = consensus(problem, problem.seeds, BRIEF, 0)
    assert len(found.matches) > 500
    scores = found.probabilities
    return np.c_[scores.sources, scores.targets, scores.values]


def test_the_parts_do_not_matter(problem, monkeypatch):
    whole = solved(problem)
    monkeypatch.setattr(dividing, "PART", 37)
    np.testing.assert_array_equal(solved(problem), whole)


def test_nodes_in_doubt_get_the_room_that_sure_ones_leave(problem):
    anchors = setting.Anchors(problem.seeds, np.zeros(len(problem.seeds), bool))
    fixed = setting.Setting(problem, anchors, BRIEF, 0)
    lists = [fixed.request(np.where(np.arange(600) < sure, 0, -1)) for sure in (0, 300, 590)]
    assert [(own.wanted, own.few) for own in lists] == [(24, 3), (45, 3), (72, 3)]


def test_a_resumed_run_finds_only_the_unfinished_rounds(problem, monkeypatch, tmp_path):
    whole, gather, calls = solved(problem), rounds.gather, []

    def failing(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return gather(*arguments)

    monkeypatch.setattr(dividing, "PART", 300)
    monkeypatch.setattr(rounds, "gather", failing)
    with pytest.raises(KeyboardInterrupt), parts.in_parts(tmp_path):
        solved(problem)
    with parts.in_parts(tmp_path):
        np.testing.assert_array_equal(solved(problem), whole)
    assert len(calls) == 4
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_cluster_gives_the_same(problem, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    whole = solved(problem)
    monkeypatch.setattr(dividing, "PART", 200)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        parts.connected(local.scheduler_address) as cluster,
        parts.in_parts(tmp_path, cluster),
    ):
        np.testing.assert_array_equal(solved(problem), whole)
        assert cluster.used
