"""How honest the confidence of the basic matchers is, and the fit of its weights.

    ALIGNKIT_DATA=... python -m benchmarks.confidence [--fit]

Encoders train briefly and believe every seed, so that their accuracy spans a wide range. `--fit`
refits WEIGHTS of alignkit/choosing/confidence.py on the cases marked `fit`, and prints them.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.special import expit

from alignkit import Graph, Judgement, Problem, VectorScores
from alignkit.arrays import Floats, Mask
from alignkit.core.pairs import among
from alignkit.core.problem import Inputs
from alignkit.core.registry import Registry
from alignkit.evaluation.metrics import calibration_error
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import Dataset, split
from alignkit.matching import choice, confidence
from alignkit.similarity import build
from alignkit.training.fit import fit
from alignkit.training.options import TrainerOptions

SAMPLE = 1500  # matches from each case, so that large graphs do not outvote small ones


def clustered(degree: int, keep: float, overlap: float, nodes: int = 1500) -> Dataset:
    """Two views of a ring with mostly short edges, where near nodes are hard to tell apart."""
    rng = np.random.default_rng(0)
    shares = rng.pareto(2, nodes) + 0.2
    heads = rng.choice(nodes, nodes * degree // 2, p=shares / shares.sum())
    steps = rng.laplace(0, 1.5 * degree, len(heads)) * (1 + rng.pareto(1.5, len(heads)))
    tails = (heads + steps).astype(int) % nodes
    present = rng.random((2, nodes)) < overlap
    numbers, graphs = present.cumsum(1) - 1, []
    for own, number in zip(present, numbers, strict=True):
        seen = (rng.random(len(heads)) < keep) & own[heads] & own[tails]
        ids = list(map(str, range(own.sum())))
        graphs.append(Graph(ids, number[heads[seen]], number[tails[seen]], 0 * heads[seen]))
    return Dataset(graphs[0], graphs[1], numbers.T[present.all(0)])


law = partial(partial, power_law_pair, 2000)
# data, encoder, share of pairs that are seeds, share of seeds that are wrong
Case = tuple[str | Callable[[], Dataset], str, float | None, float]
FIT: list[Case] = [
    (law(10_000, overlap=0.7), "gcn", 0.3, 0),
    (law(6000, relations=20, keep=0.9), "gcn", 0.3, 0),
    (law(16_000, keep=0.9), "gcn", 0.3, 0),
    (law(10_000, relations=20, keep=0.7, overlap=0.8, target_share=2), "gcn", 0.3, 0.2),
    (law(4000, keep=0.95, overlap=0.9), "gcn", 0.4, 0),
    (law(10_000), "gcn", 0.3, 0.4),
    (law(10_000), "nextalign", 0.2, 0),
    (law(6000, keep=0.9, overlap=0.7), "nextalign", 0.3, 0.2),
    (law(20_000, keep=0.6), "nextalign", 0.05, 0),
    (partial(clustered, 6, 0.9, 1), "gcn", 0.3, 0),
    (partial(clustered, 20, 0.6, 0.9), "gcn", 0.2, 0),
    (partial(clustered, 50, 0.4, 1), "gcn", 0.2, 0),
    (partial(clustered, 10, 0.8, 0.8), "nextalign", 0.2, 0),
    (partial(clustered, 40, 0.5, 1), "nextalign", 0.1, 0.2),
    *(("demo", encoder, None, noise) for encoder in ("gcn", "nextalign") for noise in (0, 0.4)),
    ("dbp15k/zh_en", "gcn", None, 0),
    ("networks/ACM-DBLP_0.2", "gcn", None, 0),
    ("networks/ACM-DBLP_0.2", "nextalign", None, 0),
]
OTHER: list[Case] = [
    ("dbp15k/ja_en", "gcn", None, 0),
    ("dbp15k/fr_en", "gcn", None, 0.4),
    ("openea/D_Y_15K_V1", "gcn", None, 0),
    ("networks/foursquare-twitter_0.2", "nextalign", None, 0),
    ("networks/phone-email_0.2", "nextalign", None, 0),
]


@dataclass
class Trial:
    """One matcher's proposals. Those of a source with no known partner may not be `judged`."""

    name: str
    witnesses: confidence.Witnesses
    seed_confidence: Floats
    right: Mask
    judged: Mask


def component(kind: str, name: str, problem: Problem, **options: Any) -> Any:
    cls: Any = Registry().load(kind, name)
    return cls(problem, cls.Options(**options), 0)


