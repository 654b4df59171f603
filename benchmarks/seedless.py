"""`alignkit align A B` with no seeds and no names, beside SciPy's FAQ.

python -m benchmarks.seedless [yeast-5] [yeast-25] [larva] [ACM-DBLP] [phone-email] [generated]

All but `generated`, a power-law pair of 100,000 nodes, are read from ALIGNKIT_DATA. FAQ is dense,
so it runs only on the small ones. Hits@1 is from source to target, over all known pairs.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import quadratic_assignment

import alignkit
from alignkit.core.pairs import among
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split
from benchmarks import harness

DATA = Path(os.environ.get("ALIGNKIT_DATA", ""))
TASKS = ("yeast-5", "yeast-25", "larva", "ACM-DBLP", "phone-email", "generated")
FAQ_NODES = 2000


def files(name: str, folder: Path) -> list[Path]:
    """The two graphs and all true pairs."""
    if (given := DATA / "seedless" / name).is_dir():
        return [given / f"{role}.tsv" for role in ("source", "target", "truth")]
    if name == "generated":
        inputs = split(power_law_pair(100_000, 500_000), BenchmarkOptions(), 0)
    else:
        inputs = load_dataset(str(DATA / f"networks/{name}_0.2.npz"), BenchmarkOptions(), 0)
    task = harness.write_task(inputs, folder)
    return [task.source, task.target, task.known]


def faq(run: alignkit.Run) -> dict[str, float]:
    matrices = np.zeros((2, *[max(run.problem.shape)] * 2))
    for matrix, graph in zip(matrices, run.problem.graphs, strict=True):
        matrix[graph.heads, graph.tails] = 1 if graph.weights is None else graph.weights
        if not graph.directed:
            matrix += matrix.T
    started = time.process_time()
    partner = quadratic_assignment(*matrices, options={"maximize": True}).col_ind
    sources, targets = run.truth.known.T
    hits = float(np.mean(partner[sources] == targets))
    return {"FAQ hits@1": hits, "FAQ cpu_seconds": time.process_time() - started}


def scores(run: alignkit.Run) -> dict[str, float]:
    """The confidence is judged on all matches."""
    right = pl.Series(among(run.pairs(run.matches), run.truth.known))
    confidence = run.matches["confidence"]
    return {
        "hits@1": run.metrics["all_nodes"]["source_to_target"]["hits@1"],
        "matched": len(right) / len(run.truth.known),
        "mean confidence": confidence.mean() or np.nan,
        "precision": right.mean() or np.nan,
        "precision at .99": right.filter(confidence >= 0.99).mean() or np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=TASKS)
    rows = []
    for name in parser.parse_args().tasks:
        with tempfile.TemporaryDirectory() as scratch:
            source, target, truth = files(name, Path(scratch))
            words = [
                source,
                target,
                "names=none",
                "--test",
                truth,
                "--out",
                out := Path(scratch, "run"),
            ]
            cost = harness.measure([*harness.ALIGNKIT, "align", *words])
            run = alignkit.open_run(out)
            peer = faq(run) if max(run.problem.shape) <= FAQ_NODES else {}
            rows.append({"data": name} | scores(run) | cost | peer)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
