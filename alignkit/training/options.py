"""The recipe's `trainer:` section."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_serializer

from alignkit.core.contracts import Options


class TrainerOptions(Options):
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    """Where to train. `auto` takes a CUDA GPU if there is one."""
    devices: PositiveInt = 1
    """Processes on each machine, one for each GPU."""
    num_nodes: PositiveInt = 1
    """Machines. More than one needs torchrun or srun."""
    divide: Literal["auto", "batch"] = "auto"
    """What processes share out. `auto` takes the vectors' columns, if the encoder allows it."""
    timeout_minutes: PositiveFloat = 30
    """How long a rank waits for the others: at the start, and for rank 0's work between rounds."""
    precision: Literal[32, "32-true", "bf16-mixed", "16-mixed"] = 32
    """The arithmetic of a training step. Weights, seed filtering and matching stay in 32 bits."""
    rounds: PositiveInt = 10
    """Rounds of training. The noise handler filters the seeds after each."""
    steps_per_round: PositiveInt = 20
    """Optimiser steps in a round."""
    holdout: float = Field(default=0.3, ge=0, lt=1)
    """The share of trusted seeds that a memorising encoder leaves to a learning handler."""
    rejoin_rounds: NonNegativeInt = 2
    """The last rounds, in which held-out seeds are trained on and the verdicts stand."""
    checkpoint_every: PositiveInt = 1
    """Rounds between checkpoints. One is also saved at the end and on SIGTERM or Ctrl-C."""
    validation_share: float = Field(default=0.0, ge=0, lt=1)
    """The share of the trusted seeds, or of all if none is trusted, kept back for validation."""
    patience: PositiveInt | None = None
    """Stop after this many rounds with no better validation MRR."""
    keep_best: bool | None = None
    """Match with the round of the best validation MRR. Unset: only if `patience` is set."""
    gradient_clip_val: PositiveFloat | None = None
    """The greatest L2 norm of a step's gradient."""
    callbacks: list[Any] = Field(default_factory=list)
    """Lightning callbacks: names, mappings of `name` and arguments, or objects from Python."""
    loggers: list[Any] = Field(default_factory=list)
    """Lightning loggers, given in the same ways."""
    from_run: str | Path | None = None
    """A finished run on the same data, whose checkpoint this run starts from."""

    @property
    def keeps_best(self) -> bool:
        return self.patience is not None if self.keep_best is None else self.keep_best

    @field_serializer("callbacks", "loggers", when_used="json")
    def _without_objects(self, given: list[Any]) -> list[Any]:
        return [item for item in given if isinstance(item, str | dict)]
