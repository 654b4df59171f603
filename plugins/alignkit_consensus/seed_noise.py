"""The mixture model of the seeds, fitted to those that were held out.

A right seed is one of the K true pairs, so it is (u, v) with probability P(u, v) / K, where P is what
consensus gave the pair unseen. A wrong one is a random pair or, for a share `near` of them, one of
u's candidates. With q that chance times K,

    likelihood of a seed = (right P(u, v) + (1 - right) q(u, v)) / K
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from alignkit.arrays import Floats, Mask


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


@dataclass(frozen=True)
class SeedNoise:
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


def fit_noise(noise: SeedNoise, seeds: HeldOut, steps: int = 3) -> SeedNoise:
    """Steps of EM, with a few imaginary seeds as the prior."""
    seeds = HeldOut(*(column[~seeds.trusted] for column in seeds))  # type: ignore[arg-type]
    design = np.c_[np.ones(len(seeds.hint)), seeds.hint]
    for _ in range(steps):
        right, prior = noise.posterior(seeds), noise.prior(seeds.hint)
        is_near = noise.near * seeds.nearby / noise.chance(seeds.random, seeds.nearby)
        gradient = design.T @ (right - prior) - [noise.log_odds / 2, noise.heed - SeedNoise.heed]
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
