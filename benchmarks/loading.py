"""Time the loading of a large edge list against Polars' bare parse of the same file.

    python -m benchmarks.loading [--edges 10000000] [--kinds numbers,names,weights,triples,iris]

Each side reads the file four times in a process of its own, and the best time counts: the first
pays for imports. CPU seconds are summed over all threads. Loading is all that a run does: hashing
the file, numbering and checking the ids, shuffling the nodes, and sorting and merging the edges.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import alone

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


def measure(read, path: Path) -> tuple[float, float, float]:
    """The best seconds, the best CPU seconds, and the peak gigabytes."""
    times = []
    for _ in range(4):
        began = time.perf_counter(), time.process_time()
        read(path)
        times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    return *np.min(times, 0), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--kinds", default=",".join(LINES))
    arguments = parser.parse_args()
    print("| ids | file, MB | Polars, s | alignkit, s | ratio ", end="")
    print("| Polars, CPU s | alignkit, CPU s | ratio | peak, GB |")
    print("|---" * 9 + "|")
    for kind in arguments.kinds.split(","):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edges.tsv")
            alone(write, path, kind, arguments.edges)
            (*bare, _), (*best, peak) = (alone(measure, read, path) for read in (parse, load))
            times = (f"{a:.2f} | {b:.2f} | {b / a:.1f}" for a, b in zip(bare, best, strict=True))
            cells = " | ".join([*times, f"{peak:.1f}"])
            print(f"| {kind} | {path.stat().st_size / 1e6:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
