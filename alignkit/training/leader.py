"""What only rank 0 does: judge the seeds between rounds, and keep the checkpoint."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from alignkit.arrays import Floats, Mask
from alignkit.core.contracts import NoiseHandler
from alignkit.core.errors import AlignkitError, InputError
from alignkit.training import checkpoint
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.options import TrainerOptions
from alignkit.training.seed_filtering import FOLDS, HiddenEvidence, Log, Outcome, View, verdict


class Leader:
    """A plain object and no module, so that the handler's networks stay outside DDP."""

    def __init__(
        self,
        encoder: TrainableEncoder,
        sampler: Sampler,
        handler: NoiseHandler,
        options: TrainerOptions,
        seed: int,
        path: Path | None,
        log: Log | None,
    ) -> None:
        self.encoder, self.sampler, self.handler = encoder, sampler, handler
        self.options, self.seed, self.path, self.log = options, seed, path, log
        self.held = self._hold_out()
        # Once the held-out seeds are memorised too, no fair positives are left to judge by.
        rejoin = min(options.rejoin_rounds, options.rounds - 1) if self.held.any() else 0
        self.judgements = options.rounds - rejoin
        #: The part of the checkpoint that every rank needs.
        self.saved = checkpoint.load(path) if path else None
        self.outcome = self._resume(self.saved) if self.saved else self._start()

    def _start(self) -> Outcome:
        judgement, seeds = verdict(self.handler), self.encoder.problem.seeds
        if judgement.weights.any():
            return Outcome(judgement)
        cause = (
            f"{type(self.handler).__name__} starts by believing none of the {len(seeds):,}"
            if len(seeds)
            else "none were given"
        )
        raise InputError(
            f"{type(self.encoder).__name__} has no seed to train on: {cause}. "
            "Give pairs known to be right with --trusted, or use the robust recipe."
        )

    def _resume(self, saved: checkpoint.State) -> Outcome:
        reached = -(-saved["step"] // self.options.steps_per_round)
        if reached > self.options.rounds:
            raise InputError(
                f"Cannot resume with trainer.rounds={self.options.rounds}: the checkpoint has "
                f"reached round {reached}. Ask for at least as many, or start in a new folder."
            )
        if (
            reached > saved["judgements"]
        ):  # the held-out seeds have rejoined, which cannot be undone
            self.judgements = saved["judgements"]
        self.handler.load_state_dict(saved.pop("handler"))
        judgement = checkpoint.unpack(saved.pop("judgement"), self.encoder.problem.shape)
        return Outcome(judgement, saved.pop("history"), saved["step"])

    def save(self, shared: checkpoint.State) -> None:
        if self.path:
            own = {
                "handler": self.handler.state_dict(),
                "judgement": checkpoint.pack(self.outcome.judgement),
                "history": self.outcome.history,
                "judgements": self.judgements,
            }
            checkpoint.save(shared | own, self.path)

    def report(self) -> None:
        if self.log:
            self.log(self.outcome.history)

    def _hold_out(self) -> Mask:
        trusted = self.encoder.problem.seeds.trusted
        held = np.zeros_like(trusted)
        if self.encoder.memorises and self.handler.learns and self.options.holdout:
            rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(trusted))
            count = min(max(1, round(self.options.holdout * len(rows))), len(rows) - 1)
            held[rows[:count]] = True
        return held

    def anchors(self) -> Floats:
        """(M,) the weights for the coming round."""
        weights = self.outcome.judgement.weights
        return weights * ~self.held if len(self.outcome.history) < self.judgements else weights

    def finish_round(self, step: int, loss: float) -> None:
        """Let the handler judge and the sampler learn, and add the round to the history."""
        done, problem = len(self.outcome.history), self.encoder.problem
        anchored = type(self.encoder).set_anchors is not TrainableEncoder.set_anchors
        evidence = HiddenEvidence(
            problem,
            self._view,
            folds=FOLDS if anchored else 1,
            seed=self.seed,
            round=done,
            rounds=max(self.judgements, done + 1),
            weights=self.anchors(),
            fair=self.held if self.held.any() else problem.seeds.trusted,
            device=next(self.encoder.parameters()).device,
        )
        self.encoder.eval()
        if self.handler.revises and done < self.judgements:
            self.outcome.judgement = verdict(self.handler, evidence)
        self.sampler.learn(evidence)
        self.encoder.train()
        self.outcome.record(self.handler, step=step, loss=loss)
        if not self.outcome.judgement.weights.any():
            raise AlignkitError(
                f"{type(self.handler).__name__} rejected every seed in round {done + 1}, which "
                "leaves nothing to train on. Give pairs known to be right with --trusted."
            )

    def _view(self, anchors: Floats) -> View:
        encoder, shape = self.encoder, self.encoder.problem.shape
        device = next(encoder.parameters()).device
        encoder.set_anchors(torch.as_tensor(anchors, device=device))
        source, target = encoder(torch.arange(sum(shape), device=device)).clone().split(shape)

        def view(sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
            left, right = source.index_select(0, sources), target.index_select(0, targets)
            return (left - right).abs_(), encoder.score(left, right)

        return view
