"""Chooses the questions whose answers are expected to overturn the most pairs.

Under the Gaussian process of `fields.teaching`, an answer about the decision i takes

    cov(i, j)^2 / (var(i) + noise(i))

from the variance of each decision j. That counts by j's stake, and by the density of its belief at
even odds. Each pick updates the covariance, so the next one goes to another pattern. A large
pattern thus gets questions even if the model is sure of it.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from alignkit.fields.teaching import Decisions, kernel, squashed

REASONS = ("doubtful", "typical")
SURE = 0.9  # a question about a surer verdict is typical of its pattern, and not doubtful
SIZE = 2.0  # of the correction that is reckoned with, since questions matter where the model errs
OWN = 2.0  # the deviation of what only a decision's own answer can tell
POOL, PICKED = 800, 400  # decisions that compete, and how many are picked before the rest follow


def telling(decisions: Decisions, budget: int) -> Iterator[int]:
    """All decisions with a stake. The first `budget` are chosen with care, the best first."""
    if not decisions.stake.any():
        return
    said = squashed(decisions.said)
    interest = decisions.stake * np.exp(-np.abs(said) / 4)
    turn = np.random.default_rng(0).random(len(said)) / (interest + 1e-300)
    rows, rest = np.split(np.argsort(turn)[: np.count_nonzero(interest)], [POOL])
    # Priority sampling: a decision in the pool also stands for the like ones outside it.
    stake, said = decisions.stake[rows], said[rows]
    stands = stake * (np.maximum(1, 1 / (interest[rows] * turn[rest[0]])) if len(rest) else 1)
    patterns = decisions.blank().patterns(decisions.log_odds[rows], decisions.ratios[rows])
    shared, is_open = SIZE**2 * kernel(patterns, patterns), np.ones(len(rows), bool)
    for _ in range(min(budget, PICKED, len(rows))):
        variance = np.diag(shared) + OWN**2
        density = np.exp(-(said**2) / (2 * variance + 2)) / np.sqrt(variance + 1) * is_open
        chance = expit(said / np.sqrt(1 + variance * np.pi / 8))
        total = variance + 1 / (chance * (1 - chance))
        own = stake * density * (variance**2 - np.diag(shared) ** 2)
        best = np.where(is_open, ((stands * density) @ shared**2 + own) / total, -1).argmax()
        yield int(rows[best])
        is_open[best] = False
        shared -= np.outer(shared[best], shared[best] / total[best])
    yield from np.r_[rows[is_open], rest].tolist()


def reason(chance: float) -> str:
    return REASONS[not 1 - SURE < chance < SURE]


def compared(features: list[str], model: Mapping[str, Any] | None) -> list[int]:
    """Which of the features of a run or a merge are comparisons of fields."""
    names = {one["name"] for one in (model or {}).get("fields", {}).get("comparisons", [])}
    return [at for at, name in enumerate(features) if name in names]
