"""Checks that all ranks train the same thing. Under a launcher, each has read its own inputs."""

import hashlib
from typing import Any

import numpy as np
import torch.distributed as dist

from alignkit.core.errors import InputError
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.options import TrainerOptions


def check_agreement(
    encoder: TrainableEncoder, sampler: Sampler, options: TrainerOptions, seed: int
) -> None:
    """Every rank must call this, and every rank raises if any differs from rank 0."""
    problem = encoder.problem
    source, target = (
        _digest(np.array(g.size), g.heads, g.tails, g.kinds, g.weights, g.features)
        for g in problem.graphs
    )
    own = {
        "the source graph": source,
        "the target graph": target,
        "the seeds": _digest(problem.seeds.pairs, problem.seeds.trusted),
        "the encoder": (type(encoder).__name__, encoder.options.model_dump_json()),
        "the sampler": (type(sampler).__name__, sampler.options.model_dump_json()),
        "the trainer": (options.rounds, options.steps_per_round, options.precision),
        "the random seed": seed,
    }
    held: list[Any] = [None] * dist.get_world_size()
    dist.all_gather_object(held, own)
    for rank, other in enumerate(held):
        if different := [name for name in own if other[name] != held[0][name]]:
            raise InputError(
                f"Ranks 0 and {rank} differ in {' and '.join(different)}. Give every machine the "
                "same command and the same files, those of --previous and --answers included."
            )


def _digest(*arrays: np.ndarray | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()
