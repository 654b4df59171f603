"""FINAL (Zhang and Tong, KDD 2016) as a matcher."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from alignkit import Judgement, Matcher, Matching, Problem, VectorScores
from alignkit.arrays import Floats
from alignkit_nextalign.diffusion import normalised


class Final(Matcher):
    """Nodes match if their neighbours do: S = alpha A1 S A2 + (1 - alpha) L.

    L holds the seeds' weights, plus `prior` times the cosine of the encoder's vectors. It factors
    as F1 F2', so S = (1 - alpha) sum_t alpha^t (A1^t F1) (A2^t F2)' is an inner product too.
    """

    class Options(Matcher.Options):
        alpha: float = Field(0.5, gt=0, lt=1)
        """The weight of the neighbours' scores, against a pair's own entry in L."""
        hops: PositiveInt = 2
        """The last power t in the series."""
        prior: NonNegativeFloat = 0.02
        """The weight of the encoder's cosine in L. At 0 only the seeds count."""
        columns: PositiveInt = 256
        """The most columns for the seeds. More seeds than this share them, by random projection."""

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        width = min(options.columns, len(problem.seeds)) + 256  # and a usual encoder's width
        return {"columns": 8.0 * sum(problem.shape) * (options.hops + 1) * width}

    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        anchors = self._anchors(judgement.weights)
        source, target = (
            self._factor(side, anchors, vectors)
            for side, vectors in enumerate((scores.source, scores.target))
        )
        return self.choose(VectorScores(source, target, device=scores.device), judgement)

    def _anchors(self, weights: Floats) -> Floats:
        """(M, k) rows G with G G' = diag(weights): exactly, or on average if k is too few."""
        used, columns = np.flatnonzero(weights), self.options.columns
        rows = np.zeros((len(weights), min(len(used), columns)), np.float32)
        if len(used) <= columns:
            rows[used, np.arange(len(used))] = 1
        else:
            signs = np.random.default_rng(self.seed).choice([-1, 1], (len(used), columns))
            rows[used] = signs / columns**0.5
        return rows * np.sqrt(weights, dtype=np.float32)[:, None]

    def _factor(self, side: int, anchors: Floats, vectors: Floats) -> Floats:
        options, graph = self.options, (self.problem.source, self.problem.target)[side]
        term = np.zeros((graph.size, anchors.shape[1]), np.float32)
        np.add.at(term, self.problem.seeds.pairs[:, side], anchors)
        if options.prior:
            lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            term = np.hstack([term, options.prior**0.5 * vectors / lengths])
        terms, spread = [(1 - options.alpha) ** 0.5 * term], options.alpha**0.5 * normalised(graph)
        for _ in range(options.hops):
            terms.append(spread @ terms[-1])
        return np.concatenate(terms, axis=1, dtype=np.float32)
