"""What only rank 0 does between rounds: filter seeds, propose pairs, validate, and checkpoint."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from pytorch_lightning.utilities import move_data_to_device

from alignkit.arrays import Floats, Mask
from alignkit.core.contracts import NoiseHandler, PseudoLabeler
from alignkit.core.errors import AlignkitError, InputError
from alignkit.core.pairs import among
from alignkit.training import checkpoint
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.evidence import evidence_of
from alignkit.training.options import TrainerOptions
from alignkit.training.seed_filtering import Log, Row, TrainingRecord, checked_judgement
from alignkit.training.self_training import PseudoLabels, propose
from alignkit.training.validation import Validation, rounds_since_best


class Leader:
    """A plain object and no module, so that the handler's networks stay outside DDP."""

    def __init__(
        self,
        encoder: TrainableEncoder,
        sampler: Sampler,
        handler: NoiseHandler,
        labeler: PseudoLabeler | None,
        options: TrainerOptions,
        seed: int,
        path: Path | None,
        log: Log | None,
        origin: Path | None = None,
    ) -> None:
        """Goes on from the checkpoint at `path`, or else from another run's at `origin`."""
        self.encoder, self.sampler, self.handler, self.labeler = encoder, sampler, handler, labeler
        self.options, self.seed, self.path, self.log = options, seed, path, log
        self.validation = Validation(encoder.problem, options, seed)
        self.held = self._hold_out()
        # Once the held-out seeds are memorised too, no fair positives are left to filter by.
        rejoin = min(options.rejoin_rounds, options.rounds - 1) if self.held.any() else 0
        self.filtered_rounds = options.rounds - rejoin
        self.labels = PseudoLabels.empty(encoder.problem) if labeler else None
        self.labelled_after = self.new_labels = 0
        self.best: checkpoint.State | None = None
        #: The part of the checkpoint that every rank needs.
        self.saved = checkpoint.load(path) if path else None
        borrowed = checkpoint.load(origin) if origin and not self.saved else None
        self.saved = dict(borrowed) if borrowed else self.saved
        self.record = self._resume(self.saved) if self.saved else self._start()
        if borrowed and path:
            checkpoint.save(borrowed, path)

    def _start(self) -> TrainingRecord:
        judgement, seeds = checked_judgement(self.handler), self.encoder.problem.seeds
        if (judgement.weights * ~self.validation.withheld).any():
            return TrainingRecord(judgement)
        cause = (
            f"{type(self.handler).__name__} starts by believing none of the {len(seeds):,}"
            if len(seeds)
            else "none were given"
        )
        raise InputError(
            f"{type(self.encoder).__name__} has no seed to train on: {cause}. "
            "Give pairs known to be right with --trusted, or use the robust recipe."
        )

    def _resume(self, saved: checkpoint.State) -> TrainingRecord:
        reached = -(-saved["step"] // self.options.steps_per_round)
        if reached > self.options.rounds:
            raise InputError(
                f"Cannot resume with trainer.rounds={self.options.rounds}: the checkpoint has "
                f"reached round {reached}. Ask for at least as many, or start in a new folder."
            )
        if reached > saved["judgements"]:  # the held-out seeds have rejoined, which is for good
            self.filtered_rounds = saved["judgements"]
        self.handler.load_state_dict(saved.pop("handler"))
        if self.labeler and (labels := saved.pop("pseudo_labels", None)):
            self.labeler.load_state_dict(saved.pop("pseudo_labeler"))
            self.labels = PseudoLabels(labels["pairs"].numpy(), labels["weights"].numpy())
            self.labelled_after, self.new_labels = labels["after"], labels["new"]
        self.best = saved.pop("best", None)
        judgement = checkpoint.unpack(saved.pop("judgement"), self.encoder.problem.shape)
        kept = {number: mask.numpy() for number, mask in saved.pop("kept", {}).items()}
        return TrainingRecord(judgement, saved.pop("history"), saved["step"], kept=kept)

    def save(self, shared: checkpoint.State) -> None:
        if not self.path:
            return
        own = {
            "handler": self.handler.state_dict(),
            "judgement": checkpoint.pack(self.record.judgement),
            "history": self.record.history,
            "kept": {number: torch.from_numpy(mask) for number, mask in self.record.kept.items()},
            "judgements": self.filtered_rounds,
            "best": self.best,
        }
        if self.labeler and self.labels:
            own["pseudo_labeler"] = self.labeler.state_dict()
            own["pseudo_labels"] = {
                **{name: torch.from_numpy(array) for name, array in vars(self.labels).items()},
                "after": self.labelled_after,
                "new": self.new_labels,
            }
        checkpoint.save(shared | own, self.path)

    def report(self) -> None:
        if self.log:
            self.log(self.record)

    def _hold_out(self) -> Mask:
        trusted = self.encoder.problem.seeds.trusted & ~self.validation.withheld
        held = np.zeros_like(trusted)
        if self.encoder.memorises and self.handler.learns and self.options.holdout:
            rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(trusted))
            count = min(max(1, round(self.options.holdout * len(rows))), len(rows) - 1)
            held[rows[:count]] = True
        return held

    def anchors(self) -> Floats:
        """(M,) the weights for the coming round."""
        weights = self.record.judgement.weights * ~self.validation.withheld
        return weights * ~self.held if len(self.record.history) < self.filtered_rounds else weights

    def begin_round(self) -> tuple[Floats, PseudoLabels | None]:
        """What the round trains on. Proposing now spares the last round a search for nothing."""
        anchors, done = self.anchors(), len(self.record.history)
        due = self.labeler and done > self.labelled_after and done >= self.labeler.options.after
        if due and self.labeler and self.labels:
            before, scores = self.labels.filled, self.encoder.eval().encode(anchors)
            self.labels, self.labelled_after = propose(self.labeler, scores, anchors), done
            self.new_labels = int((~among(self.labels.filled, before)).sum())
            self.encoder.train()
        return anchors, self.labels

    def finish_round(self, step: int, loss: float, logged: Row) -> Row:
        """Validate, filter the seeds and let the sampler learn. Gives the history's new row."""
        done, anchors = len(self.record.history), self.anchors()
        fair = self.held if self.held.any() else self.encoder.problem.seeds.trusted
        rounds = max(self.filtered_rounds, done + 1)
        evidence = evidence_of(self.encoder, self.sampler, self.seed, done, rounds, anchors, fair)
        figures = {"step": step, "loss": loss, **logged}
        if self.labels:
            figures["pseudo_labels"] = len(self.labels.filled)
            figures["new_pseudo_labels"] = self.new_labels
        self.encoder.eval()
        if len(self.validation.pairs):
            figures |= self.validation.metrics(self.encoder.encode(anchors))
        if self.handler.revises and done < self.filtered_rounds:
            self.record.judgement = checked_judgement(self.handler, evidence)
        self.sampler.learn(evidence)
        self.encoder.train()
        self.record.add_round(self.handler, figures)
        if not (self.record.judgement.weights * ~self.validation.withheld).any():
            raise AlignkitError(
                f"{type(self.handler).__name__} rejected every seed in round {done + 1}, which "
                "leaves nothing to train on. Give pairs known to be right with --trusted."
            )
        if self.options.keeps_best and not rounds_since_best(self.record.history):
            weights = move_data_to_device(self.encoder.state_dict(), torch.device("cpu"))
            self.best = {
                "encoder": deepcopy(weights),
                "judgement": checkpoint.pack(self.record.judgement),
            }
        return self.record.history[-1]

    def stops_early(self) -> bool:
        return self.validation.out_of_patience(self.record.history)

    def restore_best(self) -> None:
        if self.best:
            self.encoder.load_state_dict(self.best["encoder"])
            shape = self.encoder.problem.shape
            self.record.judgement = checkpoint.unpack(self.best["judgement"], shape)
