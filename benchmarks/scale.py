"""`robust` on generated power-law graphs with 5 edges a node, 20% seeds and 40% of those wrong.

python -m benchmarks.scale [--nodes 100000 1000000] [--hub N] [--workers 1 2] [--baseline COMMAND]

`--hub` gives one node that many more neighbours. `--workers` runs on Dask instead, on loopback,
with one thread in each worker and in the run's own process, whose cost alone is in `cpu_seconds`
and `peak_gb`. `estimated` is the mean confidence of the matches, and `listed` their precision.
`disk_gb` is the most that the run's folder held.
"""

import logging
import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import polars as pl

from alignkit.io.datasets import BenchmarkOptions
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split
from benchmarks import harness


def generated(nodes: int, hub: int, folder: Path) -> harness.Task:
    protocol = BenchmarkOptions(train_fraction=0.2, noise=0.4, trusted_fraction=0)
    return harness.write_task(split(power_law_pair(nodes, 5 * nodes, hub=hub), protocol, 0), folder)


def run(task: harness.Task, out: Path, *words: str) -> dict[str, float]:
    sizes, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(2):
            with suppress(OSError):  # a file has gone meanwhile
                sizes.append(sum(512 * path.stat().st_blocks for path in out.rglob("*")))

    threading.Thread(target=watch, daemon=True).start()
    found = harness.run_alignkit(task, out, *words)
    done.set()
    return found | {"disk_gb": max(sizes) / 1e9}


def on_workers(task: harness.Task, out: Path, workers: int) -> dict[str, float]:
    from distributed import Client, LocalCluster

    where = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        mock.patch.dict(os.environ, OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1"),
        LocalCluster(n_workers=workers, threads_per_worker=1, **where) as cluster,
        Client(cluster) as client,
    ):
        before = sum(client.run(time.process_time).values())
        found = run(task, out, "--cluster", cluster.scheduler_address)
        return found | {"workers' seconds": sum(client.run(time.process_time).values()) - before}


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--hub", type=int, default=0)
    parser.add_argument("--workers", type=int, nargs="+", default=[0])
    arguments, rows = parser.parse_args(), []
    for nodes in arguments.nodes:
        with tempfile.TemporaryDirectory() as scratch:
            task = harness.alone(generated, nodes, arguments.hub, Path(scratch))
            found = {}
            for count in arguments.workers:
                out = Path(scratch, f"robust, {count} workers" if count else "robust")
                found[out] = on_workers(task, out, count) if count else run(task, out)
            if arguments.baseline:
                out = Path(scratch, "baseline")
                found[out] = harness.run_baseline(arguments.baseline, task, out)
            for out, figures in found.items():
                matches = pl.read_csv(out / "matches.tsv", separator="\t", quote_char=None)
                estimated = {"estimated": matches["confidence"].mean()}
                rows.append({"nodes": f"{nodes:,}", "tool": out.name} | figures | estimated)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
