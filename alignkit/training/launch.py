"""Which rank this process is, when torchrun or srun started it. Needs no torch."""

import os
from dataclasses import dataclass

from alignkit.errors import InputError
from alignkit.training.options import TrainerOptions


@dataclass(frozen=True)
class Launch:
    """`launcher` is "torchrun" or "srun", or None if rank 0 has to start the other ranks."""

    launcher: str | None
    rank: int
    devices: int
    nodes: int

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes


def detect(options: TrainerOptions) -> Launch:
    """A launcher's layout holds, unless the recipe names another."""
    env = os.environ
    if int(env.get("WORLD_SIZE", 1)) > 1 and "RANK" in env and "LOCAL_WORLD_SIZE" in env:
        devices = int(env["LOCAL_WORLD_SIZE"])
        launch = Launch("torchrun", int(env["RANK"]), devices, int(env["WORLD_SIZE"]) // devices)
    elif int(env.get("SLURM_STEP_NUM_TASKS", 1)) > 1:  # set by srun, and not by sbatch alone
        nodes = int(env["SLURM_STEP_NUM_NODES"])
        devices = int(env["SLURM_STEP_NUM_TASKS"]) // nodes
        launch = Launch("srun", int(env["SLURM_PROCID"]), devices, nodes)
    elif options.num_nodes > 1:
        raise InputError(
            f"trainer.num_nodes={options.num_nodes} needs a launcher on every machine. "
            "Start the command with torchrun or srun, or set trainer.num_nodes=1."
        )
    else:
        return Launch(None, 0, options.devices, 1)
    if options.devices * options.num_nodes not in (1, launch.ranks):
        raise InputError(
            f"{launch.launcher} started {launch.devices} processes on each of {launch.nodes} "
            f"machines, but the recipe has trainer.devices={options.devices} and "
            f"trainer.num_nodes={options.num_nodes}. Make them agree, or leave both at 1."
        )
    return launch
