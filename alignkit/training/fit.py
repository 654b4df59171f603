"""Sets up Lightning for one process or several, and trains."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from lightning_fabric.plugins.environments.lightning import find_free_network_port
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint

from alignkit.compute.allocator import keeping_freed_memory
from alignkit.compute.threads import standing_in_for
from alignkit.core.contracts import NoiseHandler, PseudoLabeler
from alignkit.core.errors import Stopped
from alignkit.core.problem import Problem
from alignkit.core.signals import listening
from alignkit.training.checkpoint import previous
from alignkit.training.columns import splits_columns
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.devices import accelerator, build
from alignkit.training.extensions import extensions
from alignkit.training.group import Cluster, RunningRanks, leaving_group
from alignkit.training.launch import Launch, detect
from alignkit.training.leader import Leader
from alignkit.training.module import AlignmentModule
from alignkit.training.options import TrainerOptions
from alignkit.training.progress import Bar
from alignkit.training.seed_filtering import Log, TrainingRecord
from alignkit.training.workers import LostRank, workers


def fit(
    encoder: TrainableEncoder,
    sampler: Sampler,
    handler: NoiseHandler,
    options: TrainerOptions,
    seed: int,
    checkpoint: Path | None = None,
    log: Log | None = None,
    labeler: PseudoLabeler | None = None,
    origin: Path | None = None,
) -> TrainingRecord:
    """Train as rank 0, going on from `checkpoint` if that exists, or else from `origin`.

    The encoder is left on its device, in evaluation mode.
    """
    launch = detect(options)
    leader = Leader(encoder, sampler, handler, labeler, options, seed, checkpoint, log, origin)
    callbacks, loggers = extensions(options)
    signals: list[int] = []
    module = AlignmentModule(encoder, sampler, options, seed, leader, signals)
    with ExitStack() as stack:
        if launch.ranks > 1 and not launch.launcher:
            launch = replace(launch, port=find_free_network_port())
            threads = torch.get_num_threads()
            share = threads if "OMP_NUM_THREADS" in os.environ else max(1, threads // launch.ranks)
            parts = [(type(part), part.options, part.seed) for part in (encoder, sampler)]
            job = partial(_work, encoder.problem, parts, options, seed, launch)
            stack.enter_context(workers(launch.ranks - 1, share, job))
            stack.callback(torch.set_num_threads, threads)
            torch.set_num_threads(share)
        _train(module, launch, [*callbacks, Bar(leader.record.history, options.rounds)], loggers)
    if signals:  # during the last checkpoint
        raise Stopped("Stopped after training. Add --resume to go on.", signals[0])
    if checkpoint:
        previous(checkpoint).unlink(missing_ok=True)
    leader.restore_best()
    leader.record.sampled = module.batches.sampled
    return leader.record


def follow(encoder: TrainableEncoder, sampler: Sampler, options: TrainerOptions, seed: int) -> None:
    """Train as one of the other ranks that torchrun or srun started."""
    module = AlignmentModule(encoder, sampler, options, seed, None, [])
    _train(module, detect(options), *extensions(options))


def _train(
    module: AlignmentModule, launch: Launch, callbacks: list[Callback], loggers: list[Any]
) -> None:
    options, kind = module.options, accelerator(module.options, launch)
    replicas = not splits_columns(module.encoder, options, launch.ranks)
    with (
        _contained([launch.local_rank] if kind == "cuda" else []),
        listening(module.signals.append),
        leaving_group(),
        standing_in_for(1),
        keeping_freed_memory() if kind == "cpu" else nullcontext(),
    ):
        trainer = Trainer(
            accelerator=kind,
            devices=launch.devices,
            num_nodes=launch.nodes,
            strategy=RunningRanks(options.timeout_minutes, replicas)
            if launch.ranks > 1
            else "auto",
            plugins=[Cluster(launch)],
            precision=options.precision,
            max_epochs=options.rounds,
            reload_dataloaders_every_n_epochs=1,
            callbacks=callbacks,
            logger=loggers or False,
            enable_checkpointing=any(isinstance(c, Checkpoint) for c in callbacks),
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
        try:
            trainer.fit(module)
        except RuntimeError as error:
            # gloo has no error class of its own
            if isinstance(error, torch.distributed.DistError) or "gloo" in str(error):
                raise LostRank(
                    "Another rank died or did not answer within trainer.timeout_minutes. Add "
                    "--resume to go on from the last checkpoint. "
                    f"Torch said: {str(error).splitlines()[0]}"
                ) from error
            raise
    module.encoder.zero_grad()
    module.encoder.to(trainer.strategy.root_device).eval()


@contextmanager
def _contained(gpus: list[int]) -> Iterator[None]:
    """Silence Lightning's advice, and undo what it and the steps do to the process."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels, threads = [logger.level for logger in loggers], torch.get_num_threads()
    names = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "OMP_NUM_THREADS", "CUDA_DEVICE_ORDER")
    env = {name: os.environ.get(name) for name in names}
    os.environ["OMP_NUM_THREADS"] = str(threads)  # or Lightning picks its own number
    try:
        with warnings.catch_warnings(), torch.random.fork_rng(gpus):
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        for name, value in env.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _work(
    problem: Problem,
    parts: list[tuple[type, Any, int]],
    options: TrainerOptions,
    seed: int,
    launch: Launch,
    rank: int,
    ready: Callable[[], object],
    signals: list[int],
) -> None:
    encoder, sampler = (build(kind, problem, given, own_seed) for kind, given, own_seed in parts)
    ready()
    module = AlignmentModule(encoder, sampler, options, seed, None, signals)
    _train(module, replace(launch, local_rank=rank), *extensions(options))
