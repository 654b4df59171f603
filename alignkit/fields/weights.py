"""Fellegi-Sunter weights: what each level of similarity in each field says against strangers.

With m and u the densities of a similarity s among matches and among other pairs, a comparison's
log Bayes factor is log m(s) / u(s), which may only rise with s. Comparisons repeat each other, so
each gets a factor too, by logistic regression. A pair's score is their sum.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # it loads `optimize` on first use, which a look-up is spared
from scipy.special import expit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.fields import constants
from alignkit.fields.comparisons import Comparison
from alignkit.fields.mixture import BLOCK

KNOTS = np.array(constants.KNOTS, np.float32)
PRESUMED = np.r_[np.exp(4 * KNOTS[:-1]) / np.exp(4 * KNOTS[:-1]).sum(), 1] / 2
REGRESSED = 8000  # rows


class Agreement(NamedTuple):
    """P pairs in F comparisons.

    Attributes:
        similarity: (P, F) in [0, 1], NaN where a value is missing.
        rarity: (P, F) the log of how much rarer than usual the commoner of the two values is.
    """

    similarity: Floats
    rarity: Floats

    def select(self, rows: Ints | Mask) -> "Agreement":
        return Agreement(*(np.asfortranarray(part[rows]) for part in self))


def rarities(comparisons: list[Comparison], counts: Floats) -> Floats:
    """(N, F) Winkler's adjustment: a value of frequency f is worth log(sum f^2 / f) more.

    `counts` (N,) is what each node counts, so that the records of one entity count once.
    """
    found = np.zeros((len(counts), len(comparisons)), np.float32, "F")
    for column, one in zip(found.T, comparisons, strict=True):
        if one.values is not None and (known := one.values > 0).any():
            value = np.unique(one.values[known], return_inverse=True)[1]
            holders = np.maximum(np.bincount(value, counts[known]), 1)[value]
            column[known] = np.log(np.average(holders, weights=counts[known] + 1e-9) / holders)
    return found


def agreement(similarity: Floats, rarity: Floats, ours: Ints, theirs: Ints) -> Agreement:
    shared = np.zeros(similarity.shape, similarity.dtype, "F")  # its pages are taken when written
    for column, own in zip(shared.T, rarity.T, strict=True):
        if own.any():
            column[:] = np.minimum(own[ours], own[theirs])
    return Agreement(similarity, shared)


@dataclass(frozen=True, eq=False)
class Weights:
    """`curves` (F, len(KNOTS)) are the log ratios at the knots, and `factors` (F,) scale them."""

    curves: Floats
    factors: Floats

    def unscaled(self, pairs: Agreement) -> Floats:
        ratios, rare = np.empty_like(pairs.similarity), _tables(self)[-1]
        for at, table in enumerate(_tables(self)[:-1]):
            step = np.fmin(pairs.similarity[:, at] * 500 + 0.5, 501).astype(np.intp)
            ratios[:, at] = table[step] + rare[step] * pairs.rarity[:, at]
        return ratios

    def log_ratios(self, pairs: Agreement) -> Floats:
        return self.unscaled(pairs) * self.factors.astype(np.float32)

    def scores(self, pairs: Agreement) -> tuple[Floats, Floats]:
        """(P,) each pair's score, and the score that it would have if all its values were equal."""
        if len(pairs.similarity) > BLOCK:
            starts = range(0, len(pairs.similarity), BLOCK)
            found = [
                self.scores(Agreement(*(one[at : at + BLOCK] for one in pairs))) for at in starts
            ]
            return tuple(map(np.concatenate, zip(*found, strict=True)))  # type: ignore[return-value]
        factors, known = self.factors.astype(np.float32), ~np.isnan(pairs.similarity)
        full = known * self.curves[:, -1].astype(np.float32)
        full += np.where(pairs.similarity > constants.RARE_FROM, pairs.rarity, 0)
        return np.einsum("pf,f->p", self.unscaled(pairs), factors), np.einsum(
            "pf,f->p", full, factors
        )


@lru_cache(maxsize=4)
def _tables(weights: Weights) -> Floats:
    """(F + 1, 502) each curve and then the share of the rarity, with 0 last for a missing value.

    A table is several times as fast as interpolating.
    """
    steps = np.linspace(0, 1, 501)
    rows = [np.interp(steps, KNOTS, curve) for curve in weights.curves]
    rare = np.interp(steps, [constants.RARE_FROM, 1], [0, 1])
    return np.pad([*rows, rare], [(0, 0), (0, 1)]).astype(np.float32)


