"""The `consensus` matcher."""

import numpy as np
from pydantic import NonNegativeFloat

from alignkit import Judgement, Matcher, Matching, Problem, Seeds, SparseScores, VectorScores
from alignkit_consensus.beliefs import believe
from alignkit_consensus.prior import with_prior
from alignkit_consensus.setting import ConsensusOptions


class ConsensusMatcher(Matcher):
    """Matches nodes whose neighbours match, with the encoder's scores as a prior.

    After the `consensus` handler it takes over that handler's beliefs, and only `prior` applies.
    """

    class Options(Matcher.Options, ConsensusOptions):
        prior: NonNegativeFloat = 0.25
        """How far the encoder counts: 1 takes it as an independent witness, and 0 ignores it."""

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> dict[str, float]:
        # After the `consensus` handler, which has its own estimate, only the prior is added.
        return {"prior": 2000.0 * min(problem.shape)}

    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        problem = self.problem
        warnings: tuple[str, ...] = ()
        if judgement.beliefs is None:
            seeds, admitted = problem.seeds, judgement.weights > 0
            hints = seeds.prior if judgement.confidence is None else judgement.confidence
            start = Seeds(seeds.pairs[admitted], seeds.trusted[admitted], hints[admitted])
            judgement = believe(problem, start, self.options, self.seed)
            warnings = judgement.warnings
        assert judgement.beliefs is not None
        beliefs = with_prior(problem, judgement.beliefs, scores, self.options.prior)
        # No node's probabilities sum to more than 1, so pairs above one half are one-to-one.
        sure = beliefs.select(beliefs.values > 0.5)
        return Matching(
            scores=self._untied(beliefs),
            pairs=np.c_[sure.sources, sure.targets].astype(np.int64),
            confidence=sure.values,
            seed_confidence=np.maximum(beliefs.at(*problem.seeds.pairs.T), 0),
            warnings=warnings,
            score_kind="probability",
        )

    def _untied(self, beliefs: SparseScores) -> SparseScores:
        """Rank twins in a random order, as whoever takes the first candidate must."""
        nudge = 1 - 1e-5 * np.random.default_rng(self.seed).random(len(beliefs), np.float32)
        return SparseScores(
            beliefs.shape,
            beliefs.sources,
            beliefs.targets,
            (beliefs.values * nudge).astype(np.float32),
        )
