import os
import queue

import pytest
from worker_jobs import die_when_ready, fail_to_build

from alignkit import AlignkitError
from alignkit.training import workers


def test_a_worker_that_cannot_build_its_components_says_why():
    message = "Rank 1 failed: ValueError.*no such layer"
    with pytest.raises(AlignkitError, match=message), workers.workers(2, 1, fail_to_build):
        pass


def test_rank_0_is_ended_if_it_goes_on_waiting_for_a_dead_worker(monkeypatch, capsys):
    exits = queue.Queue()
    monkeypatch.setattr(workers, "GRACE", 0.01)
    monkeypatch.setattr(os, "_exit", exits.put)
    with workers.workers(1, 1, die_when_ready):
        assert exits.get(timeout=60) == 1
    assert "Rank 1 died (exit code 3)" in capsys.readouterr().err
