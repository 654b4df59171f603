"""Estimates the share of nodes that have a partner.

If hidden seeds, decoys and all other nodes get a sure match at the rates a, d and o, then

    share of the other nodes that have a partner = (o - d) / (a - d)
"""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.rounds import Fold
from alignkit.model.consensus.setting import Setting

GRID = np.linspace(HYPER.least_overlap, 1, 200)


class Overlap(NamedTuple):
    """Attributes:
    overlap: the share of the smaller graph's nodes that have a partner.
    shares: (2,) the same for each side's nodes that are in no right seed.
    error: the standard error of the log of those shares.
    """

    overlap: float
    shares: Floats
    error: float


def graded(nearness: Floats) -> Ints:
    return (2 * np.log2(nearness + 1)).astype(int)


def match_rates(
    fold: Fold,
    side: int,
    grade: Ints,
    sureness: Floats,
    right: Floats,
    decoys: tuple[Floats, Floats],
) -> Floats:
    """(3, 3) the count, sum and sum of squares of `sureness` (n,), for a, d and o.

    The rate o is that of nodes with the same `grade` (n,) of nearness to matches as the seeds have.
    Otherwise nodes that the matches have not reached would count as having no partner. `decoys`
    are their sureness, and their chance of coming from a right seed.
    """
    pairs, size = fold.setting.pairs, fold.setting.shape[side]
    ends = pairs[fold.held.hidden, side]
    others, own = np.ones(size, bool), grade[ends]
    others[pairs[:, side]] = False
    seeded = np.bincount(own, sureness[ends]) / np.bincount(own).clip(1)
    counts, sums = (np.bincount(grade, values)[own] for values in (others, sureness * others))
    usual = (sums + seeded[own]) / (counts + 1)
    samples = (sureness[ends], right), decoys, (usual, right)
    return np.array([[weights @ values**k for k in range(3)] for values, weights in samples])


def least_recall(rates: Floats) -> float:
    """o - d, less a standard error, from one side's `match_rates`."""
    counts = rates[:, 0] + 1
    _, d, o = rates[:, 1] / counts
    return max(float(o - d - np.sqrt((rates[1, 2] + 1) / counts[1] ** 2)), 1e-3)


def estimate(setting: Setting, rates: Floats, right_seeds: float, hopeful: bool = False) -> Overlap:
    """From both sides' `match_rates` (2, 3, 3), unless the user has said.

    It is the posterior's geometric mean or, if `hopeful`, the most that the rates make plausible.
    """
    others = np.maximum(np.subtract(setting.shape, right_seeds), 1)
    shares = GRID[:, None] * others.min() / others
    counts = rates[..., 0] + 1
    (a, d, o), squares = (rates[..., 1] / counts).T, (rates[..., 2] + 0.1) / counts
    variance_a, variance_d, variance_o = ((squares - (rates[..., 1] / counts) ** 2) / counts).T
    variance_a = np.maximum(variance_a - variance_o, variance_a / 4)  # o follows the seeds' grades
    # The two sides see the same hidden seeds, so their errors in a are one error.
    residual = (o - shares * a - (1 - shares) * d).sum(1)
    variance = (shares @ np.sqrt(variance_a)) ** 2 + (1 - shares) ** 2 @ variance_d
    posterior = np.exp((fit := -0.5 * (residual**2 / variance + np.log(variance))) - fit.max())
    posterior[-1] += HYPER.whole_overlap_prior * len(GRID) * posterior[-1]
    posterior /= posterior.sum()
    share = float(np.exp(posterior @ np.log(GRID)))
    error = float(np.sqrt(posterior @ np.log(GRID / share) ** 2))
    if hopeful:
        share = float(GRID[np.searchsorted(posterior.cumsum(), HYPER.hopeful_quantile)])
    if setting.true_pairs is not None:
        share = float(np.clip((setting.true_pairs - right_seeds) / others.min(), GRID[0], 1))
        return Overlap(setting.true_pairs / min(setting.shape), share * others.min() / others, 0.0)
    overlap = min(1.0, (right_seeds + share * others.min()) / min(setting.shape))
    return Overlap(float(overlap), share * others.min() / others, error)
