"""The state of Lightning's Trainer that a checkpoint holds, and the metrics that it hands on."""

from typing import Any

import torch
from pytorch_lightning import Trainer

from alignkit.training.checkpoint import State, is_plain
from alignkit.training.columns import Columns
from alignkit.training.seed_filtering import Row


def of(trainer: Trainer, columns: Columns) -> State:
    callbacks = {callback.state_key: callback.state_dict() for callback in _callbacks(trainer)}
    return {
        "optimizer": columns.whole_state(trainer.optimizers[0]),
        "scheduler": [config.scheduler.state_dict() for config in trainer.lr_scheduler_configs],
        "precision": trainer.precision_plugin.state_dict(),
        "callbacks": {key: state for key, state in callbacks.items() if state and is_plain(state)},
    }


def restore(trainer: Trainer, saved: State, steps_per_round: int) -> None:
    trainer.optimizers[0].load_state_dict(saved["optimizer"])
    trainer.precision_plugin.load_state_dict(saved["precision"])
    for config, state in zip(
        trainer.lr_scheduler_configs, saved.get("scheduler", []), strict=False
    ):
        config.scheduler.load_state_dict(state)
    for callback in _callbacks(trainer):
        if state := saved.get("callbacks", {}).get(callback.state_key):
            callback.load_state_dict(state)
    # So that `current_epoch` and `global_step` count the whole run.
    epochs: Any = trainer.fit_loop.epoch_progress.current  # its declared type lacks `processed`
    loop = trainer.fit_loop.epoch_loop
    epochs.processed = epochs.completed = saved["step"] // steps_per_round
    loop.automatic_optimization.optim_progress.optimizer.step.total.completed = saved["step"]


def publish(trainer: Trainer, row: Row) -> None:
    """Show a round's figures to loggers, and to callbacks and schedulers that monitor one."""
    trainer.callback_metrics.update({name: torch.tensor(value) for name, value in row.items()})
    for logger in trainer.loggers:
        logger.log_metrics(dict(row), step=trainer.global_step)
        logger.save()


def _callbacks(trainer: Trainer) -> list:
    return trainer.callbacks  # type: ignore[attr-defined]