class Training:
    """Candidates and random pairs, ready to be weighed again and again.

    Args:
        fields: each comparison's field.
        random: pairs that stand for the others, which make `total` with the candidates.
        emphasis: (F,) what each comparison counts before any fitting, if not the same.
        given: as `given_curves` returns them.
    """

    def __init__(
        self,
        fields: list[str],
        pairs: Agreement,
        random: Floats,
        total: float,
        emphasis: Floats | float = 1.0,
        given: Mapping[int, Floats] = {},
    ) -> None:
        self.given = given
        self.pairs, self.random, self.total = pairs, Agreement(random, np.zeros_like(random)), total
        self.each_random = max(total - len(pairs.similarity), 0) / max(len(random), 1)
        shares = np.array([1 / fields.count(field) for field in fields])
        blank = np.isnan(pairs.similarity[:: 1 + len(pairs.similarity) // BLOCK]).all(0)
        filled = len(set(np.array(fields)[~blank]))  # one type's fields are blank in the others
        self.usual = emphasis * shares * max(filled, 1) ** -constants.REPETITION
        if leading := [at for at, curve in given.items() if curve.any()]:
            # They share what the whole of a field counts.
            self.usual[leading] = (self.usual / shares)[leading].max() / 2
        self.line = np.r_[-np.log(total) / 2, self.usual]

    @cached_property
    def levels(self) -> "_Levels":
        return _Levels(self.pairs.similarity)

    @cached_property
    def counts(self) -> Floats:
        random = self.random.similarity
        others = _Levels(random).counts(np.full(len(random), self.each_random))
        return self.levels.counts(np.ones(len(self.pairs.similarity))) + others

    def weights(
        self, right: Floats | None = None, counts: Floats | float = 1.0, wrong: Floats | None = None
    ) -> Weights:
        """Fitted to the candidates' chances of being `right`, each of which `counts` so often."""
        if right is None:
            return Weights(self._curves(0 * self.counts, self.counts), self.usual)
        others = (self.counts - self.levels.counts(right)).clip(0)
        weights = Weights(self._curves(self.levels.counts(right * counts), others), self.usual)
        drawn = len(self.random.similarity)
        prior = np.r_[np.log(((right * counts).sum() + 1) / self.total), self.usual]
        self.line = regress(
            np.r_[weights.unscaled(self.pairs), weights.unscaled(self.random)],
            np.r_[right * counts, np.zeros(drawn)],
            np.r_[1 - right if wrong is None else wrong, np.full(drawn, self.each_random)],
            self.line,
            prior,
            np.r_[0.1, np.full(len(self.usual), constants.FACTOR_PENALTY)],
            np.r_[-np.inf, constants.LEAST_FACTOR * self.usual],
        )
        return Weights(weights.curves, self.line[1:])

    def _curves(self, matches: Floats, others: Floats) -> Floats:
        return np.array(
            [self.given.get(at, own) for at, own in enumerate(fit_curves(matches, others))]
        )


class _Levels:
    """Pairs' similarities, each shared between its two nearest knots, ready to be counted."""

    def __init__(self, similarity: Floats) -> None:
        self.parts = []
        for column in similarity.T:
            known = np.flatnonzero(~np.isnan(column))
            place = np.interp(column[known], KNOTS, np.arange(len(KNOTS)))
            low = np.minimum(place.astype(np.int8), len(KNOTS) - 2)
            self.parts.append((known, low, place - low))

    def counts(self, weights: Floats) -> Floats:
        """(F, len(KNOTS)) for (P,) weights of the pairs."""
        out = np.zeros((len(self.parts), len(KNOTS)))
        for row, (known, low, share) in zip(out, self.parts, strict=True):
            upper = np.bincount(low, weights[known] * share, len(KNOTS) - 1)
            row[:-1] = np.bincount(low, weights[known], len(KNOTS) - 1) - upper
            row[1:] += upper
        return out.clip(0)


def fit_curves(matches: Floats, others: Floats) -> Floats:
    """From the (F, len(KNOTS)) counts of matches and of all other pairs."""
    curves = np.zeros(matches.shape)
    for curve, m, u in zip(curves, matches, others, strict=True):
        seen = m + u > 1e-3
        seen[-1] = True
        u = (u + 0.5 * seen) / (u + 0.5 * seen).sum()
        presumed = PRESUMED * seen / (PRESUMED @ seen)
        m = m + constants.IMAGINED_MATCHES * (presumed + 2 * constants.ASTRAY * (u - presumed))
        m, u = m[seen] / m.sum(), u[seen]
        rising = scipy.optimize.isotonic_regression(
            np.log(m / u), weights=np.sqrt(m * u) + m / 100
        ).x
        curve[:] = np.interp(KNOTS, KNOTS[seen], rising)
    return curves


def regress(
    features: Floats,
    right: Floats,
    wrong: Floats,
    start: Floats,
    prior: Floats,
    penalties: Floats,
    least: Floats,
    offsets: Floats | float = 0.0,
) -> Floats:
    """Logistic regression on rows that count `right` times as a match and `wrong` times as none.

    Returns the constant and then the coefficients, each at `least` so much. L2 `penalties` hold
    them near their `prior`. Rows are sampled by how much they can change the result.
    """
    believed = expit(features @ start[1:].astype(np.float32) + start[0] + offsets)
    # In large tables a random pair stands for millions, and those would leave the matches no room.
    pull = right * (1.02 - believed) + wrong * believed + np.minimum(2e-4 * wrong, 0.02)
    chance = np.minimum(1, REGRESSED * pull / (pull.sum() + 1e-9))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    design = np.c_[np.ones(len(rows)), features[rows]]
    right, both = right[rows] / chance[rows], (right + wrong)[rows] / chance[rows]
    offset = np.broadcast_to(offsets, len(chance))[rows]
    scale = 1 / np.sqrt((both * (believed * (1 - believed))[rows]) @ design**2 + penalties)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        logits, shift = design @ (scaled * scale) + offset, scaled * scale - prior
        value = both @ np.logaddexp(0, logits) - right @ logits + penalties @ shift**2 / 2
        return float(value), ((both * expit(logits) - right) @ design + penalties * shift) * scale

    bounds = [(low, None) for low in least / scale]
    return (
        scipy.optimize.minimize(
            loss, start / scale, jac=True, bounds=bounds, options={"maxiter": 40}
        ).x
        * scale
    )
