"""What pseudo-labelers must do."""

from typing import Any

import numpy as np

from alignkit.testing.contract import Contract, Results
from alignkit.testing.toys import ToyEncoder, toy_weights
from alignkit.training.self_training import propose


class PseudoLabelerContract(Contract):
    def exercise(self, part: Any, device: str = "cpu") -> Results:
        anchors = toy_weights(part.problem)
        scores = ToyEncoder(part.problem, device).encode(anchors)
        results: Results = {}
        for what, weights in {"some": anchors, "no": np.zeros_like(anchors)}.items():
            labels = propose(part, scores, weights)
            results[f"the pairs beside {what} anchors"] = labels.pairs
            results[f"the weights beside {what} anchors"] = labels.weights
        return results

    def check_resume(self) -> None:
        first, second = self.build(), self.build()
        self.exercise(first)
        second.load_state_dict(self.checkpointed(first))
        self.require_same(self.exercise(first), self.exercise(second), "after a resume")
