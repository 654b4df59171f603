"""Top-k search and ranking against the bare matrix products that they contain.

    python -m benchmarks.search [--nodes 20000] [--width 200] [--device cuda]

The floor is the faster of NumPy and torch, multiplying blocks of rows into one reused buffer.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from alignkit import VectorScores
from alignkit.arrays import Floats

BLOCK = 1000


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def floor(source: Floats, target: Floats, device: str, repeats: int) -> float:
    left, right = (torch.as_tensor(vectors, device=device) for vectors in (source, target))
    buffer = left.new_empty(BLOCK, len(right))

    def with_torch() -> float:
        for rows in left.split(BLOCK):
            torch.mm(rows, right.T, out=buffer[: len(rows)])
        return buffer[0, 0].item()  # waits for the device

    def with_numpy() -> None:
        for rows in left.split(BLOCK):
            np.matmul(rows.numpy(), target.T, out=buffer[: len(rows)].numpy())

    ways = [with_torch, with_numpy] if device == "cpu" else [with_torch]
    return min(seconds(way, repeats) for way in ways)


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--width", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    source, noise = np.random.default_rng(0).standard_normal((2, args.nodes, args.width), "f")
    target = source + 4 * noise
    pairs = np.c_[np.arange(args.nodes), np.arange(args.nodes)]
    rivals = [np.ones(args.nodes, bool), np.arange(args.nodes) % 2 == 0]
    products = floor(source, target, args.device, args.repeats)
    print(f"Bare products of {args.nodes:,} x {args.nodes:,} x {args.width}: {products:.2f} s\n")
    print("| metric | task | seconds | ratio | host MB |\n|---|---|---|---|---|")
    for metric in ("dot", "l2", "l1"):
        scores = VectorScores(source, target, metric, device=args.device)
        tasks: dict[str, Callable[[], object]] = {
            "top 10": partial(scores.top, 10),
            "ranks": partial(scores.ranks, pairs, rivals),
        }
        for task, work in tasks.items():
            memory = peak_megabytes(work)  # also compiles the kernels
            taken = seconds(work, args.repeats)
            print(f"| {metric} | {task} | {taken:.2f} | {taken / products:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
