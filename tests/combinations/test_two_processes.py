"""Every pair of components under DDP. One launch serves all cases, as imports cost the most."""

import os
import socket
import subprocess
import sys
from itertools import product

import pytest
import torch

import alignkit
from tests.combinations.cases import (
    ENCODERS,
    HANDLERS,
    OF_BASELINES,
    PAIRWISE,
    SAMPLERS,
    SELF_TRAINING,
    TRAINABLE,
    Case,
    assemble,
    train,
)
from tests.combinations.rank import SCHEDULE, ending

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("two_processes"),
    pytest.mark.usefixtures("shared_consensus"),
]


@pytest.fixture(scope="module")
def endings(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    env |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    ranks = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.combinations.rank", folder],
            cwd=pytestconfig.rootpath,
            env=env | {"RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert all(process.wait(600) == 0 for process in ranks)
    finally:
        for process in ranks:
            process.kill()
    return lambda case: [torch.load(folder / f"{case}.{rank}.pt") for rank in "01"]


def flat(state):
    return torch.cat([tensor.flatten() for tensor in state.values()])


def test_the_cases_cover_every_pair():
    assert {(c.encoder, c.noise_handler) for c in PAIRWISE} == set(product(TRAINABLE, HANDLERS))
    assert {(c.encoder, c.sampler) for c in PAIRWISE} == set(product(TRAINABLE, SAMPLERS))
    assert {(c.noise_handler, c.sampler) for c in PAIRWISE} == set(product(HANDLERS, SAMPLERS))


@pytest.mark.parametrize("case", PAIRWISE + SELF_TRAINING + OF_BASELINES, ids=str)
def test_ranks_agree_and_give_the_result_of_one_process(case, endings):
    first, second = endings(case)
    assert first["ranks"] == second["ranks"] == 2
    for part in ("encoder", "sampler"):
        torch.testing.assert_close(first[part], second[part], rtol=0, atol=0)

    alone = ending(*train(case, **SCHEDULE))
    assert first["losses"] == pytest.approx(alone["losses"], rel=3e-3)
    # A handler that samples as it learns, as REA does, may give a borderline seed either verdict.
    assert ((first["weights"] - alone["weights"]).abs() > 0.01).float().mean() < 0.03
    # As a share of the distance trained, rounding leaves about 1e-6, or 0.03 if it tips a sampler's
    # draw. Other random negatives leave 0.7 or more.
    start = assemble(case).build("encoder").state_dict()
    two, one, start = map(flat, (first["encoder"], alone["encoder"], start))
    assert (two - one).norm() < 0.1 * (one - start).norm()


@pytest.mark.parametrize("encoder", sorted(set(ENCODERS) - set(TRAINABLE)))
def test_an_encoder_with_no_parameters_accepts_two_devices(encoder, tmp_path):
    one, two = (
        alignkit.train(Case(encoder, "none").recipe(devices=n), out=tmp_path / str(n))
        for n in (1, 2)
    )
    assert two.matches.equals(one.matches)
