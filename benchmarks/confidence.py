"""Whether the confidence is true when many nodes have no partner, over several splits.

    ALIGNKIT_DATA=... python -m benchmarks.confidence [DATA ...] [--shares 0.75,0.5] [--splits 3]
                                                      [--recipe robust] [--encoders]

A data set is cut down to its paired nodes, and one end of some pairs is deleted. Of the remaining
pairs 30% are seeds, 40% of those wrong. Every match that is not a seed is judged.
`--encoders` gives consensus vectors that are made up from the truth or from the seeds.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import alignkit
from alignkit import Graph, VectorScores
from alignkit.arrays import Ints
from alignkit.core.pairs import among
from alignkit.core.problem import Inputs
from alignkit.core.registry import Registry
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.datasets.protocol import Dataset, split
from alignkit.io.readers.load import load_inputs
from alignkit.io.readers.options import DataOptions
from alignkit.model.consensus.handler import ConsensusHandler
from alignkit.model.consensus.matcher import ConsensusMatcher
from alignkit.model.consensus.propagation import Propagation
from benchmarks.harness import print_table

DATA = {"zh_en": "dbp15k/zh_en", "real-noise": None, "ACM-DBLP": "networks/ACM-DBLP_0.2"}


def whole(name: str) -> Inputs:
    if dataset := DATA.get(name, name):
        return load_dataset(dataset, BenchmarkOptions(), 0)
    folder = Path(os.environ["ALIGNKIT_DATA"], name)
    files = {"source": "source.tsv", "target": "target.tsv", "test": "truth.tsv"}
    options = DataOptions.model_validate({role: folder / file for role, file in files.items()})
    return load_inputs(options, {}, Registry())


def subgraph(graph: Graph, nodes: Ints) -> Graph:
    """The structure among `nodes`, numbered in their order."""
    number = np.full(graph.size, -1, np.int32)
    number[nodes] = np.arange(len(nodes))
    heads, tails = number[graph.heads], number[graph.tails]
    kept = (heads >= 0) & (tails >= 0)
    edges = heads[kept], tails[kept], graph.kinds[kept]
    return Graph([graph.ids[n] for n in nodes], *edges, graph.relations, directed=graph.directed)


def partly_overlapping(inputs: Inputs, share: float, seed: int, trusted: float = 0) -> Inputs:
    """A task in which `share` of each graph's nodes have a partner."""
    pairs = np.random.default_rng(seed).permutation(inputs.truth.known)
    count = round(len(pairs) * share / (2 - share))
    graphs = (
        subgraph(graph, np.r_[pairs[:count, side], pairs[count + side :: 2, side]])
        for side, graph in enumerate(inputs.problem.graphs)
    )
    protocol = BenchmarkOptions(train_fraction=0.3, noise=0.4, trusted_fraction=trusted)
    return split(Dataset(*graphs, np.c_[:count, :count]), protocol, seed)


def judged(alignment: alignkit.Alignment, inputs: Inputs) -> dict[str, float]:
    problem, truth, summary = inputs.problem, inputs.truth, alignment.info["summary"]
    pairs = alignment.pairs(alignment.matches)
    new = ~among(pairs, problem.seeds.pairs)
    confidence = alignment.matches["confidence"].to_numpy()[new]
    right = among(pairs[new], truth.known)
    row = {"matches": float(new.sum())}
    for least in (0, 0.9, 0.99):
        if (sure := confidence >= least).any():
            row |= {
                f"estimated {least}": confidence[sure].mean(),
                f"true {least}": right[sure].mean(),
            }
    wanted = (~among(truth.known, problem.seeds.pairs)).sum()
    return row | {
        "F1": 2 * right.sum() / (len(right) + wanted),
        "hits@1": np.mean(alignment.scores.ranks(truth.test, [problem.free(1)]) == 1),
        "estimated overlap": summary["estimated_overlap"] or 0,
    }


def with_encoders(inputs: Inputs) -> Iterator[dict[str, Any]]:
    problem, known, rng = inputs.problem, inputs.truth.known, np.random.default_rng(0)

    def knowing(pairs: Ints, noise: float) -> VectorScores:
        left, right = (rng.normal(size=(size, 64)) for size in problem.shape)
        right[pairs[:, 1]] = left[pairs[:, 0]] + noise * rng.normal(size=(len(pairs), 64))
        return VectorScores(*(x / np.linalg.norm(x, axis=1, keepdims=True) for x in (left, right)))

    judgement = ConsensusHandler(problem, ConsensusHandler.Options(), 0).start()
    matcher = ConsensusMatcher(problem, ConsensusMatcher.Options(), 0)
    encoders = {
        "none": None,
        "memorised seeds": knowing(problem.seeds.pairs, 0),
        "propagation": Propagation(problem, Propagation.Options(), 0).encode(judgement.weights),
        "noisy": knowing(known, 2),
        "perfect": knowing(known, 0),
    }
    for name, scores in encoders.items():
        found = matcher.match(scores, judgement)
        new = ~among(found.pairs, problem.seeds.pairs)
        right, wanted = among(found.pairs[new], known), ~among(known, problem.seeds.pairs)
        yield {
            "encoder": name,
            "F1": 2 * right.sum() / (len(right) + wanted.sum()),
            "estimated": float(found.confidence[new].mean()),
            "true": right.mean(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=list(DATA))
    parser.add_argument("--shares", default="0.75,0.5,0.25")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--recipe", default="robust")
    parser.add_argument("--encoders", action="store_true")
    given, rows = parser.parse_args(), []
    trusted = 0 if given.recipe == "robust" else 0.5  # the papers' filters need trusted pairs
    for name in given.data:
        inputs = whole(name)
        for share in given.shares.split(","):
            for seed in range(given.splits):
                task = partly_overlapping(inputs, float(share), seed, trusted)
                if given.encoders:
                    rows += ({"data": name, "share": share} | row for row in with_encoders(task))
                    continue
                alignment = alignkit.solve(task.problem, given.recipe, ["names=none"])
                rows.append({"data": name, "share": share} | judged(alignment, task))
    print_table(rows)


if __name__ == "__main__":
    main()
