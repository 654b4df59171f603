"""What noise handlers must do."""

from typing import Any

from alignkit.testing.contract import Contract, Results
from alignkit.testing.toys import ROUNDS, ToyEncoder
from alignkit.training.seed_filtering import checked_judgement


class NoiseHandlerContract(Contract):
    def judge(self, part: Any, rounds: range, device: str = "cpu") -> Results:
        results: Results = {}
        for round_ in rounds:
            judgement = checked_judgement(part, ToyEncoder(part.problem, device).evidence(round_))
            results[f"the weights of round {round_}"] = judgement.weights
            for name, value in judgement.metrics.items():
                results[f"{name!r} in round {round_}"] = float(value)
        return results

    def exercise(self, part: Any, device: str = "cpu") -> Results:
        start = {"the first weights": checked_judgement(part).weights}
        return start | self.judge(part, range(2 if part.revises else 0), device)

    def check_resume(self) -> None:
        first, second = self.build(), self.build()
        self.exercise(first)
        checked_judgement(second)
        second.load_state_dict(self.checkpointed(first))
        rest = range(2, ROUNDS if first.revises else 0)
        self.require_same(self.judge(first, rest), self.judge(second, rest), "after a resume")
