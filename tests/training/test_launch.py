import os
import threading

import pytest
import torch.distributed as dist
from training_fakes import Tiny, build, options

from alignkit.core.errors import Stopped
from alignkit.training import group
from alignkit.training.fit import fit
from alignkit.training.launch import Launch, detect

SRUN = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_STEP_NUM_NODES": "1", "SLURM_JOB_ID": "7"}
SRUN |= {"SLURM_LOCALID": "0", "SLURM_NODEID": "0", "SLURM_STEP_NODELIST": "127.0.0.1"}


@pytest.mark.parametrize("sign", [{"SLURM_JOB_NAME": "bash"}, {"SLURM_PTY_PORT": "4000"}])
def test_a_command_in_sruns_shell_is_alone_and_a_step_in_that_job_is_not(monkeypatch, sign):
    for name, value in (SRUN | sign | {"SLURM_TASK_PID": str(os.getppid())}).items():
        monkeypatch.setenv(name, value)
    assert detect(options()) == Launch(1)
    assert detect(options(devices=2)) == Launch(2)
    monkeypatch.setenv("SLURM_TASK_PID", str(os.getpid()))
    assert (detect(options()).launcher, detect(options()).ranks) == ("srun", 4)


def test_the_order_of_cuda_devices_is_restored(problem, monkeypatch):
    class AsOnCuda(Tiny):
        def on_round_end(self, metrics):
            os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"

    monkeypatch.setenv("CUDA_DEVICE_ORDER", "FASTEST_FIRST")
    fit(*build(problem, AsOnCuda), options(rounds=1), 0)
    assert os.environ["CUDA_DEVICE_ORDER"] == "FASTEST_FIRST"


@pytest.fixture
def nccl(monkeypatch):
    """A stand-in for an NCCL group whose abort hangs. It lists the calls that it gets."""
    calls, released = [], threading.Event()
    monkeypatch.setattr(group, "DEADLINE", 0.05)
    monkeypatch.setattr(dist, "is_initialized", lambda: bool(calls))
    monkeypatch.setattr(dist, "get_backend", lambda: "nccl")
    for name in ("barrier", "destroy_process_group"):
        monkeypatch.setattr(dist, name, lambda name=name: calls.append(name))
    monkeypatch.setattr(dist.distributed_c10d, "_abort_process_group", released.wait)
    yield calls
    released.set()


@pytest.mark.parametrize(
    ("ending", "together"), [(Stopped("Stopped.", 15), True), (RuntimeError("lost"), False)]
)
def test_ranks_destroy_the_group_together_or_abort_it_in_time(nccl, ending, together):
    with pytest.raises(type(ending)), group.leaving_group():
        nccl.append("joined")
        raise ending
    assert nccl[1:] == ["barrier", "destroy_process_group"] * together
