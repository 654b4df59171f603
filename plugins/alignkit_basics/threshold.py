"""The filter that a learnt discriminator has to beat."""

from typing import Any

import numpy as np
from pydantic import Field

from alignkit import InputError, Judgement, NoiseHandler, PairFeatures, Problem, SeedEvidence


class Threshold(NoiseHandler):
    """Keeps the seeds whose score, set against corrupted seeds', makes them likely to be right."""

    class Options(NoiseHandler.Options):
        least_confidence: float = Field(0.5, gt=0, lt=1)
        """The probability of being right above which a seed is kept."""

    learns = True  # held-out trusted seeds show how an unseen right pair scores

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not problem.seeds.trusted.any():
            raise InputError(
                "The noise handler 'threshold' needs trusted pairs, and there are none. "
                "Give some with --trusted, or set noise_handler=consensus, which needs none."
            )
        self.state: dict[str, Any] = {}

    def state_dict(self) -> dict[str, Any]:
        return dict(self.state)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = dict(state)

    def judge(self, evidence: SeedEvidence) -> Judgement:
        features = PairFeatures(evidence, self.problem, self.seed)
        chances = features.probabilities(lambda pairs: pairs[:, -1])
        kept = chances > self.options.least_confidence
        return Judgement(kept.astype(np.float32), features.confidence(chances, self.state))
