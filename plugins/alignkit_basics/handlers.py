"""The two noise handlers that any filter must beat."""

import numpy as np

from alignkit import InputError, Judgement, NoiseHandler, Problem, SeedEvidence


class BelieveAll(NoiseHandler):
    """Believes every seed."""

    revises = False

    def start(self) -> Judgement:
        return Judgement(np.ones(len(self.problem.seeds), np.float32))

    def judge(self, evidence: SeedEvidence) -> Judgement:
        return self.start()


class TrustedOnly(NoiseHandler):
    """Rejects every seed that is not trusted."""

    revises = False

    def __init__(self, problem: Problem, options: NoiseHandler.Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not problem.seeds.trusted.any():
            raise InputError(
                "The noise handler 'trusted_only' needs trusted pairs, and there are none. "
                "Give some with --trusted, or set noise_handler=consensus, which needs none."
            )

    def judge(self, evidence: SeedEvidence) -> Judgement:
        return self.start()
