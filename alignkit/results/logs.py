"""A run's curves: always in history.csv, and in Weights & Biases if the recipe asks."""

import csv
import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alignkit.core.atomic import replacing
from alignkit.results.folder import flattened
from alignkit.results.result import Result
from alignkit.training.seed_filtering import Row

log = logging.getLogger("alignkit")


class Logs:
    def __init__(self, folder: Path, recipe: dict[str, Any]) -> None:
        self.folder, self.recipe = folder, recipe
        self._wanted, self._sent = recipe["logger"] == "wandb", 0
        self._wandb: Any = None

    def rounds(self, history: list[Row]) -> None:
        """Take the whole history so far, which after a resume begins before this process did."""
        if history:
            text = io.StringIO()
            table = csv.DictWriter(text, list({key: None for row in history for key in row}))
            table.writeheader()
            table.writerows(history)
            with replacing(self.folder / "history.csv") as file:
                file.write(text.getvalue().encode())
        if self._wanted:
            with self._forgiving():
                remote = self._remote()
                for row in history[self._sent :]:
                    remote.log(row, step=int(row["round"]))
                self._sent = len(history)

    def results(self, run: Result) -> None:
        if self._wanted:
            with self._forgiving():
                import wandb

                seeds = run.seeds.head(wandb.Table.MAX_ARTIFACT_ROWS)  # the most doubtful
                rows = [list(row) for row in seeds.iter_rows()]
                self._remote().log({"seed_table": wandb.Table([*seeds.columns], rows)})
                self._remote().summary.update(flattened(run.metrics, "/") | run.info["summary"])

    def __enter__(self) -> "Logs":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._wandb is not None:
            with self._forgiving():
                self._wandb.finish(exit_code=1 if failure else 0)

    def _remote(self) -> Any:
        if self._wandb is None:
            import wandb

            # Without limits, a server that does not answer would hold the run for ever.
            limits = {"init_timeout", "login_timeout", "finish_timeout"}
            known: dict[str, Any] = dict.fromkeys(limits & set(wandb.Settings.model_fields), 60)
            self._wandb = wandb.init(
                project=os.environ.get("WANDB_PROJECT", "alignkit"),
                name=os.environ.get("WANDB_NAME", self.folder.resolve().name),
                dir=os.environ.get("WANDB_DIR", self.folder),
                config=self.recipe,
                reinit="create_new",
                settings=wandb.Settings(console="off", **known),
            )
        return self._wandb

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._wanted:
                log.warning("wandb failed, and the run goes on without it: %s", error)
            self._wanted = False
