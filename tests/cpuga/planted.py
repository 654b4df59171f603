"""Evidence whose right and wrong seeds are known, in place of an encoder's."""

import numpy as np
import torch

from alignkit import Graph, Problem, SeedEvidence, Seeds, VectorScores


class Planted(SeedEvidence):
    """Node i matches node i. The seeds are the trusted, then the right, then the wrong ones."""

    def __init__(self, trusted=100, right=150, wrong=150, noise=0.8, scale=1.0, nodes=1000, dim=16):
        count, rng = trusted + right + wrong, np.random.default_rng(0)
        rows = np.arange(count)
        self.right = rows < trusted + right
        pairs = np.c_[rows, np.where(self.right, rows, nodes - 1 - rows)]
        graph = Graph([str(node) for node in range(nodes)], *np.empty((3, 0), np.int32))
        self.problem = Problem(graph, graph, Seeds(pairs, rows < trusted, np.full(count, np.nan)))
        vectors = rng.normal(size=(nodes, dim)) + noise / 2**0.5 * rng.normal(size=(2, nodes, dim))
        self.source, self.target = torch.tensor(scale * vectors, dtype=torch.float32)
        self.round, self.rounds, self.device = 0, 1, "cpu"
        self.fair = self.problem.seeds.trusted
        self.untrusted, self.weights = ~self.fair, self.fair.astype(np.float32)

    def seeds(self):
        return self.pairs(*torch.from_numpy(self.problem.seeds.pairs).T)

    def pairs(self, sources, targets):
        features = (self.source[sources] - self.target[targets]).abs()
        return features, -features.sum(-1)

    def scores(self):
        yield (
            np.arange(len(self.fair)),
            VectorScores(self.source.numpy(), self.target.numpy(), "l2"),
        )

    def judged(self, kind, rounds=2, **options):
        """Each round's judgement."""
        handler, judgements = kind(self.problem, kind.Options(**options), 0), []
        self.rounds, self.weights = rounds, handler.start().weights
        for self.round in range(rounds):
            judgements.append(handler.judge(self))
            self.weights = judgements[-1].weights
        return judgements

    def f1(self, judgement):
        kept, right = judgement.weights[self.untrusted] > 0.5, self.right[self.untrusted]
        return 2 * (kept & right).sum() / (kept.sum() + right.sum())
