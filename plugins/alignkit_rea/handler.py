"""REA's noise handler."""

from typing import Any

import numpy as np
from pydantic import Field

from alignkit import InputError, Judgement, NoiseHandler, PairFeatures, Problem, SeedEvidence
from alignkit_rea.game import Game, GameOptions, Negatives


class Rea(NoiseHandler):
    """Admits the seeds that a discriminator, trained against a generator of noise, believes."""

    class Options(GameOptions, NoiseHandler.Options):
        threshold: float = Field(0.3, gt=0, lt=1)
        """The discriminator's probability above which a seed is kept. The paper's is 0.01."""
        negatives: Negatives = "generator"
        """Who picks a corruption. `random` is CPUGA-SNS, and `hardest` is CPUGA-NS."""
        add_score: bool = False
        """Add the encoder's own score to the discriminator's logit. It helps if few are trusted."""

    learns = True

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not problem.seeds.trusted.any():
            raise InputError(
                "The noise handler 'rea' learns from trusted pairs, and there are none. "
                "Give some with --trusted, or set noise_handler=consensus, which needs none."
            )
        self.state: dict[str, Any] = {}

    def state_dict(self) -> dict[str, Any]:
        return dict(self.state)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = dict(state)

    def judge(self, evidence: SeedEvidence) -> Judgement:
        options, trusted = self.options, self.problem.seeds.trusted
        features = PairFeatures(evidence, self.problem, self.seed)
        positives = evidence.fair | ((evidence.weights > 0.5) & ~trusted)
        game = Game(features, positives, options, self.state, options.negatives, options.add_score)
        self.state |= game.play()
        chances = game.discriminator(features.seeds).detach().sigmoid().cpu().numpy()
        return Judgement(
            (trusted | (chances > options.threshold)).astype(np.float32),
            features.confidence(features.probabilities(game.discriminator), self.state),
            {"threshold": options.threshold},
        )