def train(case: Case) -> tuple[Inputs, VectorScores, Judgement]:
    data, name, share, noise = case
    protocol = BenchmarkOptions(train_fraction=share, noise=noise, trusted_fraction=0.5)
    inputs = (
        load_dataset(data, protocol, 0) if isinstance(data, str) else split(data(), protocol, 0)
    )
    problem, gcn = inputs.problem, name == "gcn"
    encoder = component("encoder", name, problem, **({"dim": 96} if gcn else {}))
    sampler = component("sampler", "hard" if gcn else "consistency_disparity", problem)
    handler = component("noise_handler", "none", problem)
    judgement = fit(encoder, sampler, handler, TrainerOptions(rounds=5), 0).judgement
    return inputs, encoder.encode(judgement.weights), judgement


def trials(case: Case) -> Iterator[Trial]:
    inputs, scores, judgement = train(case)
    problem, known = inputs.problem, inputs.truth.known
    ways = {"nearest": (problem, scores), "sinkhorn": (problem, scores)}
    if likeness := build(problem.source, problem.target, "text"):
        ways["nearest, names"] = replace(problem, likeness=likeness), scores
    if case[0] == "demo":
        ways["nearest, scrambled"] = problem, replace(scores, source=scores.source[::-1])
    for way, (asked, given) in ways.items():
        asks = confidence.Witnesses.confidence
        with patch.object(
            confidence.Witnesses, "confidence", autospec=True, side_effect=asks
        ) as spy:
            component("matcher", way.split(",")[0], asked).match(given, judgement)
        witnesses, seed_confidence = spy.call_args.args
        pairs = witnesses.pairs[witnesses.chosen]
        # DBP15K lists only some of the pairs that are right.
        judged = np.isin(pairs[:, 0], known[:, 0]) | ("dbp15k" not in str(case[0]))
        data = case[0] if isinstance(case[0], str) else "generated"
        name = f"{data} | {case[1]} | {case[3]} | {way}"
        yield Trial(name, witnesses, seed_confidence, among(pairs, known), judged)


def refit(fitted: list[Trial]) -> dict[str, tuple[float, float]]:
    """Ridge logistic regression by Newton's method, one pass after the other."""
    rng, passes = np.random.default_rng(0), []
    rows = [rng.permutation(np.flatnonzero(trial.judged))[:SAMPLE] for trial in fitted]
    right = np.concatenate([trial.right[some] for trial, some in zip(fitted, rows, strict=True)])
    beliefs = [np.full(len(trial.right), confidence.UNKNOWN) for trial in fitted]
    for _ in range(2):
        signs = [
            t.witnesses.signs(b, t.seed_confidence) for t, b in zip(fitted, beliefs, strict=True)
        ]
        tables = [np.column_stack(list(one.values())) for one in signs]
        design = np.concatenate([table[some] for table, some in zip(tables, rows, strict=True)])
        weights, ridge = np.zeros(design.shape[1]), 10 * np.eye(design.shape[1])
        for _ in range(10):
            chance = expit(design @ weights)
            curvature = (design.T * chance * (1 - chance)) @ design + ridge
            weights -= np.linalg.solve(curvature, design.T @ (chance - right) + ridge @ weights)
        passes.append(weights.round(2).tolist())
        beliefs = [
            np.minimum(expit(table @ weights), 1 / trial.witnesses.twins)
            for table, trial in zip(tables, fitted, strict=True)
        ]
    return dict(zip(signs[0], zip(*passes, strict=True), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    refitting = parser.parse_args().fit
    groups = {"fit": FIT, "other": OTHER}
    done = {group: [t for case in cases for t in trials(case)] for group, cases in groups.items()}
    if refitting:
        confidence.WEIGHTS = refit(done["fit"])
        print("WEIGHTS =", confidence.WEIGHTS)
    print("| cases | data | encoder | wrong seeds | matcher | matches | estimated | true | ECE |")
    print("|---" * 9 + "|")
    for group, finished in done.items():
        for trial in finished:
            believed = trial.witnesses.confidence(trial.seed_confidence)
            made = trial.judged & (believed >= choice.LEAST_CONFIDENCE)
            believed, right = believed[made], trial.right[made]
            figures = [values.sum() / max(1, made.sum()) for values in (believed, right)]
            cells = " | ".join(f"{x:.2f}" for x in (*figures, calibration_error(believed, right)))
            print(f"| {group} | {trial.name} | {made.sum()} | {cells} |")


if __name__ == "__main__":
    main()
