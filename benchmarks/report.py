"""The CPU time and the size of report.html.

    python -m benchmarks.report [RUN ...] [--nodes 1000000]

It renders each run folder again. `--nodes` adds generated graphs with 5 edges a node and an
invented result, so that a large page can be timed without aligning anything.
"""

import argparse
import time

import numpy as np

import alignkit
from alignkit.io.datasets import BenchmarkOptions
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split
from alignkit.model.verdict import decide
from alignkit.results.summary import summarise
from alignkit.results.tables import build_tables
from alignkit.results.unmatched import unmatched_table
from alignkit.review.report import render
from benchmarks.harness import print_table

FEATURES, RIVALS = 10, 2


def invented(nodes: int) -> alignkit.Alignment:
    """The true pairs with random confidences, each beside two rivals."""
    protocol = BenchmarkOptions(train_fraction=0.2, noise=0.4, trusted_fraction=0)
    inputs = split(power_law_pair(nodes, 5 * nodes), protocol, 0)
    problem, true, rng = inputs.problem, inputs.truth.known, np.random.default_rng(0)
    pairs = np.concatenate([(true + np.array([0, step])) % nodes for step in range(1 + RIVALS)])
    chance = rng.beta(8, 1, len(true))
    values = np.r_[chance, np.tile((1 - chance) / RIVALS, RIVALS)].astype(np.float32)
    scores = alignkit.SparseScores(problem.shape, *pairs.T, values)
    matching = alignkit.Matching(scores, true[chance > 0.7], chance[chance > 0.7])
    verdict = decide(
        problem, alignkit.Judgement(scores.at(*problem.seeds.pairs.T).clip(0)), matching
    )
    shares = rng.standard_normal((len(pairs), FEATURES), np.float32)
    info = {"warnings": [], "input_hashes": {}, "seconds": 0, "score_kind": "probability"}
    return alignkit.Alignment(
        problem=problem,
        recipe={"data": {"dataset": "generated"}, "names": "none", "matcher": {"name": "invented"}},
        **build_tables(problem, scores, verdict),
        unmatched=unmatched_table(problem, verdict.matches, scores, scores),
        info=info | {"summary": summarise(problem, matching, verdict)},
        history=[],
        scores=scores,
        contributions=alignkit.Contributions([f"f{i}" for i in range(FEATURES)], pairs, shares),
        model=None,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*")
    parser.add_argument("--nodes", type=int)
    arguments = parser.parse_args()
    results = {folder: alignkit.open_run(folder) for folder in arguments.runs}
    for run in results.values():
        render(run)  # reads its parts, which a run that is being saved has in memory
    if arguments.nodes:
        results[f"{arguments.nodes:,} nodes"] = invented(arguments.nodes)
    rows = []
    for name, result in results.items():
        started = time.process_time()
        size = len(render(result).encode()) / 1e6
        rows.append({"run": name, "CPU seconds": time.process_time() - started, "MB": size})
    print_table(rows)


if __name__ == "__main__":
    main()
