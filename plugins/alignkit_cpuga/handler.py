"""The steps of CPUGA's Algorithm 1 that follow each round of the encoder's training."""

from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.special import expit
from torch import nn

from alignkit import InputError, Judgement, NoiseHandler, PairFeatures, Problem, SeedEvidence
from alignkit.arrays import Floats, Mask
from alignkit_cpuga.among_seeds import discriminate, unflattered
from alignkit_cpuga.curriculum import pace, self_paced_scores
from alignkit_cpuga.prior import ClassPrior
from alignkit_cpuga.risk import non_negative_risk
from alignkit_cpuga.witnesses import witnessed

#: Outside this range of priors, a discriminator tends to give all pairs one answer.
USABLE_PRIORS = 0.1, 0.5
#: A stronger penalty does the same, by driving all weights to zero.
MOST_DECAY = 0.15
RANDOM_PAIRS = 2048
#: With fewer fair seeds, the bound on the error of their scores' distribution exceeds 0.3.
LEAST_FAIR = 20


class Cpuga(NoiseHandler):
    """Learns from trusted and unlabelled pairs, and admits seeds from easy to hard."""

    class Options(NoiseHandler.Options):
        unlabelled_pairs: Literal["random", "seeds"] = "random"
        """Random pairs, as in the paper; or the untrusted seeds, set against their rivals."""
        witnesses: bool = True
        """Among seeds, also count the believed pairs that are next to both of a seed's nodes."""
        curriculum: bool = True
        """Lower the threshold from a + b to a over the rounds. If off, it is a throughout."""
        least_confidence: float = Field(0.5, gt=0, lt=1)
        """Sets a: the score at which a seed is right with this probability."""
        start_quantile: float = Field(0.5, ge=0, le=1)
        """Sets a + b: this quantile of the trusted pairs' scores."""
        a: NonNegativeFloat | None = None
        """A fixed last threshold, in place of `least_confidence`. The paper's is 15."""
        b: NonNegativeFloat | None = None
        """A fixed fall of the threshold, in place of `start_quantile`. The paper's is 8."""
        c: PositiveFloat | None = None
        """Rounds in which the threshold falls by a factor e. Unset: a quarter of the run."""
        prior: float | None = Field(None, gt=0, lt=1)
        """A fixed class prior, clipped to [0.1, 0.5] among random pairs. Unset: estimated."""
        prior_steps: PositiveInt = 20
        """Steps of variational inference in a round."""
        prior_learning_rate: PositiveFloat = 0.05
        """Adam's step size for those. The paper's is 0.0005."""
        hidden: tuple[PositiveInt, ...] = (100, 30)
        """The widths of the discriminator's hidden layers."""
        add_score: bool = False
        """Add the encoder's own score to the discriminator's logit. It helps if few are trusted."""
        steps: NonNegativeInt = 30
        """Steps of the discriminator in a round. 0 freezes it at its start."""
        learning_rate: PositiveFloat = 0.005
        """Adam's step size for the discriminator."""
        weight_decay: NonNegativeFloat = 4.0
        """The penalty on the discriminator's weights, divided by the number of trusted pairs."""
        positives: PositiveInt = 128
        """Positive pairs in a batch."""
        unlabelled: PositiveInt = 512
        """Unlabelled pairs in a batch, drawn afresh for each."""

    learns = True

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not problem.seeds.trusted.any():
            raise InputError(
                "The noise handler 'cpuga' learns from trusted pairs, and there are none. "
                "Give some with --trusted, or set noise_handler=consensus, which needs none."
            )
        self.state: dict[str, Any] = {}
        self._witnesses: Floats | None = None

    def state_dict(self) -> dict[str, Any]:
        return dict(self.state)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = dict(state)

    def judge(self, evidence: SeedEvidence) -> Judgement:
        if self.options.unlabelled_pairs == "seeds":
            return self._judge_among_seeds(evidence)
        features, trusted = (
            PairFeatures(evidence, self.problem, self.seed),
            self.problem.seeds.trusted,
        )
        selected = (evidence.weights > 0.5) & ~trusted
        with features.seeded(), torch.enable_grad():
            prior = self.options.prior or self._estimate_prior(features, evidence.fair)
            used = self._usable(prior)
            discriminator = self._train(features, evidence.fair, selected, used)
        scores = self_paced_scores(self._logits(features, discriminator))
        chances = features.probabilities(discriminator)
        threshold = self._threshold(scores, chances, evidence)
        clipped = f"noise_handler.prior={prior:g} is outside the usable range: {used:g} was used."
        return Judgement(
            (trusted | (scores > threshold)).astype(np.float32),
            features.confidence(chances, self.state),
            {"threshold": threshold, "prior": used, "unclipped_prior": prior},
            warnings=(clipped,) if self.options.prior not in (None, used) else (),
        )

    def _judge_among_seeds(self, evidence: SeedEvidence) -> Judgement:
        options, untrusted = self.options, ~self.problem.seeds.trusted
        if not untrusted.any():
            return self.start()
        if self._witnesses is None:  # they depend on the seeds alone
            none = np.empty((len(untrusted), 0), np.float32)
            self._witnesses = witnessed(self.problem, evidence.fair) if options.witnesses else none
        features = unflattered(evidence, self.problem, self.state, self._witnesses)
        logits, prior = discriminate(
            features, evidence.fair, untrusted, options.prior, options.steps, options.weight_decay
        )
        scores, chances = self_paced_scores(logits), expit(logits)
        threshold = self._threshold(scores, chances, evidence)
        passed = scores > threshold
        self.state["passed"] = torch.from_numpy(passed) | self.state.get("passed", False)
        few = (
            f"The noise handler 'cpuga' had only {evidence.fair.sum()} of the trusted pairs to "
            "learn from, so its verdicts on the seeds are unsure. Give more with --trusted, or "
            "set noise_handler=consensus, which needs none."
        )
        return Judgement(
            passed.astype(np.float32),
            chances,
            {"threshold": threshold, "prior": prior},
            warnings=(few,) if evidence.fair.sum() < LEAST_FAIR else (),
        )

    def _estimate_prior(self, features: PairFeatures, fair: Mask) -> float:
        options = self.options
        # The mixture's priors are for coordinates of unit variance.
        scale = (features.seeds.shape[1] - 1) ** 0.5
        seeds = features.seeds[:, :-1] * scale
        positive = seeds[torch.from_numpy(fair)]

        def unlabelled() -> torch.Tensor:
            return features.unlabelled(options.unlabelled)[:, :-1] * scale

        mixture = ClassPrior(positive, unlabelled())
        if "mixture" in self.state:
            mixture.load_state_dict(self.state["mixture"])
        optimizer = torch.optim.Adam(mixture.parameters(), options.prior_learning_rate, fused=True)
        for _ in range(options.prior_steps):
            batch = torch.cat([seeds[features.draw(fair, options.positives)], unlabelled()])
            optimizer.zero_grad()
            mixture.loss(batch).backward()
            optimizer.step()
        self.state["mixture"] = dict(mixture.state_dict())
        return mixture.estimate(positive)

    def _usable(self, prior: float) -> float:
        """An estimate far above the trusted pairs' share of its batch is a mixture that failed."""
        options = self.options
        if options.prior is None:
            prior = min(prior, options.positives / (options.positives + options.unlabelled))
        return float(np.clip(prior, *USABLE_PRIORS))

    def _train(self, features: PairFeatures, fair: Mask, selected: Mask, prior: float) -> nn.Module:
        options, saved = self.options, self.state.get("discriminator")
        # A saved network says which it is: those of the first release all add the score.
        adds = saved["0.weight"].shape[1] == features.seeds.shape[1] if saved else options.add_score
        discriminator = features.network(options.hidden, adds)
        if saved:
            discriminator.load_state_dict(saved)
        optimizer = torch.optim.Adam(
            discriminator.parameters(),
            options.learning_rate,
            weight_decay=min(options.weight_decay / int(fair.sum()), MOST_DECAY),
            fused=True,
        )
        for _ in range(options.steps):
            batches = (
                features.seeds[features.draw(fair | selected, options.positives)],
                features.seeds[features.draw(fair, options.positives)],
                features.unlabelled(options.unlabelled),
            )
            augmented, trusted, unlabelled = map(discriminator, batches)
            optimizer.zero_grad()
            # Dividing by the prior keeps weight decay from winning when the prior is small.
            (non_negative_risk(augmented, trusted, unlabelled, prior) / prior).backward()
            optimizer.step()
        self.state["discriminator"] = dict(discriminator.state_dict())
        return discriminator

    @torch.no_grad()
    def _logits(self, features: PairFeatures, discriminator: nn.Module) -> Floats:
        """(M,) the seeds' logits, with 0 where one random pair in twenty lies higher.

        A logit's level drifts from round to round. Were it left to, a rise would carry every
        seed over a threshold that may only fall. A fixed `a` is meant for the raw logit.
        """
        logits = discriminator(features.seeds)
        if self.options.a is None:
            logits -= discriminator(features.unlabelled(RANDOM_PAIRS)).quantile(0.95)
        return logits.cpu().numpy()

    def _threshold(self, scores: Floats, chances: Floats, evidence: SeedEvidence) -> float:
        a, b, c = self.options.a, self.options.b, self.options.c
        if a is None:  # `chances` rise with the scores
            a = scores[chances < self.options.least_confidence].max(initial=0)
        if b is None:
            b = max(0, np.quantile(scores[evidence.fair], self.options.start_quantile) - a)
        if not self.options.curriculum or evidence.rounds == 1:
            return float(a)
        # a and b follow the discriminator's scale as it learns, but the threshold never rises.
        paced = pace(evidence.round, a, b, c or (evidence.rounds - 1) / 4)
        self.state["threshold"] = min(paced, self.state.get("threshold", paced))
        return self.state["threshold"]
