"""Learns from the seeds how far names and attributes can be believed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among, distinct
from alignkit.core.problem import Problem
from alignkit.scores import Similarity, SparseScores

LOOKALIKES = 10  # candidates for each node from each likeness
LESSONS = 2000  # the most seeds to learn from
STRANGERS = 30  # random targets for each of them
KNOTS = np.array([0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, 1])
UNALIKE, SAME = -3, 4  # until seeds say otherwise: log-odds below chance at 0, and above even at 1
RIDGE = 0.05
PASSES = 3
FEW = 10


@dataclass(frozen=True)
class Belief:
    """The log-odds that a pair matches, as a sum of rising functions of each likeness.

    `weights` holds a constant, then for each likeness one for having a value and the rises.
    """

    likeness: list[Similarity]
    weights: Floats

    def log_odds(self, sources: Ints, targets: Ints) -> Floats:
        total = np.full(len(sources), self.weights[0])
        rows = self.weights[1:].reshape(-1, len(KNOTS))
        for similarity, row in zip(self.likeness, rows, strict=True):
            values = similarity.at(sources, targets)
            total += np.where(np.isfinite(values), np.interp(values, KNOTS, row.cumsum()), 0)
        return total


def learn_belief(problem: Problem, seeds: Ints) -> Belief | None:
    """Logistic regression of the (K, 2) seeds against their sources' other pairs.

    A likeness in which seeds are no more alike than strangers is dropped; None if that is all.
    """
    rng, size = np.random.default_rng(0), problem.shape[1]
    seeds = rng.permutation(seeds)[:LESSONS]
    strangers = np.c_[
        seeds[:, 0].repeat(STRANGERS), rng.integers(size, size=STRANGERS * len(seeds))
    ]
    likeness = [one for one in problem.likeness.values() if _telling(one, seeds, strangers)]
    if not likeness:
        return None
    line = np.r_[UNALIKE, (SAME + np.log(size) - UNALIKE) * np.diff(KNOTS)]
    presumed = np.r_[-np.log(size), np.tile(line, len(likeness)) / len(likeness)]
    if not len(seeds):
        return Belief(likeness, presumed)

    # Lookalikes are too rare to be drawn, so all are listed, and strangers stand for the rest.
    taught = np.isin(np.arange(problem.shape[0]), seeds[:, 0])
    lookalikes = union(one.top(LOOKALIKES, taught) for one in likeness)
    lookalikes = lookalikes[~among(lookalikes, seeds)]
    strangers = strangers[~among(strangers, np.r_[seeds, lookalikes])]
    pairs = np.r_[seeds, lookalikes, strangers]
    right = np.arange(len(pairs)) < len(seeds)
    counts = np.r_[np.ones(len(seeds) + len(lookalikes)), np.full(len(strangers), size / STRANGERS)]
    design = np.column_stack([np.ones(len(pairs)), *(_ramps(one.at(*pairs.T)) for one in likeness)])

    lessons = np.ones(len(pairs), bool)
    for _ in range(PASSES):
        weights = _regress(design[lessons], right[lessons], counts[lessons], presumed)
        # A wrong seed would teach that names mislead. Leave out those that a lookalike refutes.
        odds = np.exp(design @ weights)
        own = np.bincount(pairs[:, 0], odds * right)[pairs[:, 0]]
        refuted = pairs[odds > 0.5 + 10 * own, 0]
        lessons = ~np.isin(pairs[:, 0], refuted[problem.free(0)[refuted]])
    return Belief(likeness, weights)


def _regress(design: Floats, right: Mask, counts: Floats, presumed: Floats) -> Floats:
    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, shift = design @ weights, weights - presumed
        value = counts @ (np.logaddexp(0, logits) - right * logits) + RIDGE * shift @ shift / 2
        return float(value), (counts * (expit(logits) - right)) @ design + RIDGE * shift

    rises = np.r_[False, np.arange(len(presumed) - 1) % len(KNOTS) > 0]
    return minimize(loss, presumed, jac=True, bounds=Bounds(np.where(rises, 0, -np.inf))).x


def _telling(similarity: Similarity, seeds: Ints, strangers: Ints) -> bool:
    """Whether seeds lead strangers by three standard errors, or too few seeds can say."""
    own, other = (similarity.at(*pairs.T) for pairs in (seeds, strangers))
    own, other = own[np.isfinite(own)], other[np.isfinite(other)]
    if min(len(own), len(other)) < FEW:
        return True
    return bool(own.mean() - other.mean() > 3 * other.std() / np.sqrt(len(own)))


def _ramps(values: Floats) -> Floats:
    """(P, len(KNOTS)) whether there is a value, and how far it is from each knot to the next."""
    return np.c_[np.isfinite(values), ((values[:, None] - KNOTS[:-1]) / np.diff(KNOTS)).clip(0, 1)]


def union(lists: Iterable[SparseScores]) -> Ints:
    return distinct(np.concatenate([np.c_[one.sources, one.targets] for one in lists]))
