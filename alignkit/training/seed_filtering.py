"""Asks the noise handler about the seeds. Nothing here needs torch until features are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.contracts import Encoder, Judgement, NoiseHandler, SeedEvidence
from alignkit.core.errors import AlignkitError
from alignkit.core.problem import Problem
from alignkit.search import VectorScores

if TYPE_CHECKING:
    from torch import Tensor, device

Row = dict[str, float]
#: Takes the record so far.
Log = Callable[["TrainingRecord"], None]
#: The features (P, d) and scores (P,) of P sources and targets, under one set of anchors.
View = Callable[["Tensor", "Tensor"], tuple["Tensor", "Tensor"]]

FOLDS = 5


@dataclass(eq=False)
class TrainingRecord:
    """The latest judgement, and a row of figures for each round that led to it.

    Attributes:
        sampled: whether the encoder drew from the sampler.
        kept: by round, which of the seeds (M,) were kept after it, for the evaluator to score.
    """

    judgement: Judgement
    history: list[Row] = field(default_factory=list)
    resumed_from_step: int = 0
    sampled: bool = False
    kept: dict[int, Mask] = field(default_factory=dict)

    def add_round(self, handler: NoiseHandler, figures: Row) -> None:
        number = len(self.history) + 1
        self.kept[number] = self.judgement.weights > 0.5
        admitted = int(self.kept[number][~handler.problem.seeds.trusted].sum())
        row = {"round": number, **figures, "admitted": admitted}
        self.history.append(row | {k: float(v) for k, v in self.judgement.metrics.items()})


@dataclass(eq=False)
class HiddenEvidence(SeedEvidence):
    """Splits the seeds into folds, and reads each pair with its fold left out of the anchors.

    Other pairs are read through the same folds, or a handler could tell them from seeds by that.

    Attributes:
        encode: gives the encoder's scores of all pairs under some anchors.
        vectors: gives both graphs' vectors under some anchors.
        loss: gives the losses of some rows of the seeds under some anchors, if there is a loss.
    """

    problem: Problem
    view: Callable[[Floats], View]
    folds: int
    seed: int
    round: int
    rounds: int
    weights: Floats
    fair: Mask
    device: "device | str" = "cpu"
    encode: Callable[[Floats], VectorScores] | None = None
    vectors: Callable[[Floats], tuple["Tensor", "Tensor"]] | None = None
    loss: Callable[[Floats, Ints], "Tensor"] | None = None

    @cached_property
    def _source_folds(self) -> Ints:
        seeded = np.unique(self.problem.seeds.pairs[:, 0])
        random = np.random.default_rng([self.seed, self.round])
        folds = np.arange(self.problem.source.size) % self.folds
        folds[seeded] = random.permutation(len(seeded)) % self.folds
        return folds

    def _parts(self) -> Iterator[tuple[Ints, Floats]]:
        """Each fold's rows of the seeds, and the anchors under which they are read."""
        folds = self._source_folds[self.problem.seeds.pairs[:, 0]]
        for fold in range(self.folds):
            anchors = self.weights * (folds != fold) if self.folds > 1 else self.weights
            yield np.flatnonzero(folds == fold), anchors

    @cached_property
    def _views(self) -> list[View]:
        return [self.view(anchors) for _, anchors in self._parts()]

    @cached_property
    def _claims(self) -> list["Tensor"]:
        """For each side, (n,) numbers whose greater names a pair's fold: a seed's source wins."""
        import torch

        sources, targets = self.problem.seeds.pairs[np.argsort(self.weights, kind="stable")].T
        by_source, by_target = self._source_folds.copy(), np.full(self.problem.target.size, -1)
        by_target[targets] = by_source[sources] + self.folds
        by_source[sources] += 2 * self.folds
        return [torch.as_tensor(claims, device=self.device) for claims in (by_source, by_target)]

    def seeds(self) -> tuple["Tensor", "Tensor"]:
        import torch

        return self.pairs(*torch.as_tensor(self.problem.seeds.pairs, device=self.device).T)

    def embeddings(self) -> tuple["Tensor", "Tensor"]:
        import torch

        with torch.no_grad():
            return self.vectors(self.weights) if self.vectors else super().embeddings()

    def losses(self) -> "Tensor":
        import torch

        if self.loss is None:
            return super().losses()
        losses = torch.empty(len(self.weights), device=self.device)
        for rows, anchors in self._parts():
            if len(rows):
                losses[rows] = self.loss(anchors, rows).float()
        return losses

    def scores(self) -> Iterator[tuple[Ints, VectorScores]]:
        if self.encode is None:
            return super().scores()
        return ((rows, self.encode(anchors)) for rows, anchors in self._parts() if len(rows))

    def pairs(self, sources: "Tensor", targets: "Tensor") -> tuple["Tensor", "Tensor"]:
        import torch

        sources, targets = torch.broadcast_tensors(sources.to(self.device), targets.to(self.device))
        shape, sources, targets = sources.shape, sources.flatten(), targets.flatten()
        with torch.no_grad():
            if self.folds == 1:
                features, scores = self._views[0](sources, targets)
            else:
                folds = self._claims[0][sources].maximum(self._claims[1][targets]) % self.folds
                rows = [(folds == fold).nonzero()[:, 0] for fold in range(self.folds)]
                parts = [v(sources[r], targets[r]) for v, r in zip(self._views, rows, strict=True)]
                order = torch.cat(rows).argsort()
                features, scores = (torch.cat(part)[order] for part in zip(*parts, strict=True))
        return features.reshape(*shape, features.shape[1]), scores.reshape(shape)


