"""Which devices train, and torch's global generators."""

from typing import Any

import torch

from alignkit.core.errors import InputError
from alignkit.core.problem import Problem
from alignkit.training.launch import Launch
from alignkit.training.options import TrainerOptions


def accelerator(options: TrainerOptions, launch: Launch) -> str:
    """Lightning's name for the devices, once it is clear that there are enough."""
    if options.accelerator == "cpu":
        return "cpu"
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if options.accelerator == "auto" and not gpus:
        return "cpu"
    if gpus < launch.devices:
        raise InputError(
            f"Training needs {launch.devices} CUDA GPU(s) on this machine, and torch finds {gpus}. "
            f"{'Lower trainer.devices or set' if gpus else 'Set'} trainer.accelerator=cpu."
        )
    return "cuda"


def free_gpu_bytes(options: TrainerOptions, launch: Launch) -> float | None:
    """What the first GPU has left, torch's own cache included; None when training on CPUs."""
    if accelerator(options, launch) == "cpu":
        return None
    cached = torch.cuda.memory_reserved(0) - torch.cuda.memory_allocated(0)
    return torch.cuda.mem_get_info(0)[0] + cached


def build(component: type, problem: Problem, options: Any, seed: int) -> Any:
    """Construct a component so that even torch's default initialisers follow the seed."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return component(problem, options, seed)
