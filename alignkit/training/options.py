"""The recipe's `trainer:` section."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from alignkit.core.contracts import Options


class TrainerOptions(Options):
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    """Where to train. `auto` takes a CUDA GPU if there is one."""
    devices: PositiveInt = 1
    """Processes on each machine, one for each GPU. They share every batch."""
    num_nodes: PositiveInt = 1
    """Machines. More than one needs torchrun or srun."""
    precision: Literal[32, "32-true", "bf16-mixed", "16-mixed"] = 32
    """The arithmetic of a training step. Weights, judgements and matching stay in 32 bits."""
    rounds: PositiveInt = 10
    """Rounds of training. The noise handler judges the seeds after each."""
    steps_per_round: PositiveInt = 20
    """Optimiser steps in a round."""
    holdout: float = Field(default=0.3, ge=0, lt=1)
    """The share of trusted seeds that a memorising encoder leaves to a learning handler."""
    rejoin_rounds: NonNegativeInt = 2
    """The last rounds, in which held-out seeds are trained on and the verdicts stand."""
    checkpoint_every: PositiveInt = 1
    """Rounds between checkpoints. One is also saved at the end and on SIGTERM or Ctrl-C."""
