"""The `consensus` noise handler."""

from alignkit import Judgement, NoiseHandler, SeedEvidence
from alignkit_consensus.beliefs import believe
from alignkit_consensus.setting import ConsensusOptions
from alignkit_consensus.solver import memory


class ConsensusHandler(NoiseHandler):
    """Keeps the seeds that their neighbours bear out. It needs no trusted ones.

    It reads the graphs alone, so it judges once, before the encoder has seen a wrong seed.
    """

    class Options(NoiseHandler.Options, ConsensusOptions):
        pass

    revises = False
    memory = staticmethod(memory)  # type: ignore[assignment]

    def start(self) -> Judgement:
        return believe(self.problem, self.problem.seeds, self.options, self.seed)

    def judge(self, evidence: SeedEvidence) -> Judgement:
        return self.start()
