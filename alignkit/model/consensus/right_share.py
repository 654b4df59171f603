"""How many seeds are right, when the rounds miss many true pairs.

A seed that was not found is either wrong or hard. Those with the most seeds around them are never
hard, so the share of them that is found is the share of all seeds that is right.
"""

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.core import seed_noise
from alignkit.core.seed_noise import SeedNoise
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.regions import neighbour_sums
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.seed_probability import SeedChances

LOG_SCALES = np.linspace(-4, 3, 15)


def nearness(fold: Fold, side: int) -> Floats:
    """(n,) seeds within two steps. Matches would not do: they favour nodes with a partner."""
    setting, links = fold.setting, fold.setting.basis.links(side)
    size = setting.shape[side]
    seeded = np.bincount(setting.pairs[~fold.held.silent, side], minlength=size).astype(np.float32)
    near = neighbour_sums(0, size, links, seeded)
    return near + neighbour_sums(0, size, links, near / np.diff(links.start).clip(1))


def share_of_easy_seeds(folds: list[Fold], noise: SeedNoise) -> tuple[float, float]:
    """The share that is found among the best placed untrusted seeds, and its standard error."""

    def is_found(fold: Fold) -> Mask:
        seeds, free = fold.posterior.seeds, fold.posterior.marginals.source_free
        odds = seeds.odds * seeds.found
        # A near miss has high odds too, but loses to the partner.
        near_miss = seeds.chances[:, 1:] @ noise.mistakes[1:]
        holds = odds * free[setting.places.seeds] >= near_miss / 2
        return holds & (odds > HYPER.found_ratio * seeds.chances[:, 0])

    setting = folds[0].setting
    rows = np.flatnonzero(~setting.trusted & ~setting.weak)
    found = np.mean([is_found(fold) for fold in folds], axis=0)
    count = max(int(HYPER.easy_share * len(rows)), HYPER.few_seeds)
    easy = np.concatenate(
        [
            rows[np.argsort(-nearness(folds[0], side)[setting.pairs[rows, side]])[:count]]
            for side in (0, 1)
        ]
    )
    return (found[easy].sum() + 0.5) / (len(easy) + 1), 0.5 / np.sqrt(len(set(easy)) + 1)


def fit_right_share(
    noise: SeedNoise, folds: list[Fold], chances: list[SeedChances], easy: tuple[float, float]
) -> tuple[SeedNoise, float]:
    """The noise model and `Model.overlooked`, such that they agree with the `easy` seeds."""

    def fitted(log_scale: float) -> tuple[SeedNoise, float]:
        samples = [
            own.at(np.exp(log_scale)).select(f.held.silent)
            for own, f in zip(chances, folds, strict=True)
        ]
        seeds = seed_noise.pooled(samples)
        own = seed_noise.fit_noise(noise, seeds, steps=6)
        right = own.posterior(seeds)[~seeds.trusted]
        surprise = (right.mean() - easy[0]) / easy[1] if len(right) else 0
        return own, surprise**2 + (log_scale / HYPER.overlooked_spread) ** 2

    noises, costs = zip(*map(fitted, LOG_SCALES), strict=True)
    best = int(np.argmin(costs))
    return noises[best], float(np.exp(LOG_SCALES[best]))
