"""Several processes, through the command line."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import numpy as np
import psutil
import pytest

from alignkit import open_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("command_line")]
TWO = "trainer.devices=2"


def assert_same_result(folder, plain):
    run, expected = open_run(folder), open_run(plain)
    np.testing.assert_allclose(run.embeddings.source, expected.embeddings.source, atol=2e-3)
    assert run.history == [pytest.approx(row, rel=1e-3) for row in expected.history]
    pairs = ["source", "target"]
    assert run.matches.select(pairs).sort(pairs).equals(expected.matches.select(pairs).sort(pairs))


def traced(folder, rank):
    """A rank's process id, and the sizes of its slices."""
    pids, sizes = np.loadtxt(folder / f"rank{rank}", int).T
    return int(pids[-1]), sizes


def assert_gone(pid):
    if psutil.pid_exists(pid):
        process = psutil.Process(pid)
        _, alive = psutil.wait_procs([process], 2)
        assert not alive or process.status() == psutil.STATUS_ZOMBIE


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_two_ranks_survive_every_ending_and_give_the_result_of_one(cli, plain, tmp_path):
    out = tmp_path / "run"

    def attempt(rank, step, signal):
        env = {"TRACE": str(tmp_path), "MISHAP": f"rank={rank} step={step} signal={signal:d}"}
        return cli(out, TWO, "--resume", env=env)

    attempt(1, 2, SIGTERM).ends(143, "step 2")
    attempt(1, 6, SIGKILL).ends(1, "Rank 1 died (signal 9)")
    attempt(0, 5, SIGKILL).ends(-SIGKILL)
    assert_gone(traced(tmp_path, 1)[0])

    cli(out, TWO, "--resume", env={"TRACE": str(tmp_path)}).ends(0)
    assert json.loads((out / "run.json").read_text())["resumed_from_step"] == 9
    assert_same_result(out, plain)
    assert_gone(traced(tmp_path, 1)[0])
    assert [traced(tmp_path, rank)[1][-1] for rank in (0, 1)] == [16, 17]  # of a batch of 33


def test_two_torchrun_nodes_on_loopback(cli, plain, tmp_path):
    path = os.pathsep.join([str(cli.site), str(Path(__file__).parent)])
    env = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    program = ["--no-python", Path(sys.executable).with_name("alignkit")]
    program += cli.arguments("run", "trainer.num_nodes=2")
    homes = [tmp_path / "node0", tmp_path / "node1"]
    nodes = []
    for rank, home in enumerate(homes):
        home.mkdir()
        nodes.append(
            subprocess.Popen([*torchrun, f"--node-rank={rank}", *program], cwd=home, env=env)
        )
    try:
        assert [node.wait(180) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    assert_same_result(homes[0] / "run", plain)
    assert not any(homes[1].iterdir())


def srun_variables(**extra):
    """Those of each of two tasks."""
    shared = {"SLURM_JOB_ID": "7", "SLURM_STEP_NODELIST": "127.0.0.1", "SLURM_NODEID": "0"}
    shared |= {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_NUM_NODES": "1"}
    shared |= {"MASTER_PORT": str(free_port()), **extra}
    return [shared | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank} for rank in "01"]


def test_under_a_launcher_every_rank_takes_over_the_previous_run(cli, tmp_path):
    def tasks(out, *more):
        started = [cli(out, "--previous", first, *more, env=env) for env in srun_variables()]
        for task in started:
            task.ends(0)
        return open_run(out)

    first, sheet = tmp_path / "first", tmp_path / "answers.tsv"
    rows = (cli.home / "test.tsv").read_text().splitlines()[1:9]
    sheet.write_text("source\ttarget\tanswer\n" + "".join(f"{row}\tyes\n" for row in rows))
    cli(first, "--answers", sheet).ends(0)
    assert tasks(tmp_path / "unchanged").matches.equals(open_run(first).matches)
    longer = tasks(tmp_path / "longer", "trainer.checkpoint_every=2")
    assert longer.history == [pytest.approx(row, rel=1e-3) for row in open_run(first).history]


def test_ranks_that_hold_different_problems_refuse_to_train(cli, tmp_path):
    fewer = tmp_path / "fewer.tsv"
    fewer.write_text("".join((cli.home / "seeds.tsv").read_text().splitlines(True)[:-1]))
    own = [], [f"--seeds={fewer}"]
    given = zip(own, srun_variables(), strict=True)
    for task in [cli(tmp_path / "run", *more, env=env) for more, env in given]:
        task.ends(2, "Ranks 0 and 1 differ in the seeds.")


def test_a_rank_waits_no_longer_than_the_recipe_says(cli, tmp_path):
    alone = cli(tmp_path / "run", "trainer.timeout_minutes=0.02", env=srun_variables()[0])
    alone.ends(1, "trainer.timeout_minutes")


def test_two_tasks_with_the_variables_that_srun_sets(cli, plain, tmp_path):
    def tasks(out, *more, **extra):
        return [cli(out, *more, env=env) for env in srun_variables(**extra)]

    out = tmp_path / "run"
    for task in tasks(out, MISHAP=f"rank=1 step=5 signal={SIGTERM:d}"):
        task.ends(143)
    for task in tasks(out, "--resume", MISHAP=f"rank=0 step=2 signal={SIGINT:d}"):
        task.ends(130, "step 7")
    survivor, victim = tasks(out, "--resume", MISHAP=f"rank=1 step=3 signal={SIGKILL:d}")
    victim.ends(-SIGKILL)
    survivor.ends(1, "rank", "--resume")
    for task in tasks(out, "--resume"):
        task.ends(0)
    assert_same_result(out, plain)
    for task in tasks(tmp_path / "other", "trainer.devices=3"):
        task.ends(2, "srun started 2 processes")
