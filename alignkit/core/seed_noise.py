"""The mixture model of the seeds, fitted to those that were held out.

A right seed is one of the K true pairs, so it is (u, v) with probability P(u, v) / K, where P is
what consensus gave the pair unseen. A wrong one comes from one of the `MISTAKES`, and q(u, v) is K
times its chance under their mixture:

    likelihood of a seed = (right P(u, v) + (1 - right) q(u, v)) / K
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from alignkit.arrays import Floats, Mask

#: Up to this share of right seeds lose to a look-alike, and would pass for near misses.
OUTRANKED = 0.1
#: How a wrong seed may have come about, with imaginary seeds of each kind as the prior.
MISTAKES = {
    "a random node": 20,
    "a look-alike of the partner": 0.1,
    "a neighbour of the partner": 0.1,
}


class HeldOut(NamedTuple):
    """For each of M seeds.

    Attributes:
        probability: (M,) P(u, v), without the seed's own vote.
        chances: (M, 3) q(u, v) under each of the `MISTAKES`.
        hint: (M,) the log-odds of the user's or a handler's confidence, less their mean.
    """

    probability: Floats
    chances: Floats
    hint: Floats
    trusted: Mask

    def select(self, rows: Mask) -> "HeldOut":
        return HeldOut(*(column[rows] for column in self))  # type: ignore[arg-type]


def pooled(samples: list[HeldOut]) -> HeldOut:
    return HeldOut(*map(np.concatenate, zip(*samples, strict=True)))


@dataclass(frozen=True)
class SeedNoise:
    """`heed` is the slope on `HeldOut.hint`, and `mistakes` are the shares of the `MISTAKES`."""

    log_odds: float = 0.0
    heed: float = 0.5
    mistakes: tuple[float, ...] = (0.94, 0.01, 0.05)

    def prior(self, hint: Floats) -> Floats:
        """Each seed's chance of being right, before looking at the graphs."""
        return expit(self.log_odds + self.heed * hint)

    def votes(self, chances: Floats, hint: Floats) -> Floats:
        """Being a seed multiplies a pair's odds by one more than this."""
        return np.exp(self.log_odds + self.heed * hint) / (chances @ self.mistakes)

    def posterior(self, seeds: HeldOut) -> Floats:
        odds = seeds.probability * self.votes(seeds.chances, seeds.hint)
        return np.where(seeds.trusted, 1, odds / (1 + odds))


def fit_noise(noise: SeedNoise, seeds: HeldOut, steps: int = 3) -> SeedNoise:
    """Steps of EM, with a few imaginary seeds as the prior."""
    seeds = seeds.select(~seeds.trusted)
    design = np.c_[np.ones(len(seeds.hint)), seeds.hint]
    for _ in range(steps):
        right, prior = noise.posterior(seeds), noise.prior(seeds.hint)
        gradient = design.T @ (right - prior) - [noise.log_odds / 2, noise.heed - SeedNoise.heed]
        curvature = (design.T * prior * (1 - prior)) @ design + np.eye(2)
        step = np.linalg.solve(curvature, gradient).clip(-2, 2)
        wrong = (1 - right) / (seeds.chances @ noise.mistakes)
        counts = wrong @ seeds.chances * noise.mistakes
        counts[1] = max(counts[1] - OUTRANKED * right.sum(), 0)
        counts += list(MISTAKES.values())
        shares = tuple((counts / counts.sum()).tolist())
        noise = SeedNoise(float(noise.log_odds + step[0]), float(noise.heed + step[1]), shares)
    return noise


def signal(seeds: HeldOut) -> float:
    """The log-likelihood ratio of "some seeds are right" over "all are random"."""
    shares = np.array([0.01, 0.03, 0.1, 0.3, 0.6, 0.9])[:, None]
    return float(np.log(1 - shares + shares * seeds.probability / seeds.chances[:, 0]).sum(1).max())
