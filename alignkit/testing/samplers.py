"""What samplers must do."""

from itertools import product
from typing import Any

import torch

from alignkit.testing.contract import SEED, Contract, Results
from alignkit.testing.guards import strand
from alignkit.testing.toys import ToyEncoder, toy_weights
from alignkit.training.batches import Batches

COUNT = 40  # enough to hit a forbidden node, if the sampler can


class SamplerContract(Contract):
    def prepare_for_gpu(self, part: Any) -> None:
        moved = self.build(part.problem)
        moved.to(torch.device("meta"))
        strand(part, moved)

    def draw(self, part: Any, device: str = "cpu", rank: int = 0, ranks: int = 1) -> Results:
        batches = Batches(ToyEncoder(part.problem, device), part, SEED, rank, ranks)
        batches.set_anchors(torch.from_numpy(toy_weights(part.problem)))
        batch, results = batches.draw(0, inspect=True), {}
        for side, graph in product((0, 1), repeat=2):
            drawn = batch.negatives(side, graph, COUNT)
            own = drawn == batch.pairs[:, graph, None]
            self.require(not own.any(), "a negative must be neither the query nor its partner")
            results[f"the negatives in graph {graph} for side {side}"] = drawn
            context = batch.positives(side, graph, COUNT)
            results[f"the positives in graph {graph} for side {side}"] = context
        return results

    def exercise(self, part: Any, device: str = "cpu") -> Results:
        part.to(torch.device(device))
        self.draw(part, device)
        part.learn(ToyEncoder(part.problem, device).evidence(1))
        return self.draw(part, device)

    def learnt(self) -> tuple[Any, Any]:
        """A sampler that has learnt for a round, and a new one with its state."""
        first, second = self.build(), self.build()
        for part in first, second:
            part.to(torch.device("cpu"))
        self.draw(first)
        first.learn(ToyEncoder(first.problem, "cpu").evidence(0))
        second.load_state_dict(self.checkpointed(first))
        return first, second

    def check_ranks(self) -> None:
        first, second = self.learnt()
        whole = self.draw(first)
        top, bottom = self.draw(first, rank=0, ranks=2), self.draw(second, rank=1, ranks=2)
        halves = {what: torch.cat([top[what], bottom[what]]) for what in whole}
        when = "on one rank and on two: draw with queries.random, and keep what is learnt in state"
        self.require_same(whole, halves, when)

    def check_resume(self) -> None:
        first, second = self.learnt()
        self.require_same(self.exercise(first), self.exercise(second), "after a resume")
