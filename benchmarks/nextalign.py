"""NeXtAlign's accuracy and mixing with CPUGA (docs/nextalign.md), and its speed (docs/speed.md).

python -m benchmarks.nextalign accuracy|mixing|speed [KEY=VALUE ...] [--seeds 3] [--jobs 1]
"""

import argparse
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product
from pathlib import Path
from typing import Any

from benchmarks.harness import ALIGNKIT, measure, print_table

Row = dict[str, str | float]
Case = tuple[Row, list[str]]

ACM, ACM_10 = "networks/ACM-DBLP_0.2", "networks/ACM-DBLP_0.1"
FOURSQUARE, PHONE = "networks/foursquare-twitter_0.2", "networks/phone-email_0.2"
#: The data set, whether its attributes are used, and the slides' Hits@10 / Hits@30.
TASKS = [
    (ACM, False, "0.842 / 0.901"),
    (ACM, True, "0.872 / 0.942"),
    (ACM_10, True, "0.785 / 0.871"),
    (FOURSQUARE, False, "0.296 / 0.417"),
    (PHONE, False, "0.393 / 0.675"),
]


def task(dataset: str, attributes: bool) -> Case:
    label: Row = {"data": dataset.split("/")[1], "attributes": "yes" if attributes else "no"}
    return label, [f"data.dataset={dataset}", f"encoder.attributes={attributes}"]


def train_all(cases: list[Case], given: argparse.Namespace) -> list[tuple[Row, Any, Row]]:
    """Each case's label, metrics and cost, once for every seed."""

    def train(case: Case, seed: int) -> tuple[Row, Any, Row]:
        with tempfile.TemporaryDirectory() as out:
            words = [*case[1], *given.overrides, f"seed={seed}", "--out", out]
            cost = measure([*ALIGNKIT, "train", *words])
            metrics = json.loads(Path(out, "metrics.json").read_text())
        return case[0], metrics, {key: cost[key] for key in ("seconds", "peak_gb")}

    with ThreadPoolExecutor(given.jobs) as pool:
        return list(pool.map(lambda job: train(*job), product(cases, range(given.seeds))))


def accuracy(given: argparse.Namespace) -> list[Row]:
    """On the networks' own splits. The seed changes only the model's start and its draws."""
    cases = []
    for dataset, attributes, slides in TASKS:
        label, words = task(dataset, attributes)
        cases.append((label | {"slides": slides}, ["nextalign", *words]))
    rows = []
    for label, metrics, cost in train_all(cases, given):
        both = metrics["all_nodes"]
        views = {"1→2": both["source_to_target"], "2→1": both["target_to_source"], "mean": both}
        hits = {f"{name} @{k}": views[name][f"hits@{k}"] for name in views for k in (10, 30)}
        rows.append(label | hits | cost)
    return rows


def mixing(given: argparse.Namespace) -> list[Row]:
    """With 20% of the pairs as seeds and 40% of those wrong. Each seed draws its own split."""
    cases = []
    tasks = task(ACM, False), task(ACM, True), task(PHONE, False)
    for (label, words), handler in product(tasks, ("none", "trusted_only", "cpuga")):
        words = [*words, "benchmark.train_fraction=0.2", f"noise_handler={handler}"]
        cases.append((label | {"handler": handler}, ["nextalign_cpuga", *words]))
    return [
        label | {"hits@10": found["all_nodes"]["hits@10"], "seed F1": found["seeds"]["f1"]} | cost
        for label, found, cost in train_all(cases, given)
    ]


def speed(given: argparse.Namespace) -> list[Row]:
    """On Foursquare-Twitter and one thread: from graphs in memory to a first step, then a step."""
    import torch

    from alignkit.io.datasets import BenchmarkOptions, load_dataset
    from alignkit.training.batches import Batches
    from alignkit_nextalign.encoder import NextAlign
    from alignkit_nextalign.samplers import ConsistencyDisparity

    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # its first use imports much of torch
    problem = load_dataset(FOURSQUARE, BenchmarkOptions(), 0).problem
    options = dict(word.removeprefix("encoder.").split("=") for word in given.overrides)
    times = [time.perf_counter()]
    encoder = NextAlign(problem, NextAlign.Options(**options), 0)
    batches = Batches(encoder, ConsistencyDisparity(problem, ConsistencyDisparity.Options(), 0), 0)
    batches.set_anchors(torch.ones(len(problem.seeds)))
    optimizer = torch.optim.Adam(encoder.parameters(), encoder.options.learning_rate, fused=True)
    for step in range(51):
        batch = batches.draw(step)
        optimizer.zero_grad()
        (encoder.loss(batch) * batch.weights).sum().backward()
        optimizer.step()
        times.append(time.perf_counter())
    setup, *steps = (end - start for start, end in pairwise(times))
    return [
        {"part": part, "ours (s)": ours, "peer (s)": peer, "times faster": peer / ours}
        for part, ours, peer in (
            ("set-up", setup, given.peer_setup),
            ("step", statistics.median(steps), given.peer_step),
        )
    ]


if __name__ == "__main__":
    tables = {table.__name__: table for table in (accuracy, mixing, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="for speed, encoder.* only"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--peer-setup", type=float, default=353.0, help="PlanetAlign's seconds")
    parser.add_argument("--peer-step", type=float, default=1.5, help="PlanetAlign's seconds")
    arguments = parser.parse_intermixed_args()
    print_table(tables[arguments.table](arguments))
