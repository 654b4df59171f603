"""The first step of `solve`: filter the seeds, and train and run the encoder if there is one."""

import gc
from pathlib import Path

import numpy as np

from alignkit.core.contracts import Judgement
from alignkit.pipeline.factory import ComponentFactory, checked_embeddings
from alignkit.scores import VectorScores
from alignkit.training.seed_filtering import Log, Outcome, judge_rounds, verdict


def encode(
    parts: ComponentFactory, checkpoint: Path | None, log: Log | None
) -> tuple[VectorScores | None, Outcome]:
    recipe = parts.recipe
    handler, encoder, sampler = map(parts.build, ("noise_handler", "encoder", "sampler"))
    if encoder is None:
        everything = Judgement(np.ones(len(parts.problem.seeds), np.float32))
        return None, Outcome(verdict(handler) if handler else everything)
    if sampler is None:
        outcome = judge_rounds(encoder, handler, recipe.trainer.rounds, recipe.seed, log)
    else:
        from alignkit.training.fit import fit

        outcome = fit(encoder, sampler, handler, recipe.trainer, recipe.seed, checkpoint, log)
    if log:
        log(outcome.history)
    embeddings = checked_embeddings(encoder, outcome.judgement)
    del encoder, sampler, handler  # the matcher may need their memory
    if parts.trainable:
        gc.collect()  # Lightning holds the optimiser in a cycle
    return embeddings, outcome


def follow(parts: ComponentFactory) -> None:
    """The part of a rank other than 0 under torchrun or srun."""
    if parts.trainable:
        from alignkit.training import fit

        recipe = parts.recipe
        fit.follow(parts.build("encoder"), parts.build("sampler"), recipe.trainer, recipe.seed)
