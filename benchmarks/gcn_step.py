"""A `gcn` training step on the CPU, against four bare sparse products and one fused Adam update.

    python -m benchmarks.gcn_step [--dataset NAME] [KEY=VALUE ...]

The step is recipes/cpuga.yaml's, with all right seeds admitted: batch, negatives, loss, gradient
and update. The two sides take turns, and the medians are compared.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from itertools import count

import torch

from alignkit.core.pairs import among
from alignkit.core.problem import Inputs
from alignkit.core.registry import Registry
from alignkit.io.datasets import load_dataset
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe
from alignkit.training.batches import Batches
from alignkit_basics.gcn.adjacency import adjacency
from alignkit_basics.gcn.sparse import SparseMatrix
from benchmarks.harness import print_table

REPEATS = 25


def floor(inputs: Inputs, dim: int) -> Callable[[], None]:
    matrix = SparseMatrix(adjacency(inputs.problem, by_functionality=False)).tensor()
    vectors = torch.randn(matrix.shape[0], dim)
    first, vectors.grad = torch.zeros_like(vectors), torch.zeros_like(vectors)
    optimizer = torch.optim.Adam([vectors], fused=True)

    def run() -> None:
        for source, out in [(vectors, first), (first, vectors.grad)] * 2:
            torch.addmm(out, matrix, source, beta=0, out=out)
        optimizer.step()

    return run


def step(parts: ComponentFactory, inputs: Inputs) -> Callable[[], None]:
    encoder, steps = parts.build("encoder"), count()
    batches = Batches(encoder, parts.build("sampler"), 0)
    batches.set_anchors(torch.tensor(among(inputs.problem.seeds.pairs, inputs.truth.known)).float())
    optimizer = torch.optim.Adam(encoder.parameters(), encoder.options.learning_rate, fused=True)

    def run() -> None:
        batch = batches.draw(next(steps))
        optimizer.zero_grad()
        (encoder.loss(batch) * batch.weights).sum().backward()
        optimizer.step()

    return run


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--dataset", default="dbp15k/zh_en")
    arguments.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    given, registry = arguments.parse_args(), Registry()
    recipe = load_recipe("cpuga", given.overrides, registry)
    inputs = load_dataset(given.dataset, recipe.benchmark, 0)
    sides = {
        "floor": floor(inputs, recipe.encoder.options["dim"]),
        "step": step(ComponentFactory(recipe, inputs.problem, registry), inputs),
    }
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(REPEATS):
        for name, run in sides.items():
            started = time.perf_counter()
            run()
            times[name].append(1000 * (time.perf_counter() - started))
    medians = {f"{name} ms": statistics.median(found) for name, found in times.items()}
    print_table([medians | {"ratio": medians["step ms"] / medians["floor ms"]}])
