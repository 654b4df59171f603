"""Ranks that split the vectors' columns, and share the searches between rounds."""

import os
import socket
import subprocess
import sys

import pytest
import torch
from column_rank import CASES, train
from training_fakes import options

from alignkit.compute import threads
from alignkit.testing import toy_problem
from alignkit.training.columns import splits_columns
from alignkit_basics.gcn.encoder import Gcn

RANKS = 3
with_ranks = pytest.mark.xdist_group("columns")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three ranks train each case, and take one process's checkpoint from step 3 to step 5."""
    folder = tmp_path_factory.mktemp("columns")
    for case in CASES:
        train(case, folder / f"{case}.one", stop=3)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    env |= {"WORLD_SIZE": str(RANKS), "LOCAL_WORLD_SIZE": str(RANKS), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, sys.modules[train.__module__].__file__, folder]
    ranks = [subprocess.Popen(command, env=env | {"RANK": str(rank)}) for rank in range(RANKS)]
    try:
        assert all(process.wait(600) == 0 for process in ranks)
    finally:
        for process in ranks:
            process.kill()
    return folder


def endings(folder, key):
    return [torch.load(folder / f"rank{rank}.pt")[key] for rank in range(RANKS)]


def assert_same(found, expected):
    torch.testing.assert_close(found["encoder"], expected["encoder"], rtol=0, atol=1e-3)
    assert found["history"] == [pytest.approx(row, rel=1e-4) for row in expected["history"]]


@pytest.mark.slow
@with_ranks
@pytest.mark.parametrize("case", CASES)
def test_ranks_each_hold_a_part_and_give_the_result_of_one_process(case, folder):
    (first, *others), alone = endings(folder, case), train(case)
    assert_same(first, alone)
    for other in others:
        torch.testing.assert_close(other["encoder"], first["encoder"], rtol=0, atol=0)
    assert [11 * rank["held"] / alone["held"] for rank in (first, *others)] == [3, 4, 4]


@pytest.mark.slow
@with_ranks
@pytest.mark.parametrize("case", CASES)
def test_a_checkpoint_goes_from_one_process_to_three_and_back(case, folder):
    assert torch.load(folder / f"{case}.many")["step"] == 5
    assert_same(train(case, folder / f"{case}.many"), train(case))


@pytest.mark.slow
@with_ranks
def test_each_rank_searches_its_share_of_the_rows(folder):
    rows = endings(folder, "searched")
    assert min(rows) > 0.25 * sum(rows) > 0


@pytest.mark.slow
@with_ranks
def test_a_recipe_can_ask_for_ddp(folder):
    first, alone = endings(folder, "batch")[0], train("gcn")
    assert_same(first, alone)
    assert first["held"] == alone["held"]


def test_only_an_encoder_that_says_so_itself_is_split():
    def split(kind=Gcn, trainer=None, **given):
        encoder = kind(toy_problem(), Gcn.Options(**{"dim": 4} | given), 0)
        return splits_columns(encoder, trainer or options(), 2)

    assert split()
    assert not split(type("Heir", (Gcn,), {}))
    assert not split(weights=True)
    assert not split(dim=1)
    assert not split(trainer=options(precision="16-mixed"))


def test_one_process_may_use_the_threads_of_those_that_it_stands_in_for(monkeypatch):
    monkeypatch.setattr(threads.config, "NUMBA_NUM_THREADS", 8)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    with threads.standing_in_for(2):
        assert threads.workers() == 6
    assert threads.workers() == 3
