"""Fellegi-Sunter weights: what each level of similarity in each field says about a pair.

With m and u the densities of a similarity s among matches and among other pairs, a field's log
Bayes factor is log m(s) / u(s), which may only rise with s. Fields repeat each other, so each gets
a factor too, by logistic regression.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit

from alignkit.arrays import Floats
from alignkit.fields.comparisons import Agreement

KNOTS = np.array([0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 1], np.float32)
#: Before any data, most matches agree, and the rest are more often near than far.
PRESUMED = np.r_[np.exp(4 * KNOTS[:-1]) / np.exp(4 * KNOTS[:-1]).sum(), 1] / 2
IMAGINED = 8.0  # matches like that, which are added to those found
ASTRAY = 0.1  # the share of them that agree no more than other pairs
CONSTANT_PENALTY = 0.1
REGRESSED = 8000  # rows


@dataclass(frozen=True, eq=False)
class Weights:
    """`curves` (F, len(KNOTS)) are the log ratios at the knots, and `factors` (F,) scale them."""

    curves: Floats
    factors: Floats

    def unscaled(self, pairs: Agreement) -> Floats:
        ratios = pairs.rarity.copy(order="F")
        for at, curve in enumerate(self.curves):
            ratios[:, at] += np.nan_to_num(np.interp(pairs.similarity[:, at], KNOTS, curve))
        return ratios

    def log_ratios(self, pairs: Agreement) -> Floats:
        return self.unscaled(pairs) * self.factors.astype(np.float32)


class Levels:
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
        m = m + IMAGINED * ((1 - ASTRAY) * presumed + ASTRAY * u)
        m, u = m[seen] / m.sum(), u[seen]
        rising = isotonic_regression(np.log(m / u), weights=np.sqrt(m * u) + m / 100).x
        curve[:] = np.interp(KNOTS, KNOTS[seen], rising)
    return curves


def regress(
    features: Floats,
    right: Floats,
    wrong: Floats,
    start: Floats,
    prior: Floats,
    penalty: float,
    limits: tuple[float, float],
) -> Floats:
    """Logistic regression on rows that count `right` times as a match and `wrong` times as none.

    Returns the constant and then the coefficients, which stay within `limits` times their `prior`.
    An L2 `penalty` holds them near it. Rows are sampled by how much they can change the result.
    """
    believed = expit(features @ start[1:].astype(np.float32) + start[0])
    pull = right * (1.02 - believed) + wrong * (believed + 2e-4)
    chance = np.minimum(1, REGRESSED * pull / (pull.sum() + 1e-9))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    design = np.c_[np.ones(len(rows)), features[rows]]
    right, both = right[rows] / chance[rows], (right + wrong)[rows] / chance[rows]
    penalties = np.r_[CONSTANT_PENALTY, np.full(features.shape[1], penalty)]
    scale = 1 / np.sqrt((both * (believed * (1 - believed))[rows]) @ design**2 + penalties)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        logits, shift = design @ (scaled * scale), scaled * scale - prior
        value = both @ np.logaddexp(0, logits) - right @ logits + penalties @ shift**2 / 2
        return float(value), ((both * expit(logits) - right) @ design + penalties * shift) * scale

    bounds = [(None, None), *np.outer(prior[1:] / scale[1:], limits)]
    return minimize(loss, start / scale, jac=True, bounds=bounds, options={"maxiter": 40}).x * scale
