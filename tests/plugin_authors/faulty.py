"""Components with one mistake each."""

from dataclasses import replace

import numpy as np
import polars as pl
import torch

from alignkit import (
    Encoder,
    Graph,
    Judgement,
    Matcher,
    NoiseHandler,
    Reader,
    Sampler,
    TrainableEncoder,
    VectorScores,
    Writer,
)


class Table(TrainableEncoder):
    """Has no mistake."""

    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        self.table = torch.nn.Embedding(sum(problem.shape), 8)

    def forward(self, nodes):
        return self.table(nodes)


class Dropping(Table):
    """Has no mistake either."""

    def forward(self, nodes):
        return torch.dropout(self.table(nodes), 0.3, self.training)


class ForgetsOtherColumns(Table):
    def splits_columns(self):
        return True

    def loss(self, batch):
        return -self.score(self(batch.pairs[:, 0]), self(batch.pairs[:, 1]))


class SplitsWithoutEmbed(Table):
    def splits_columns(self):
        return True


class EmbedsAll(Table):
    def forward(self, nodes):
        return self.table.weight * 1


class AveragesLoss(Table):
    def loss(self, batch):
        return super().loss(batch).mean()


class CutsGradient(Table):
    def forward(self, nodes):
        return self.table(nodes).detach()


class NanGradient(Table):
    def loss(self, batch):
        return super().loss(batch) + (0 * self(batch.pairs[:, 0])).sum(1).sqrt()


class ForgetsDevice(Table):
    def forward(self, nodes):
        return self.table(nodes) + torch.ones(8)


class ForgetsBuffer(Table):
    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        self.table.shift = torch.ones(8)

    def forward(self, nodes):
        return self.table(nodes) + self.table.shift


class SparseBuffer(Table):
    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        self.register_buffer("matrix", torch.eye(3).to_sparse(), persistent=False)


class MixesBatch(Table):
    def loss(self, batch):
        losses = super().loss(batch)
        return losses / losses.sum()


class ReplacesParameter(Table):
    def set_anchors(self, anchors):
        self.table.weight = torch.nn.Parameter(self.table.weight.clone())


class Constant(Encoder):
    """Has no mistake."""

    def encode(self, anchors):
        return VectorScores(*(np.ones((size, 4), np.float32) for size in self.problem.shape))


class DropsNode(Constant):
    def encode(self, anchors):
        scores = super().encode(anchors)
        return replace(scores, target=scores.target[1:])


class KeepsAnchors(Constant):
    seen = 0

    def encode(self, anchors):
        self.seen += anchors.sum()
        scores = super().encode(anchors)
        return replace(scores, source=scores.source * self.seen)


class OneNegative(Sampler):
    def negatives(self, queries):
        return queries.uniform(1)[:, 0]


class DrawsPartner(Sampler):
    def negatives(self, queries):
        return queries.excluded[:, None].repeat(1, queries.count)


class GlobalDraws(Sampler):
    def negatives(self, queries):
        drawn = queries.uniform(queries.count)
        return drawn[:, torch.randperm(queries.count, device=drawn.device)]


class NeverMoves(Sampler):
    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        self.nodes = torch.arange(sum(problem.shape))

    def negatives(self, queries):
        return self.nodes[queries.uniform(queries.count)]


class ForgetsLessons(Sampler):
    lessons = 0

    def learn(self, evidence):
        self.lessons += 1

    def negatives(self, queries):
        return queries.uniform(queries.count).roll(self.lessons, 1)


class JudgesUntrustedOnly(NoiseHandler):
    def judge(self, evidence):
        return Judgement(evidence.weights[~self.problem.seeds.trusted])


class ForgetsRounds(NoiseHandler):
    calls = 0

    def judge(self, evidence):
        self.calls += 1
        return Judgement(evidence.weights / self.calls)


class SavesArrays(NoiseHandler):
    def judge(self, evidence):
        return Judgement(evidence.weights)

    def state_dict(self):
        return {"weights": np.ones(3)}


class EditsSeeds(NoiseHandler):
    def judge(self, evidence):
        self.problem.seeds.trusted[evidence.weights > 0] = True
        return Judgement(evidence.weights)


class RepeatsPairs(Matcher):
    def match(self, scores, judgement):
        matching = self.choose(scores, judgement)
        return replace(matching, pairs=matching.pairs[np.zeros(len(matching.pairs), int)])


class ShortConfidence(Matcher):
    def match(self, scores, judgement):
        matching = self.choose(scores, judgement)
        return replace(matching, confidence=matching.confidence[1:])


class CountsFromOne(Reader):
    def graph(self, file):
        return Graph(["a", "b"], np.array([1]), np.array([2]), np.array([0]))


class NumbersForIds(Reader):
    def pairs(self, file):
        return pl.DataFrame({"source": [1], "target": [2]})


class LowersIds(Writer):
    suffix = ".txt"

    def write(self, matches, path):
        path.write_bytes(matches.write_csv().lower().encode())
