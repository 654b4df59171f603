"""What chosen answers gain beside random ones.

    python -m benchmarks.review [--splits 3] [--budget 200]

Answers are simulated from the truth: yes if the pair is listed as true, and no otherwise.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import alignkit
from alignkit.core.pairs import among
from alignkit.review.index import ResultIndex
from benchmarks.harness import print_table

Row = dict[str, str | float]
NOISY = {"benchmark.noise": 0.4, "benchmark.trusted_fraction": 0}
GAIN_TASKS = {
    "Foursquare-Twitter, 40% wrong": {"data.dataset": "networks/foursquare-twitter_0.2", **NOISY},
    "zh_en, 2% seeds": {
        "data.dataset": "dbp15k/zh_en",
        "benchmark.train_fraction": 0.02,
        "benchmark.noise": 0,
        "benchmark.trusted_fraction": 1,
    },
}


def gain(folder: Path, split: int, budget: int) -> Iterator[Row]:
    for task, overrides in GAIN_TASKS.items():
        recipe = {**overrides, "names": "none", "seed": split}
        first = alignkit.train("robust", recipe, out=folder / task / "first")
        index = ResultIndex(first)
        proposals = first.matches.filter(first.problem.free(0)[index.matches[:, 0]])
        sheet = first.review(budget)
        questions = {
            "chosen": pl.read_csv(sheet, separator="\t", quote_char=None, infer_schema=False),
            "random matches": proposals.sample(budget, seed=split),
            "random candidates": first.candidates.filter(rank=1).sample(budget, seed=split),
        }
        asked = first.pairs(pl.concat(q.select("source", "target") for q in questions.values()))
        before = hits_at_1(first, asked)
        row: Row = {"task": task, "Hits@1 before": before}
        for name, pairs in questions.items():
            right = among(first.pairs(pairs), first.truth.known)
            answers = pairs.select("source", "target", answer=pl.Series(right))
            second = alignkit.train("robust", recipe, answers=answers, out=folder / task / name)
            row[f"gain, {name}"] = hits_at_1(second, asked) - before
        yield row


def hits_at_1(run: alignkit.Run, asked: np.ndarray) -> float:
    """`all_nodes`, both directions, on the test pairs that no question touches."""
    test = run.truth.test
    untouched = ~np.isin(test[:, 0], asked[:, 0]) & ~np.isin(test[:, 1], asked[:, 1])
    return float(np.mean(run.ranks[0][:, untouched] <= 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--budget", type=int, default=200)
    args = parser.parse_args()
    rows: list[Row] = []
    for split in range(args.splits):
        with tempfile.TemporaryDirectory() as folder:
            rows += gain(Path(folder), split, args.budget)
    print_table(rows)


if __name__ == "__main__":
    main()
