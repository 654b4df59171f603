"""The recipe's `benchmark:` section."""

from typing import Literal

from pydantic import Field

from alignkit.core.contracts import Options


class BenchmarkOptions(Options):
    """How seeds are drawn from a data set's true pairs. A user's own seeds are left alone."""

    train_fraction: float | None = Field(default=None, ge=0, lt=1)
    """The share of all pairs drawn as seeds. Unset: the data set's own split, or else 0.3."""
    noise: float = Field(default=0.0, ge=0, le=1)
    """The share of the seeds that get one end replaced."""
    noise_kind: Literal["random", "near"] = "random"
    """By a random node, or the target by the node whose neighbours are most like its own."""
    trusted_fraction: float = Field(default=1.0, ge=0, le=1)
    """The share of the clean seeds that are given as trusted."""
    fold: int = Field(default=1, ge=1)
    """Which of an OpenEA folder's own splits to use."""
