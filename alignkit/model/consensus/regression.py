"""The conditional logit that weighs the features.

Each end of a held-out seed chooses among its candidates i, or none of them, with

    P(i) = exp(w . x_i + offset_i) / (1 + sum_j exp(w . x_j + offset_j))
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER


class Choices(NamedTuple):
    """G choices of a partner among R candidates in all.

    Attributes:
        features: (R, F).
        offsets: (R,) the log of the chance that the candidate is not taken by another node.
        group: (R,) the choice that each belongs to, ascending.
        chosen: (R,) whether it is the partner. A choice without one is "none of these".
        counts: (G,) how many observations each choice stands for.
    """

    features: Floats
    offsets: Floats
    group: Ints
    chosen: Mask
    counts: Floats

    def without_partners(self) -> "Choices":
        """The decoys: the same choices, as nodes with no partner would face them."""
        rivals = ~self.chosen
        features, offsets = self.features[rivals], self.offsets[rivals]
        return Choices(features, offsets, self.group[rivals], self.chosen[rivals], self.counts)

    def probabilities(self, weights: Floats) -> Floats:
        """(R,) the chance that each candidate is chosen."""
        odds = np.exp(np.minimum(self.features @ weights + self.offsets, 30))
        return odds / (1 + np.bincount(self.group, odds))[self.group]


def joined(parts: list[Choices]) -> Choices:
    firsts = np.cumsum([0, *(len(part.counts) for part in parts)])
    moved = (part._replace(group=part.group + at) for part, at in zip(parts, firsts, strict=False))
    return Choices(*map(np.concatenate, zip(*moved, strict=True)))


def fit_weights(weights: Floats, defaults: Floats, choices: Choices, steps: int = 2) -> Floats:
    """Newton steps on the log-likelihood, less an L2 penalty on the distance from `defaults`."""
    features, offsets, group, chosen, counts = choices
    features, rows = features.astype(float), np.arange(len(group))
    by_choice = sp.csr_array((np.ones(len(group)), (group, rows)), (len(counts), len(group)))
    observed = (counts[group] * chosen) @ features

    def evaluate(tried: Floats) -> tuple[float, Floats]:
        logits = features @ tried + offsets
        peak = np.zeros(len(counts))
        np.maximum.at(peak, group, logits)
        odds = np.exp(logits - peak[group])
        totals = np.exp(-peak) + by_choice @ odds
        penalty = HYPER.l2_penalty / 2 * np.square(tried - defaults).sum()
        return observed @ tried - counts @ (peak + np.log(totals)) - penalty, odds / totals[group]

    fit, shares = evaluate(weights)
    for _ in range(steps):
        weighted = shares[:, None] * features
        expected = by_choice @ weighted
        gradient = observed - counts @ expected - HYPER.l2_penalty * (weights - defaults)
        curvature = (weighted.T * counts[group]) @ features - (expected.T * counts) @ expected
        step = np.linalg.solve(curvature + HYPER.l2_penalty * np.eye(len(weights)), gradient)
        for length in 0.5 ** np.arange(8):
            new_fit, new_shares = evaluate(weights + length * step)
            if new_fit >= fit:
                weights, fit, shares = weights + length * step, new_fit, new_shares
                break
    return weights
