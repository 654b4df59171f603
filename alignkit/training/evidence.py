"""What an encoder in training shows the noise handler and the sampler."""

import torch
from torch import Tensor

from alignkit.arrays import Floats, Ints, Mask
from alignkit.training.batches import Batches
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.seed_filtering import FOLDS, HiddenEvidence, View


def evidence_of(
    encoder: TrainableEncoder,
    sampler: Sampler,
    seed: int,
    round_: int,
    rounds: int,
    weights: Floats,
    fair: Mask,
) -> HiddenEvidence:
    """Reading it changes the encoder's anchors, which the next round has to set again."""
    shape, device = encoder.problem.shape, next(encoder.parameters()).device

    def vectors(anchors: Floats) -> tuple[Tensor, Tensor]:
        encoder.set_anchors(torch.as_tensor(anchors, device=device))
        source, target = encoder(torch.arange(sum(shape), device=device)).clone().split(shape)
        return source, target

    def view(anchors: Floats) -> View:
        source, target = vectors(anchors)

        def read(sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
            left, right = source.index_select(0, sources), target.index_select(0, targets)
            return (left - right).abs_(), encoder.score(left, right)

        return read

    def loss(anchors: Floats, rows: Ints) -> Tensor:
        weights, chosen = (torch.as_tensor(array, device=device) for array in (anchors, rows))
        return Batches(encoder, sampler, seed).seed_losses(weights, chosen, round_)

    anchored = type(encoder).set_anchors is not TrainableEncoder.set_anchors
    folds = FOLDS if anchored else 1
    state = seed, round_, rounds, weights, fair, device
    return HiddenEvidence(encoder.problem, view, folds, *state, encoder.encode, vectors, loss)
