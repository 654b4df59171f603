"""The seed filters of the GCN recipes on wrong seeds that are look-alikes of right ones.

    python -m benchmarks.seed_filters [KEY=VALUE ...] [--tasks ...] [--filters ...] [--seeds N]

`llm` has a language model's seeds, of whose right ones half are trusted. `near` is ja_en with about
half of the untrusted seeds replaced by near misses. Only the rounds that filter are run.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import alignkit
from alignkit.core.pairs import among
from alignkit.core.problem import Inputs, Truth
from alignkit.core.registry import Registry
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.readers.load import read_pairs_for
from alignkit.io.readers.options import DataOptions
from alignkit.review.evaluation.metrics import seed_metrics
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe
from alignkit.training.fit import fit
from benchmarks.harness import print_table

#: A recipe, and its overrides.
FILTERS = {
    "seeds": ["cpuga"],
    "frozen": ["cpuga", "noise_handler.steps=0"],
    "no-witnesses": ["cpuga", "noise_handler.witnesses=false"],
    "fixed-prior": ["cpuga", "noise_handler.prior=0.2"],
    "paper": ["cpuga_paper"],
    "rea": ["rea"],
    "threshold": ["cpuga", "noise_handler=threshold"],
}


def llm(seed: int) -> Inputs:
    folder = Path(os.environ["ALIGNKIT_DATA"], "real-noise")
    files = (folder / f"{name}.tsv" for name in ("source", "target", "seeds_llm"))
    problem = alignkit.load_problem(*files)
    known, _ = read_pairs_for(problem, folder / "truth.tsv", "test", Registry(), DataOptions())
    right = np.flatnonzero(among(problem.seeds.pairs, known))
    trusted = np.random.default_rng(seed).permutation(right)[: len(right) // 2]
    seeds = replace(problem.seeds, trusted=np.isin(np.arange(len(problem.seeds)), trusted))
    return Inputs(replace(problem, seeds=seeds), Truth(known=known))


def near(seed: int) -> Inputs:
    options = BenchmarkOptions(noise=0.32, noise_kind="near", trusted_fraction=0.5)
    return load_dataset("dbp15k/ja_en", options, seed)


def filtered(inputs: Inputs, words: list[str], seed: int) -> dict[str, float]:
    registry, problem = Registry(), inputs.problem
    rounds = ["trainer.rounds=7", "trainer.rejoin_rounds=0", f"seed={seed}"]
    recipe = load_recipe(words[0], [*rounds, *words[1:]], registry)
    build = ComponentFactory(recipe, problem, registry).build
    parts = build("encoder"), build("sampler"), build("noise_handler")
    judgement = fit(*parts, recipe.trainer, seed).judgement
    untrusted, right = ~problem.seeds.trusted, among(problem.seeds.pairs, inputs.truth.known)
    kept = untrusted & (judgement.weights > 0.5)
    return {
        "seed F1": seed_metrics(problem, kept, inputs.truth)["seeds"]["f1"],
        "keeping all": seed_metrics(problem, untrusted, inputs.truth)["seeds"]["f1"],
        "confidence too high by": float(judgement.probabilities[kept].mean() - right[kept].mean()),
        "prior": judgement.metrics.get("prior", 0.0),
        "share right": float(right[untrusted].mean()),
    }


def main() -> None:
    tasks = {"llm": llm, "near": near}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    parser.add_argument("--filters", nargs="+", choices=FILTERS, default=list(FILTERS))
    parser.add_argument("--seeds", type=int, default=1)
    given, rows = parser.parse_args(), []
    for task in given.tasks:
        for seed in range(given.seeds):
            inputs = tasks[task](seed)
            for name in given.filters:
                found = filtered(inputs, [*FILTERS[name], *given.overrides], seed)
                print(f"{task}, {name}, seed {seed}: {found}", flush=True)
                rows.append({"task": task, "filter": name} | found)
    print_table(rows)


if __name__ == "__main__":
    main()
