"""REA's generator as a source of negatives for any encoder."""

from typing import Any

import torch
from torch import Tensor

from alignkit import PairFeatures, Problem, Queries, Sampler, SeedEvidence
from alignkit_rea.game import Game, GameOptions
from alignkit_rea.generator import log_policy, sample


class Adversarial(Sampler):
    """Draws the negatives that a generator has learned to pass off as right pairs."""

    class Options(GameOptions, Sampler.Options):
        pass

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.state: dict[str, Any] = {}
        self.device = torch.device("cpu")

    def to(self, device: torch.device) -> None:
        self.device = device
        self.load_state_dict(self.state)

    def state_dict(self) -> dict[str, Any]:
        return dict(self.state)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = dict(state)
        if state:
            self.state["generator"] = [weight.to(self.device) for weight in state["generator"]]

    def learn(self, evidence: SeedEvidence) -> None:
        positives = evidence.fair | (evidence.weights > 0.5)
        if positives.any():
            features = PairFeatures(evidence, self.problem, self.seed)
            self.state = Game(features, positives, self.options, self.state).play()

    def negatives(self, queries: Queries) -> Tensor:
        if not self.state:
            return queries.uniform(queries.count)
        candidates = queries.uniform(self.options.corruptions)
        differences = (queries.embed(candidates) - queries.embed(queries.nodes)[:, None]).abs_()
        policy = log_policy(self.state["generator"], differences)
        return candidates.gather(1, sample(policy, queries.random(queries.count)))
