"""Fits the constants to held-out seeds, some of which are wrong.

A right seed (u, v) is drawn with the probability P(u, v) that consensus gave it unseen. A wrong
one is drawn by chance q: a random node, or, for a share `near` of them, one of u's candidates.

    likelihood of a seed = right P(u, v) + (1 - right) q(u, v)
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from alignkit.arrays import Floats, Ints, Mask

STIFFNESS = 3.0  # the precision of the Gaussian prior that holds the weights near their defaults


class HeldOut(NamedTuple):
    """For each of M seeds, (M,).

    Attributes:
        probability: P(u, v), without the seed's own vote.
        random, nearby: the two parts of q.
        hint: the log-odds of the user's or a handler's confidence, less their mean.
    """

    probability: Floats
    random: Floats
    nearby: Floats
    hint: Floats
    trusted: Mask


class Choices(NamedTuple):
    """G choices of a partner among R candidates in all: one for each end of each held-out seed.

    Attributes:
        features: (R, F).
        offsets: (R,) the log of the chance that the candidate is not taken by another node.
        group: (R,) the choice that each belongs to.
        chosen: (R,) whether it is the seed's other end. A choice without one is "none of these".
        seed: (G,) the position of each choice's seed in `HeldOut`.
        partnerless: (G,) the odds that a node like the one that chooses has no partner at all.
    """

    features: Floats
    offsets: Floats
    group: Ints
    chosen: Mask
    seed: Ints
    partnerless: Floats


@dataclass(frozen=True)
class Noise:
    """The model of the seeds. `heed` is the slope on `HeldOut.hint`."""

    log_odds: float = 0.0
    heed: float = 0.5
    near: float = 0.01

    def prior(self, hint: Floats) -> Floats:
        """Each seed's chance of being right, before looking at the graphs."""
        return expit(self.log_odds + self.heed * hint)

    def chance(self, random: Floats, nearby: Floats) -> Floats:
        return (1 - self.near) * random + self.near * nearby

    def posterior(self, seeds: HeldOut) -> Floats:
        prior = self.prior(seeds.hint)
        right = prior * seeds.probability
        wrong = (1 - prior) * self.chance(seeds.random, seeds.nearby)
        return np.where(seeds.trusted, 1, right / (right + wrong))


def fit_noise(noise: Noise, seeds: HeldOut, steps: int = 3) -> Noise:
    """Steps of EM, with a few imaginary seeds as the prior."""
    seeds = HeldOut(*(column[~seeds.trusted] for column in seeds))  # type: ignore[arg-type]
    design = np.c_[np.ones(len(seeds.hint)), seeds.hint]
    for _ in range(steps):
        right, prior = noise.posterior(seeds), noise.prior(seeds.hint)
        is_near = noise.near * seeds.nearby / noise.chance(seeds.random, seeds.nearby)
        gradient = design.T @ (right - prior) - [noise.log_odds / 2, noise.heed - Noise.heed]
        curvature = (design.T * prior * (1 - prior)) @ design + np.eye(2)
        step = np.linalg.solve(curvature, gradient).clip(-2, 2)
        near = ((1 - right) @ is_near + 0.1) / ((1 - right).sum() + 20)
        noise = replace(
            noise, log_odds=noise.log_odds + step[0], heed=noise.heed + step[1], near=near
        )
    return noise


def signal(seeds: HeldOut) -> float:
    """The log-likelihood ratio of "some seeds are right" over "all are random"."""
    shares = np.array([0.01, 0.03, 0.1, 0.3, 0.6, 0.9])[:, None]
    return float(np.log(1 - shares + shares * seeds.probability / seeds.random).sum(1).max())


def fit_weights(
    weights: Floats, defaults: Floats, choices: Choices, right: Floats, steps: int = 2
) -> Floats:
    """Newton steps on a conditional logit, each seed counting by its chance of being `right`."""
    # Seeds show only nodes that have a partner. The same choice with the partner taken away shows
    # what a node without one sees, and its answer is "none of these".
    rivals, count = ~choices.chosen, len(choices.seed)
    features = np.r_[choices.features, choices.features[rivals]].astype(float)
    offsets = np.r_[choices.offsets, choices.offsets[rivals]]
    group = np.r_[choices.group, count + choices.group[rivals]]
    counts = np.r_[right[choices.seed], right[choices.seed] * choices.partnerless] / 2  # two ends
    rows = np.arange(len(group))
    by_choice = sp.csr_array((np.ones(len(group)), (group, rows)), (len(counts), len(group)))
    observed = (counts[choices.group] * choices.chosen) @ choices.features

    def evaluate(trial: Floats) -> tuple[float, Floats]:
        logits = features @ trial + offsets
        peak = np.zeros(len(counts))
        np.maximum.at(peak, group, logits)
        odds = np.exp(logits - peak[group])
        totals = np.exp(-peak) + by_choice @ odds
        penalty = STIFFNESS / 2 * np.square(trial - defaults).sum()
        return observed @ trial - counts @ (peak + np.log(totals)) - penalty, odds / totals[group]

    fit, shares = evaluate(weights)
    for _ in range(steps):
        weighted = shares[:, None] * features
        expected = by_choice @ weighted
        gradient = observed - counts @ expected - STIFFNESS * (weights - defaults)
        curvature = (weighted.T * counts[group]) @ features - (expected.T * counts) @ expected
        step = np.linalg.solve(curvature + STIFFNESS * np.eye(len(weights)), gradient)
        for length in 0.5 ** np.arange(8):
            trial_fit, trial_shares = evaluate(weights + length * step)
            if trial_fit >= fit:
                weights, fit, shares = weights + length * step, trial_fit, trial_shares
                break
    return weights
