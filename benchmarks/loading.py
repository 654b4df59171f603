"""Time the loading of a large edge list against Polars' bare parse of the same file.

    python -m benchmarks.loading [--edges 10000000] [--kinds numbers,names,weights,triples,iris]

Each side reads the file twice in a process of its own, and the better time counts: the first
pays for imports. Times are CPU seconds summed over all threads, and so bound the wall time on an
idle machine. Loading is all that a run does: hashing the file, numbering and checking the ids,
shuffling the nodes, and sorting and merging the edges.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

LINES = {
    "numbers": ("{head}", "{tail}"),
    "names": ("n{head}", "n{tail}"),
    "weights": ("n{head}", "n{tail}", "0.{weight}"),
    "triples": ("n{head}", "r{relation}", "n{tail}"),
    "iris": ("http://example.org/resource/{head}", "http://example.org/resource/{tail}"),
}


def write(path: Path, kind: str, edges: int) -> None:
    """Ten edges for each node, with skewed degrees, in random order."""
    rng, nodes = np.random.default_rng(0), edges // 10
    values = pl.LazyFrame(
        {
            "head": rng.permutation(nodes)[(rng.random(edges) ** 2 * nodes).astype(int)],
            "tail": rng.integers(0, nodes, edges),
            "relation": rng.integers(0, 500, edges),
            "weight": rng.integers(100, 1000, edges),
        }
    )
    line = pl.format("\t".join(LINES[kind]))
    values.select(line).sink_csv(path, include_header=False, quote_style="never")


def parse(path: Path) -> object:
    return pl.read_csv(path, separator="\t", has_header=False)


def load(path: Path) -> object:
    from alignkit.core.registry import Registry
    from alignkit.io.readers.load import Loader
    from alignkit.io.readers.options import DataOptions

    return Loader(DataOptions(source=str(path)), {}, Registry()).graph("source")


def measure(read, path: Path) -> tuple[float, float]:
    """The best CPU seconds, and the peak gigabytes."""
    times = []
    for _ in range(2):
        began = time.process_time()
        read(path)
        times.append(time.process_time() - began)
    return min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--kinds", default=",".join(LINES))
    arguments = parser.parse_args()
    print("| ids | file, MB | Polars, CPU s | alignkit, CPU s | ratio | peak, GB |")
    print("|---" * 6 + "|")
    for kind in arguments.kinds.split(","):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edges.tsv")
            alone(write, path, kind, arguments.edges)
            bare, _ = alone(measure, parse, path)
            best, peak = alone(measure, load, path)
            cells = f"{bare:.2f} | {best:.2f} | {best / bare:.1f} | {peak:.1f}"
            print(f"| {kind} | {path.stat().st_size / 1e6:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
