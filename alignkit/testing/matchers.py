"""What matchers must do."""

from typing import Any

from alignkit.core.contracts import Judgement
from alignkit.runs.factory import checked_matching
from alignkit.testing.contract import Contract, Results
from alignkit.testing.toys import ToyEncoder, toy_weights


class MatcherContract(Contract):
    def exercise(self, part: Any, device: str = "cpu") -> Results:
        weights = toy_weights(part.problem)
        scores = ToyEncoder(part.problem, device).encode(weights)
        matching = checked_matching(part, scores, Judgement(weights))
        return {"its pairs": matching.pairs, "its confidence": matching.confidence}
