"""The `consensus` noise handler."""

from dataclasses import dataclass

from alignkit.core.contracts import Judgement, NoiseHandler, SeedEvidence
from alignkit.core.problem import Problem
from alignkit.model.consensus.inference import Inference
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.room import memory
from alignkit.model.consensus.start import consensus


@dataclass(frozen=True, eq=False)
class ConsensusJudgement(Judgement):
    """Keeps the whole inference, which the matcher need not repeat."""

    inference: Inference | None = None


class ConsensusHandler(NoiseHandler):
    """Keeps the seeds that their neighbours bear out. It needs no trusted ones.

    It reads the graphs alone, so it judges once, before the encoder has seen a wrong seed.
    """

    class Options(NoiseHandler.Options, ConsensusOptions):
        pass

    revises = False

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> dict[str, float]:
        return memory(problem, options)

    def start(self) -> Judgement:
        found = consensus(self.problem, self.problem.seeds, self.options, self.seed)
        confidence = found.probabilities.at(*self.problem.seeds.pairs.T).clip(0, 1)
        # An encoder learns nothing good from a seed that is more likely wrong than right.
        weights = confidence * (confidence > 0.5)
        return ConsensusJudgement(
            weights, confidence, {}, found.probabilities, found.warnings, found
        )

    def judge(self, evidence: SeedEvidence) -> Judgement:
        return self.start()
