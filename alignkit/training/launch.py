"""Which rank this process is, when torchrun or srun started it. Needs no torch."""

import os
from dataclasses import dataclass

from alignkit.core.errors import InputError
from alignkit.training.options import TrainerOptions

INTERACTIVE_JOBS = ("bash", "zsh", "interactive")


@dataclass(frozen=True)
class Launch:
    """This process is number `local_rank` of `devices`, on machine `node` of `nodes`.

    Attributes:
        launcher: "torchrun" or "srun", or None if rank 0 has to start the other ranks.
        hosts, port: where the ranks meet: at the first host of a list in SLURM's notation.
    """

    devices: int
    nodes: int = 1
    local_rank: int = 0
    node: int = 0
    launcher: str | None = None
    hosts: str = "127.0.0.1"
    port: int = 0

    @property
    def rank(self) -> int:
        return self.node * self.devices + self.local_rank

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes


def _srun_tasks() -> int:
    """How many copies of this command srun started. sbatch sets none of a step's variables.

    A command typed into `srun -n 4 --pty bash` inherits those of four tasks, and runs once. The
    job's name alone cannot tell, since a real step within that job has the same name.
    """
    env = os.environ
    interactive = "SLURM_PTY_PORT" in env or env.get("SLURM_JOB_NAME") in INTERACTIVE_JOBS
    if interactive and env.get("SLURM_TASK_PID") != str(os.getpid()):
        return 1
    return int(env.get("SLURM_STEP_NUM_TASKS", 1))


def detect(options: TrainerOptions) -> Launch:
    """A launcher's layout holds, unless the recipe names another."""
    env = os.environ
    if int(env.get("WORLD_SIZE", 1)) > 1 and "LOCAL_WORLD_SIZE" in env:
        ranks, devices = int(env["WORLD_SIZE"]), int(env["LOCAL_WORLD_SIZE"])
        node, local_rank = divmod(int(env["RANK"]), devices)
        meeting = env["MASTER_ADDR"], int(env["MASTER_PORT"])
        launch = Launch(devices, ranks // devices, local_rank, node, "torchrun", *meeting)
    elif (ranks := _srun_tasks()) > 1:
        nodes = int(env["SLURM_STEP_NUM_NODES"])
        place = int(env["SLURM_LOCALID"]), int(env["SLURM_NODEID"])
        meeting = (
            env.get("MASTER_ADDR") or env["SLURM_STEP_NODELIST"],
            int(env.get("MASTER_PORT") or 15_000 + int(env["SLURM_JOB_ID"]) % 10_000),
        )
        launch = Launch(ranks // nodes, nodes, *place, "srun", *meeting)
    elif options.num_nodes > 1:
        raise InputError(
            f"trainer.num_nodes={options.num_nodes} needs a launcher on every machine. "
            "Start the command with torchrun or srun, or set trainer.num_nodes=1."
        )
    else:
        return Launch(options.devices)
    if launch.ranks != ranks:
        raise InputError(f"Have {launch.launcher} start as many processes on each machine.")
    if options.devices * options.num_nodes not in (1, launch.ranks):
        raise InputError(
            f"{launch.launcher} started {launch.devices} processes on each of {launch.nodes} "
            f"machines, but the recipe has trainer.devices={options.devices} and "
            f"trainer.num_nodes={options.num_nodes}. Make them agree, or leave both at 1."
        )
    return launch
