"""A run in parts, on a cluster, or resumed, against the same run in one piece."""

import logging
import os
import shutil
import signal
import threading
from dataclasses import replace

import numpy as np
import pytest

from alignkit.compute import competition
from alignkit.core.errors import InputError
from alignkit.jobs import parts
from alignkit.model.consensus import evidence, holdout, room, setting
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.start import consensus

BRIEF = ConsensusOptions(rounds=2, max_rounds=2, final_rounds=1)


@pytest.fixture
def problem(generated, monkeypatch):
    """Small, but with the one fold and the short lists of a large one."""
    monkeypatch.setattr(holdout, "HYPER", replace(holdout.HYPER, fold_edges=0))
    for module in room, setting:
        monkeypatch.setattr(module, "HYPER", replace(room.HYPER, full_effort_nodes=100))
    monkeypatch.setattr(competition, "LEAST_SOURCES", 100)
    return generated(600, 3000, relations=4).problem


def solved(problem):
    found = consensus(problem, problem.seeds, BRIEF, 0)
    assert len(found.matches) > 500
    scores = found.probabilities
    listed, shares = np.c_[scores.sources, scores.targets, scores.values], found.contributions
    return np.r_[listed.ravel(), shares.pairs.ravel(), shares.values.ravel()]


def test_the_parts_do_not_matter(problem, monkeypatch):
    whole = solved(problem)
    monkeypatch.setattr(room, "PART", 37)
    np.testing.assert_array_equal(solved(problem), whole)


def test_nodes_in_doubt_get_the_room_that_sure_ones_leave(problem):
    anchors = setting.Anchors(problem.seeds, np.zeros(len(problem.seeds), bool))
    fixed = setting.Setting(problem, anchors, BRIEF, 0)
    lists = [fixed.limits(np.where(np.arange(600) < sure, 0, -1)) for sure in (0, 300, 590)]
    assert [own[:2] for own in lists] == [(24, 3), (45, 3), (72, 3)]


def test_a_resumed_run_searches_only_the_unfinished_parts(problem, monkeypatch, tmp_path):
    whole, search, calls = solved(problem), evidence.search, []

    def failing(*arguments):
        calls.append(None)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return search(*arguments)

    monkeypatch.setattr(room, "PART", 300)
    monkeypatch.setattr(room, "workers", lambda: 1)
    monkeypatch.setattr(evidence, "search", failing)
    with pytest.raises(KeyboardInterrupt), parts.in_parts(tmp_path):
        solved(problem)
    assert len(list(tmp_path.rglob("candidates-0"))) == 2  # the first round's are gone
    monkeypatch.setattr(room, "workers", lambda: 3)
    with parts.in_parts(tmp_path):
        np.testing.assert_array_equal(solved(problem), whole)
    assert len(calls) == 3 * 2 + 1
    assert not any(tmp_path.iterdir())


def test_little_memory_makes_smaller_parts_and_little_disk_is_refused(
    problem, monkeypatch, tmp_path
):
    monkeypatch.setattr(room, "PART", 300)
    with parts.in_parts(tmp_path):
        roomy, least = room.room_for(problem, BRIEF), room.memory(problem, BRIEF)["candidates"]
        monkeypatch.setattr(room, "available", lambda: least)
        short = room.room_for(problem, BRIEF)
        assert short.parts > roomy.parts
        assert short.spills and not roomy.spills
        usage = shutil.disk_usage(tmp_path)._replace(free=10**5)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        with pytest.raises(InputError, match=r"1,200 nodes need about .* on disk"):
            solved(problem)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same(problem, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    whole = solved(problem)
    monkeypatch.setattr(room, "PART", 200)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        parts.connected(local.scheduler_address) as cluster,
        parts.in_parts(tmp_path, cluster),
    ):
        alive, run = [*cluster.client.run(os.getpid).values()], cluster.map

        def killing(work, items, together):
            if len(alive) == 2 and work.args[0] is evidence._search:
                threading.Timer(0.02, os.kill, (alive.pop(), signal.SIGKILL)).start()
            return run(work, items, together)

        monkeypatch.setattr(cluster, "map", killing)
        np.testing.assert_array_equal(solved(problem), whole)
        assert len(alive) == 1
