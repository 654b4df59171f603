"""Weighs a pair's score against look-alikes: the other candidates of its two nodes.

Scores of wrong candidates thin out as exp(-z), where z = (score - level of the rivals) / spacing.
Relatives add a longer tail, which nearly ends before full agreement. A match lies somewhere between
its rivals and full agreement, at the distance d = 1 - z / (z of full agreement), and the density g
of d is fitted by EM. So

    likelihood ratio = g(d) / (z of full agreement x expected number of wrong candidates at z).

It does not depend on the scale of the scores, on the size of the graphs or on their overlap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from alignkit.arrays import Floats, Ints
from alignkit.fields import constants
from alignkit.search.scores import places

RIVALS = len(constants.RIVAL_WEIGHTS)
KEPT = 8  # scores of each node
BLOCK = 2**16  # nodes or pairs that are worked on at once, which bounds the memory
KINDS = len(constants.NEAR) + len(constants.FAR)
EVEN = np.full(KINDS, 1 / KINDS)


class Rivals(NamedTuple):
    """`best` (N, KEPT) has each node's best scores in falling order, and NaN after the last."""

    best: Floats

    @classmethod
    def of(cls, size: int, nodes: Ints, scores: Floats) -> "Rivals":
        bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
        falling = np.where(bits < 0, bits & 0xFFFFFFFF, 0x7FFFFFFF - bits)
        order = np.argsort(nodes.astype(np.int64) << 32 | falling)
        place, best = places(nodes[order]), np.full((size, KEPT), np.nan, np.float32)
        kept = order[place < KEPT]
        best[nodes[kept], place[place < KEPT]] = scores[kept]
        return cls(best)

    def spacing(self, nodes: Ints, thinning: float = constants.THINNING) -> float:
        """From the i-th best score to the next is spacing / i. The first two may be no rivals."""
        gaps = -np.diff(self.best[nodes, 2:7]) * np.arange(3, 7)
        return float(thinning * (np.nansum(gaps) + 10) / (np.isfinite(gaps).sum() + 5))

    def levels(self, spacing: float) -> Floats:
        """(N, RIVALS + 1) the level of each node's rivals, without its best, second best and so on.

        The i-th best is expected at level - spacing x digamma(i). A node with fewer candidates
        has strangers for rivals, whose score is about 0 at best.
        """
        best = self.best[:, : RIVALS + 1]
        best = np.where(
            np.isnan(best), np.fmin.reduce(best, axis=1, initial=0, keepdims=True), best
        )
        shift = spacing * digamma(np.arange(1, RIVALS + 1)) @ constants.RIVAL_WEIGHTS
        weights = [np.insert(constants.RIVAL_WEIGHTS, out, 0) for out in range(RIVALS + 1)]
        return (best @ np.transpose(weights) + shift).astype(np.float32)

    def coincidences(
        self, nodes: Ints, scores: Floats, full: Floats, spacing: float, thinning: float
    ) -> list[float]:
        """Wrong candidates that lead by far, as one does that shares a rare word by chance.

        Of two that lead a node's other rivals one is wrong, and by Poisson's law the second is
        there at half of their rate. From (P,) pairs, it gives that rate for a node and the mean
        and deviation of their distance d, or nothing if there are no more than usual.
        """
        level = Rivals(self.best[:, 1:]).levels(spacing)[nodes, 0]
        far = np.flatnonzero(scores > level + constants.FAR_LEAD * spacing / thinning)
        place = self.place(nodes[far], scores[far])
        seconds, firsts = far[place == 1], np.count_nonzero(place == 0)
        excess = len(seconds) / (firsts + constants.IMAGINED_LEADS) - constants.USUAL_SECONDS
        if excess <= 0:
            return []
        distance = 1 - (scores - level)[seconds] / (np.maximum(full, scores) - level)[seconds]
        spread = np.hypot(distance.std(), constants.LEAST_SPREAD)
        return [2 * excess, float(distance.mean()), float(spread)]

    def place(self, nodes: Ints, scores: Floats) -> Ints:
        """(P,) how many of its node's scores are above each of these, up to RIVALS."""
        return np.sum([column[nodes] > scores + 1e-4 for column in self.best.T[:RIVALS]], axis=0)


def pooled(levels: Floats, weights: Floats, spacing: float) -> Floats:
    """(P,) the level of a pair's rivals, from its ends' `levels` (2, P) and `weights` (2, .).

    The numbers of look-alikes add up, so a pair must stand out at its more crowded end.
    """
    highest = levels.max(0)
    numbers = np.exp(((levels - highest) / spacing).clip(-60)) * weights
    return highest + spacing * np.log(numbers.sum(0))


def densities(
    scores: Floats,
    full: Floats,
    level: Floats,
    spacing: float,
    look_alikes: float,
    coincidences: Sequence[float] = (),
) -> Floats:
    """(P, KINDS) the likelihood ratio of each kind of match.

    `full` is full agreement's score, and `look_alikes` their expected number above the `level`.
    `coincidences` are as `Rivals.coincidences` gives them.
    """
    z = ((scores - level) / spacing).clip(-20, 60).astype(np.float32)
    reach = np.maximum(np.maximum((full - level) / spacing, 1), z).astype(np.float32)
    distance, found = 1 - z / reach, np.empty((len(z), KINDS), np.float32, "F")
    for at, scale in enumerate(constants.NEAR):
        found[:, at] = np.exp(-(distance / scale).clip(max=50)) / scale
    for at, (mean, deviation) in enumerate(constants.FAR, len(constants.NEAR)):
        found[:, at] = _normal(distance, mean, deviation)
    relatives = constants.RELATIVES * np.exp(-z / constants.RELATIVES_REACH)
    relatives *= (distance.clip(max=1) + constants.LEAST_DIFFERENCE) ** 2
    wrong = reach * (look_alikes * np.exp(-z) + relatives)
    if len(coincidences):
        wrong += coincidences[0] * _normal(distance, *coincidences[1:])
    return found / wrong[:, None]


def _normal(values: Floats, mean: float, deviation: float) -> Floats:
    exponent = (0.5 * ((values - mean) / deviation) ** 2).clip(max=30)
    return np.exp(-exponent) / (deviation * np.sqrt(2 * np.pi))


def refitted(shares: Floats, ratios: Floats, right: Floats) -> Floats:
    """One step of EM on the shares of the kinds, with one imagined match as their prior."""
    counts = (right / (ratios @ shares.astype(np.float32) + 1e-30)) @ ratios * shares + EVEN
    return counts / counts.sum()


def with_unseen(found: float, most: float, shares: Floats, fields: int) -> float:
    """The number of true pairs, of `most` at most, if EM has `found` so many."""
    rows, partnered = constants.IMAGINED_ROWS
    found = most * (found + partnered) / (most + rows)
    unseen = constants.UNSEEN / np.sqrt(fields) * shares[len(constants.NEAR) :].sum() * found
    return float(most - (most - found) * np.exp(-unseen / max(most - found, 1e-9)))