def checked_judgement(handler: NoiseHandler, evidence: SeedEvidence | None = None) -> Judgement:
    """The handler's judgement, or its first weights, checked and with trusted seeds at 1."""
    judgement = handler.start() if evidence is None else handler.judge(evidence)
    method = f"{type(handler).__name__}.{'start' if evidence is None else 'judge'}"
    if not isinstance(judgement, Judgement):
        raise AlignkitError(f"{method} returned {type(judgement).__name__}, not a Judgement.")
    trusted = handler.problem.seeds.trusted

    def checked(name: str, given: Floats) -> Floats:
        values = np.asarray(given, np.float32)
        if values.shape != trusted.shape:
            raise AlignkitError(
                f"{method} returned {name} of shape {values.shape}; "
                f"it must return one for each seed, shape {trusted.shape}."
            )
        if not ((values >= 0) & (values <= 1)).all():
            raise AlignkitError(f"{method} returned {name} that are NaN or outside [0, 1].")
        return np.where(trusted, np.float32(1), values)

    confidence = judgement.confidence
    return replace(
        judgement,
        weights=checked("weights", judgement.weights),
        confidence=None if confidence is None else checked("confidences", confidence),
    )


def filter_seeds(
    encoder: Encoder, handler: NoiseHandler, rounds: int, seed: int, log: Log | None = None
) -> TrainingRecord:
    """The rounds for an encoder with no parameters: only its anchors change between them."""
    record, problem = TrainingRecord(checked_judgement(handler)), handler.problem
    for round_ in range(rounds if handler.revises else 0):
        weights, view = record.judgement.weights, partial(_encoded_view, encoder)
        evidence = HiddenEvidence(
            problem, view, FOLDS, seed, round_, rounds, weights, fair=problem.seeds.trusted
        )
        evidence.encode, evidence.vectors = encoder.encode, partial(_encoded_vectors, encoder)
        record.judgement = checked_judgement(handler, evidence)
        record.add_round(handler, {})
        if log:
            log(record)
    return record


def _encoded_vectors(encoder: Encoder, anchors: Floats) -> tuple["Tensor", "Tensor"]:
    import torch

    vectors = encoder.encode(anchors)
    return torch.tensor(vectors.source), torch.tensor(vectors.target)


def _encoded_view(encoder: Encoder, anchors: Floats) -> View:
    import torch

    vectors = encoder.encode(anchors)

    def view(sources: "Tensor", targets: "Tensor") -> tuple["Tensor", "Tensor"]:
        rows, columns = sources.numpy(), targets.numpy()
        features = np.abs(vectors.source[rows] - vectors.target[columns])
        return torch.as_tensor(features).float(), torch.as_tensor(vectors.at(rows, columns))

    return view
