"""The first step of `solve`: filter the seeds, and train and run the encoder if there is one."""

import gc
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from alignkit.core.contracts import Judgement, recording_reads
from alignkit.runs.factory import ComponentFactory, checked_embeddings
from alignkit.runs.reuse import checkpoint_to_start_from
from alignkit.runs.unused import unused_settings
from alignkit.search import VectorScores
from alignkit.training.seed_filtering import Log, TrainingRecord, checked_judgement, filter_seeds

KINDS = ("noise_handler", "encoder", "sampler", "pseudo_labeler")


def encode(
    parts: ComponentFactory, checkpoint: Path | None, log: Log | None
) -> tuple[VectorScores | None, TrainingRecord]:
    with ExitStack() as stack:
        reads = {
            kind: stack.enter_context(recording_reads(options))
            for kind in KINDS
            if (options := parts.options(kind)) is not None
        }
        embeddings, record = _encode(parts, checkpoint, log)
    if parts.trainable:
        gc.collect()  # Lightning holds the optimiser in a cycle, and the matcher needs the memory
    warnings = *record.judgement.warnings, *unused_settings(parts, reads, record)
    record.judgement = replace(record.judgement, warnings=warnings)
    return embeddings, record


def _encode(
    parts: ComponentFactory, checkpoint: Path | None, log: Log | None
) -> tuple[VectorScores | None, TrainingRecord]:
    recipe, origin = parts.recipe, checkpoint_to_start_from(parts)
    handler, encoder, sampler, labeler = map(parts.build, KINDS)
    if encoder is None:
        everything = Judgement(np.ones(len(parts.problem.seeds), np.float32))
        return None, TrainingRecord(checked_judgement(handler) if handler else everything)
    if sampler is None:
        record = filter_seeds(encoder, handler, recipe.trainer.rounds, recipe.seed, log)
    else:
        from alignkit.training.fit import fit

        record = fit(
            encoder, sampler, handler, recipe.trainer, recipe.seed, checkpoint, log, labeler, origin
        )
    if log:
        log(record)
    return checked_embeddings(encoder, record.judgement), record


def follow(parts: ComponentFactory) -> None:
    """The part of a rank other than 0 under torchrun or srun."""
    if parts.trainable:
        from alignkit.training import fit

        recipe = parts.recipe
        fit.follow(parts.build("encoder"), parts.build("sampler"), recipe.trainer, recipe.seed)
