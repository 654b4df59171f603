"""The `consensus` matcher."""

from dataclasses import replace

import numpy as np
from pydantic import NonNegativeFloat

from alignkit.core.contracts import Judgement
from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus.encoder_evidence import with_encoder
from alignkit.model.consensus.field_matches import capped
from alignkit.model.consensus.handler import ConsensusJudgement
from alignkit.model.consensus.inference import Inference, at_most_one
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.room import memory
from alignkit.model.consensus.start import consensus
from alignkit.model.matcher import Matcher
from alignkit.model.matching import Matching
from alignkit.search import SparseScores, VectorScores


class ConsensusMatcher(Matcher):
    """Matches nodes whose neighbours match. An encoder's scores, if there are any, count too."""

    class Options(Matcher.Options, ConsensusOptions):
        prior: NonNegativeFloat = 0.25
        """The weight of an encoder that reads the same edges. At 0 any encoder is ignored."""

    needs_encoder = False

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> dict[str, float]:
        return memory(problem, options)

    def match(self, scores: VectorScores | SparseScores | None, judgement: Judgement) -> Matching:
        problem, found = self.problem, self._inference(judgement)
        if scores is not None and self.options.prior:
            found = with_encoder(problem, found, scores, self.options.prior)
        if problem.fields is not None:
            found = capped(problem, problem.fields, found)
        probabilities = found.probabilities
        # Pairs above one half are one-to-one, except among the duplicates of a single graph.
        sure = probabilities.select(probabilities.values > 0.5).top(1).transposed().top(1)
        sure, overlap = sure.transposed(), found.model.overlap
        return Matching(
            scores=self._untied(probabilities),
            pairs=np.c_[sure.sources, sure.targets].astype(np.int64),
            confidence=sure.values,
            seed_confidence=probabilities.at(*problem.seeds.pairs.T).clip(0),
            warnings=found.warnings,
            score_kind="probability",
            contributions=found.contributions,
            model=found.model.to_json(),
            true_pairs=None if overlap is None else overlap * min(problem.shape),
            true_pairs_is_floor=found.model.guessed and problem.overlap is None,
            calibration_error=found.model.calibration.error,
        )

    def _inference(self, judgement: Judgement) -> Inference:
        """What the handler worked out, unless options here ask for something else."""
        options, seeds = self.options, self.problem.seeds
        if judgement.beliefs is None:
            admitted = judgement.weights > 0
            hints = seeds.prior if judgement.confidence is None else judgement.confidence
            seeds = Seeds(seeds.pairs[admitted], seeds.trusted[admitted], hints[admitted])
        elif all(
            getattr(options, k) == f.default for k, f in ConsensusOptions.model_fields.items()
        ):
            kept = judgement.inference if isinstance(judgement, ConsensusJudgement) else None
            return kept or Inference(Model(), at_most_one(judgement.beliefs))
        return consensus(self.problem, seeds, options, self.seed)

    def _untied(self, scores: SparseScores) -> SparseScores:
        """Rank twins in a random order, as whoever takes the first candidate must."""
        nudge = 1 - 1e-5 * np.random.default_rng(self.seed).random(len(scores), np.float32)
        return replace(scores, values=(scores.values * nudge).astype(np.float32))
