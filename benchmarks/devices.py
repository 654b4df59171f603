"""Training on two processes against one, each with one thread or one GPU.

    python -m benchmarks.devices [--dataset NAME] [--recipes cpuga ...] [KEY=VALUE ...]

`step ms` is the median over rounds, on the seeds alone. `seconds` and `hits@1` are those of the
whole command, which repeats loading and leaves seed filtering, pseudo-labels and matching to one
process.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from alignkit.core.registry import Registry
from alignkit.io.datasets import load_dataset
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe
from benchmarks.harness import ALIGNKIT, measure, print_table


def step_milliseconds(name: str, overrides: list[str]) -> float:
    from alignkit.training.fit import fit

    registry = Registry()
    short = ["noise_handler=none", "trainer.rounds=6", "trainer.steps_per_round=10"]
    recipe = load_recipe(name, [*overrides, *short], registry)
    inputs = load_dataset(str(recipe.data.dataset), recipe.benchmark, recipe.seed)
    build = ComponentFactory(recipe, inputs.problem, registry).build
    ends: list[float] = []
    parts = build("encoder"), build("sampler"), build("noise_handler")
    fit(*parts, recipe.trainer, recipe.seed, log=lambda _: ends.append(time.perf_counter()))
    return 1000 * float(np.median(np.diff(ends))) / recipe.trainer.steps_per_round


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
    parser.add_argument("--steps-only", action="store_true", help="skip the whole commands")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # torch has not been imported yet

    rows = []
    for name in arguments.recipes:
        for devices in (1, 2):
            overrides = [f"data.dataset={arguments.dataset}", f"trainer.devices={devices}"]
            overrides += arguments.overrides
            step = step_milliseconds(name, overrides)
            alone = step if devices == 1 else rows[-1]["step ms"]
            row = {
                "recipe": name,
                "processes": str(devices),
                "step ms": step,
                "speed": alone / step,
            }
            rows.append(row | ({} if arguments.steps_only else whole_command(name, overrides)))
    print_table(rows)


if __name__ == "__main__":
    main()
