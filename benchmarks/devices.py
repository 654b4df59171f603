"""Training on two processes against one, each with one thread or one GPU.

    python -m benchmarks.devices [KEY=VALUE ...] [--dataset NAME] [--recipes cpuga ...]

Two processes run twice: as the recipe has it, and under DDP. A step's figures are medians, on the
seeds alone. `CPU ms` and `held`, the share of one process's parameters and optimiser state, are
given for each rank, and hold on a busy machine too. `seconds` and `hits@1` are those of the whole
command. `contea-fr-en` serves as a data set. With `--rounds`, that many of the recipe's own rounds
are measured, and `CPU s` is each rank's time for them, with the filter and the searches.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from alignkit.core.registry import Registry
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.loading import load
from alignkit.runs.recipe import load_recipe
from benchmarks.harness import ALIGNKIT, measure, print_table

LAYOUTS = {
    "1": [],
    "2": ["trainer.devices=2"],
    "2, DDP": ["trainer.devices=2", "trainer.divide=batch"],
}


def data_keys(dataset: str) -> list[str]:
    if dataset != "contea-fr-en":
        return [f"data.dataset={dataset}"]
    folder = Path(os.environ["ALIGNKIT_DATA"], dataset)
    files = {"source": "source.tsv.gz", "target": "target.tsv.gz", "seeds": "seeds.tsv"}
    keys = [f"data.{role}={folder / name}" for role, name in (files | {"test": "test.tsv"}).items()]
    return [*keys, "noise_handler=none"]


def step_costs(name: str, overrides: list[str], steps: int, rounds: int | None) -> np.ndarray:
    """(ranks, 4) a step's wall and CPU ms, the numbers that the rank holds, and all its CPU s."""
    import torch
    from pytorch_lightning import Callback

    from alignkit.training.fit import fit

    class Meter(Callback):
        def on_train_start(self, *_: Any) -> None:
            self.marks: list[tuple[float, float]] = []
            self.started = time.process_time()

        def on_train_batch_end(self, trainer: Any, module: Any, *_: Any) -> None:
            if module.device.type == "cuda":
                torch.cuda.synchronize()
            self.marks.append((time.perf_counter(), time.process_time()))
            moments = [v for state in trainer.optimizers[0].state.values() for v in state.values()]
            self.held = sum(tensor.numel() for tensor in [*module.encoder.parameters(), *moments])

        def on_train_end(self, trainer: Any, _: Any) -> None:
            own = [*1000 * np.median(np.diff(self.marks, axis=0), axis=0), self.held]
            own.append(time.process_time() - self.started)
            self.costs = [own] * trainer.world_size
            if trainer.world_size > 1:
                torch.distributed.all_gather_object(self.costs, own)

    registry, meter = Registry(), Meter()
    short = ["noise_handler=none", "trainer.rounds=1", f"trainer.steps_per_round={steps + 1}"]
    short = [f"trainer.rounds={rounds}"] if rounds else short
    recipe = load_recipe(name, [*overrides, *short], registry)
    build = ComponentFactory(recipe, load(recipe, {}, registry).problem, registry).build
    options = recipe.trainer.model_copy(update={"callbacks": [meter]})
    parts = build("encoder"), build("sampler"), build("noise_handler")
    fit(*parts, options, recipe.seed, labeler=build("pseudo_labeler"))
    return np.array(meter.costs)


def whole_command(name: str, overrides: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        cost = measure([*ALIGNKIT, "train", name, *overrides, "--out", out])
        metrics = json.loads(Path(out, "metrics.json").read_text())
    return {"seconds": cost["seconds"], "hits@1": metrics["all_nodes"]["hits@1"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--dataset", default="dbp15k/zh_en")
    parser.add_argument("--recipes", nargs="+", default=["cpuga", "nextalign_cpuga", "relational"])
    parser.add_argument("--steps", type=int, default=30, help="how many to measure")
    parser.add_argument("--rounds", type=int, help="measure whole rounds in place of steps")
    parser.add_argument("--no-ddp", action="store_true", help="skip the run under DDP")
    parser.add_argument("--steps-only", action="store_true", help="skip the whole commands")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # torch has not been imported yet

    rows = []
    for name in arguments.recipes:
        for layout, keys in list(LAYOUTS.items())[: 3 - arguments.no_ddp]:
            overrides = [*data_keys(arguments.dataset), *keys, *arguments.overrides]
            wall, cpu, held, total = step_costs(
                name, overrides, arguments.steps, arguments.rounds
            ).T
            if not keys:
                wall_alone, held_alone = wall[0], held[0]
            row = {"recipe": name, "processes": layout, "step ms": wall[0]}
            row |= {
                "speed": wall_alone / wall[0],
                "CPU ms": ", ".join(f"{value:.0f}" for value in cpu),
                "CPU s": ", ".join(f"{value:.0f}" for value in total),
                "held": ", ".join(f"{value:.0%}" for value in held / held_alone),
            }
            rows.append(row | ({} if arguments.steps_only else whole_command(name, overrides)))
    print_table(rows)


if __name__ == "__main__":
    main()
