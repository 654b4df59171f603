from dataclasses import replace

import numpy as np
import pytest

import alignkit
from alignkit.io.datasets import BenchmarkOptions
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split


@pytest.fixture
def generated():
    """Inputs on generated graphs, with no trusted seeds."""

    def make(nodes=1000, edges=4000, noise=0.4, seed=0, shuffled_seeds=False, **shape):
        protocol = BenchmarkOptions(noise=noise, trusted_fraction=0, train_fraction=0.3)
        inputs = split(power_law_pair(nodes, edges, seed=seed, **shape), protocol, seed)
        if shuffled_seeds:
            seeds = inputs.problem.seeds
            pairs = np.c_[
                seeds.pairs[:, 0], np.random.default_rng(0).permutation(seeds.pairs[:, 1])
            ]
            seeds = replace(seeds, pairs=np.unique(pairs, axis=0))
            inputs = replace(inputs, problem=replace(inputs.problem, seeds=seeds))
        return inputs

    return make


@pytest.fixture
def align(tmp_path):
    """`alignkit.align` on rows written to tab-separated files, structure only by default."""
    runs = iter(range(100))

    def run(source, target, overrides=("names=none",), **pairs):
        folder = tmp_path / str(next(runs))
        folder.mkdir()
        paths = {}
        for role, rows in {"source": source, "target": target, **pairs}.items():
            paths[role] = folder / f"{role}.tsv"
            paths[role].write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        return alignkit.align(**paths, overrides=overrides, out=folder / "run")

    return run
