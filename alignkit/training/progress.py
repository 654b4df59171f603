"""A progress bar on standard error; a line for each round where that is no terminal."""

from typing import Any

from pytorch_lightning import Callback
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from alignkit.training.seed_filtering import Row


class Bar(Callback):
    def __init__(self, history: list[Row], rounds: int) -> None:
        self.history, self.rounds, self.shown = history, rounds, len(history)
        self.console = Console(stderr=True, highlight=False)
        columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        self.progress = Progress(
            "Training",
            *columns,
            TextColumn("{task.description}"),
            console=self.console,
            disable=not (self.console.is_terminal or self.console.is_jupyter),
            redirect_stdout=False,
            refresh_per_second=4,
        )

    def on_train_start(self, trainer: Any, pl_module: Any) -> None:
        self.task = self.progress.add_task("", total=pl_module.steps, completed=pl_module.step)
        self.progress.start()

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        self._show_round()

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.progress.advance(self.task)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._show_round()
        self.on_exception()

    def on_exception(self, *_: Any, **__: Any) -> None:
        if not self.progress.disable:
            self.progress.stop()

    def _show_round(self) -> None:
        if self.shown == len(self.history):
            return
        self.shown, row = len(self.history), self.history[-1]
        text = (
            f"round {self.shown}/{self.rounds}, loss {row['loss']:.4g}, "
            f"{row['admitted']:,} seeds admitted"
        )
        if row.get("pseudo_labels"):
            text += f", {row['pseudo_labels']:,} pseudo-labels"
        if "val_hits@1" in row:
            text += f", validation Hits@1 {row['val_hits@1']:.3f}"
        self.progress.update(self.task, description=text)
        if self.progress.disable:
            self.console.print(f"Training: {text}")
