"""Small problems, and stand-ins for the components around the one under test."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from alignkit.arrays import Floats
from alignkit.core.problem import Problem
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.options import BenchmarkOptions
from alignkit.io.datasets.protocol import split
from alignkit.training.contracts import Queries, Sampler, TrainableEncoder
from alignkit.training.evidence import evidence_of
from alignkit.training.seed_filtering import HiddenEvidence

ROUNDS = 3
WIDTH = 12


def toy_problem(*, relations: int = 4) -> Problem:
    """Graphs of 90 and 72 nodes, a few of them isolated, with trusted, right and wrong seeds.

    With `relations=0` they are plain networks, with edge weights and numeric attributes.
    """
    data = power_law_pair(90, 220, relations=relations, overlap=0.9, target_share=0.8)
    if not relations:
        random = np.random.default_rng(0)
        features, names = random.random((data.source.size, 3)), ["a", "b", "c"]
        source, target = (
            replace(
                graph,
                weights=1 + random.random(len(graph.heads)),
                features=features[: graph.size],
                feature_names=names,
            )
            for graph in (data.source, data.target)
        )
        data = replace(data, source=source, target=target)
    benchmark = BenchmarkOptions(train_fraction=0.6, noise=0.3, trusted_fraction=0.5, fold=1)
    return split(data, benchmark, 0).problem


def toy_weights(problem: Problem) -> Floats:
    """(M,) 1 for trusted seeds, and for the others 0, 0.75 and 1 in turn."""
    turns = np.resize([0, 0.75, 1], len(problem.seeds))
    return np.where(problem.seeds.trusted, 1, turns).astype(np.float32)


class ToyEncoder(TrainableEncoder):
    """Random vectors, with the two ends of each believed seed close together."""

    def __init__(self, problem: Problem, device: str) -> None:
        super().__init__(problem, self.Options(), 0)
        random = np.random.default_rng(0)
        vectors = random.normal(size=(sum(problem.shape), WIDTH)).astype(np.float32)
        sources, targets = problem.seeds.pairs[toy_weights(problem) > 0].T
        targets = targets + problem.source.size
        vectors[targets] = vectors[sources] + 0.2 * vectors[targets]
        self.vectors = nn.Parameter(torch.as_tensor(vectors / WIDTH**0.5, device=device))

    def forward(self, nodes: Tensor) -> Tensor:
        return self.vectors[nodes]

    def evidence(self, round_: int) -> HiddenEvidence:
        weights, fair = toy_weights(self.problem), self.problem.seeds.trusted
        return evidence_of(self, ToySampler(self.problem), 0, round_, ROUNDS, weights, fair)


class ToySampler(Sampler):
    """Draws at random. If it `embeds`, each negative is the nearer of two."""

    def __init__(self, problem: Problem, embeds: bool = False) -> None:
        super().__init__(problem, self.Options(), 0)
        self.embeds = embeds

    def negatives(self, queries: Queries) -> Tensor:
        first = queries.uniform(queries.count)
        if not self.embeds:
            return first
        second, asking = queries.uniform(queries.count), queries.embed(queries.nodes)[:, None]
        scores = [queries.score(asking, queries.embed(drawn)) for drawn in (first, second)]
        return torch.where(scores[0] > scores[1], first, second)
