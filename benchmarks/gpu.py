"""Training steps, candidate search and a whole run, on the CPU and on a GPU.

    python -m benchmarks.gpu [--dataset NAME] [--network NAME] [KEY=VALUE ...]

Overrides apply to the whole run. Imports and warm-up are not timed.
"""

import argparse
import logging
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import torch

import alignkit
from alignkit.core.registry import Registry
from alignkit.io.datasets import load_dataset
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe
from alignkit.training.fit import fit
from benchmarks.harness import print_table

#: The trainer's accelerator and precision for each column.
SETTINGS = {
    "CPU": ("cpu", "32"),
    "GPU": ("cuda", "32"),
    "GPU, bf16-mixed": ("cuda", "bf16-mixed"),
}
STEPS = {"cpu": 10, "cuda": 50}


def step(recipe_name: str, dataset: str, accelerator: str, precision: str) -> str:
    """The mean of a second round's steps, Lightning included. A round ends by awaiting its loss."""
    registry, steps = Registry(), STEPS[accelerator]
    overrides = _on(dataset, accelerator, precision)
    overrides += ["noise_handler=none", "trainer.rounds=2", f"trainer.steps_per_round={steps}"]
    recipe = load_recipe(recipe_name, overrides, registry)
    parts = ComponentFactory(recipe, load_dataset(dataset, recipe.benchmark, 0).problem, registry)
    encoder, sampler, handler = map(parts.build, ("encoder", "sampler", "noise_handler"))
    ends: list[float] = []
    fit(encoder, sampler, handler, recipe.trainer, 0, log=lambda _: ends.append(time.monotonic()))
    return f"{(ends[1] - ends[0]) / steps * 1000:.1f} ms"


def search(size: int, accelerator: str, precision: str) -> str:
    """NumPy vectors in and NumPy candidates out, so a GPU pays for its transfers."""
    if precision != "32":
        return "always 32 bits"
    source, target = np.random.default_rng(0).standard_normal((2, size, 200), np.float32)
    scores = alignkit.VectorScores(source, target, "l2", device=accelerator)
    replace(scores, source=source[:1000]).top(10)
    started = time.monotonic()
    scores.top(10)
    return f"{(time.monotonic() - started) * 1000:.0f} ms"


def whole_run(dataset: str, overrides: list[str], accelerator: str, precision: str) -> str:
    with TemporaryDirectory() as out:
        started = time.monotonic()
        run = alignkit.train("cpuga", _on(dataset, accelerator, precision) + overrides, out=out)
        return f"{time.monotonic() - started:.1f} s ({run.metrics['test_nodes']['hits@1']:.3f})"


def _on(dataset: str, accelerator: str, precision: str) -> list[str]:
    trainer = f"trainer.accelerator={accelerator}", f"trainer.precision={precision}"
    return [f"data.dataset={dataset}", *trainer]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--dataset", default="dbp15k/zh_en", help="for gcn and the whole run")
    parser.add_argument(
        "--network", default="networks/foursquare-twitter_0.2", help="for nextalign"
    )
    parser.add_argument("--search-size", type=int, default=20_000, metavar="NODES")
    args = parser.parse_args()
    logging.getLogger("alignkit").setLevel(logging.WARNING)

    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    print(f"{gpu or 'No GPU'}; {torch.get_num_threads()} CPU threads; torch {torch.__version__}\n")
    settings = {name: setting for name, setting in SETTINGS.items() if gpu or setting[0] == "cpu"}
    short = ["trainer.rounds=1", "trainer.steps_per_round=1"]
    for accelerator, precision in settings.values():
        whole_run("demo", short, accelerator, precision)

    size, data, network = args.search_size, args.dataset, args.network
    tasks = {
        f"`gcn` step, {data}": partial(step, "cpuga", data),
        f"`nextalign` step, {network}": partial(step, "nextalign", network),
        f"best 10, {size:,} x {size:,} vectors of 200": partial(search, size),
        f"`cpuga` run, {data} (`test_nodes` Hits@1)": partial(whole_run, data, args.overrides),
    }
    rows = {task: {"task": task} for task in tasks}
    for (task, measure), (name, setting) in product(tasks.items(), settings.items()):
        rows[task][name] = measure(*setting)
        print(f"{task}, {name}: {rows[task][name]}", file=sys.stderr)
    print_table(rows.values())


if __name__ == "__main__":
    main()
