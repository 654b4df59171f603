"""The game between REA's generator and discriminator."""

from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import softplus

from alignkit import Options, PairFeatures
from alignkit.arrays import Mask
from alignkit_rea.generator import log_policy, new_generator, reinforce_loss, sample

Negatives = Literal["generator", "random", "hardest"]


class GameOptions(Options):
    corruptions: PositiveInt = 10
    """Corruptions of each pair, of which the generator picks."""
    hidden: PositiveInt = 100
    """The width of both networks' hidden layer."""
    learning_rate: PositiveFloat = 0.01
    """Adam's step size for both networks."""
    weight_decay: NonNegativeFloat = 0.03
    """Keeps the networks from memorising the pairs."""
    alternations: NonNegativeInt = 5
    """Turns that each network takes between two rounds. 0 freezes both at their random start."""
    steps: PositiveInt = 5
    """Steps in a turn."""
    batch_size: PositiveInt = 128
    """Positive pairs in a step."""


class Game:
    """One round's play, which continues from `state`."""

    def __init__(
        self,
        features: PairFeatures,
        positives: Mask,
        options: GameOptions,
        state: dict[str, Any],
        negatives: Negatives = "generator",
        add_score: bool = True,
    ) -> None:
        self.features, self.positives = features, positives
        self.options, self.negatives = options, negatives
        if saved := state.get("discriminator"):  # those of the first release all add the score
            add_score = saved["0.weight"].shape[1] == features.seeds.shape[1]
        self.discriminator = features.network([options.hidden], add_score)
        device, width = features.seeds.device, features.seeds.shape[1] - 1
        with features.seeded():
            generator = state.get("generator") or new_generator(width, options.hidden, device)
        self.generator = [weight.to(device, copy=True).requires_grad_() for weight in generator]
        self.baseline = torch.tensor(state.get("baseline", 0.0), device=device)
        if "discriminator" in state:
            self.discriminator.load_state_dict(state["discriminator"])

    @torch.enable_grad()
    def play(self) -> dict[str, Any]:
        """Train the networks in turn, and return the new state."""
        options = self.options
        turns: list[tuple[list[Any], Any]] = [
            (list(self.discriminator.parameters()), self._discriminator_loss)
        ]
        if self.negatives == "generator":
            turns.append((self.generator, self._generator_loss))
        optimizers = [
            torch.optim.Adam(
                weights, options.learning_rate, weight_decay=options.weight_decay, fused=True
            )
            for weights, _ in turns
        ]
        for _ in range(options.alternations):
            for optimizer, (_, loss) in zip(optimizers, turns, strict=True):
                for _ in range(options.steps):
                    optimizer.zero_grad()
                    loss(self.features.draw(self.positives, options.batch_size)).backward()
                    optimizer.step()
        return {
            "discriminator": dict(self.discriminator.state_dict()),
            "generator": [weight.detach() for weight in self.generator],
            "baseline": float(self.baseline),
        }

    def _negatives(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A corruption's features (R, d + 1) for each seed, and its log probability (R,)."""
        count = 1 if self.negatives == "random" else self.options.corruptions
        differences, scores = self.features.corrupt(rows, count)
        policy = log_policy(self.generator, differences)
        if self.negatives == "generator":
            picks = sample(policy, self.features.uniform(len(rows), 1))[:, 0]
        else:
            picks = scores.argmax(1)
        picked = torch.arange(len(rows), device=rows.device), picks
        return self.features.standardise(differences[picked], scores[picked]), policy[picked]

    def _discriminator_loss(self, rows: Tensor) -> Tensor:
        """Cross-entropy of positives against picked corruptions."""
        with torch.no_grad():
            negatives, _ = self._negatives(rows)
        right, wrong = self.discriminator(self.features.seeds[rows]), self.discriminator(negatives)
        return (softplus(-right) + softplus(wrong)).mean()

    def _generator_loss(self, rows: Tensor) -> Tensor:
        """REINFORCE, with the discriminator's loss on the pick as the reward."""
        negatives, chosen = self._negatives(rows)
        with torch.no_grad():
            rewards = softplus(self.discriminator(negatives))
        loss = reinforce_loss(chosen, rewards, self.baseline)
        self.baseline = self.baseline.lerp(rewards.mean(), 0.2)
        return loss
