"""The discriminator's loss."""

from torch import Tensor


def non_negative_risk(
    augmented: Tensor, trusted: Tensor, unlabelled: Tensor, prior: float
) -> Tensor:
    """Eq. 19 for logits of Y^T, Y+ and U, under the sigmoid loss l(t, z) = 1 / (1 + exp(z t)).

    Selected seeds are in Y^T but not in Y+: they are biased towards high logits, and would make
    the risk on negatives look too small.
    """
    on_negatives = unlabelled.sigmoid().mean() - prior * trusted.sigmoid().mean()
    return prior * (-augmented).sigmoid().mean() + on_negatives.relu()
