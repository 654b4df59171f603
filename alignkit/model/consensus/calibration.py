"""The curve from what the rounds believe of a pair to the probability that it is right.

Rounds are overconfident where nodes lack a partner: two such nodes that look alike get matched, and
their neighbours then confirm them. Some of those impostors look as sure as any right match, which
puts a ceiling on the curve. With l the log-odds that the rounds give,

    probability = ceiling x sigmoid(intercept + slope x 3 asinh(l / 3))
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from alignkit.arrays import Floats, Mask
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER

LEAST = 0.1  # below this the curve is a line through 0, and nothing is fitted
LEAST_SLOPE = 0.05
TAIL = 3  # degrees of freedom


@dataclass(frozen=True)
class Calibration:
    """`error` is the standard error of the log-odds of a doubtful match."""

    intercept: float = 0.0
    slope: float = 1.0
    ceiling: float = 1.0
    error: float = 1.0

    def __call__(self, probability: Floats) -> Floats:
        calibrated = probability * (expit(self.log_odds(np.array([LEAST]))) / LEAST)
        likely = probability > LEAST
        calibrated[likely] = expit(self.log_odds(probability[likely]))
        return self.ceiling * calibrated

    def log_odds(self, probability: Floats) -> Floats:
        return _design(probability) @ [self.intercept, self.slope]


def _design(probability: Floats) -> Floats:
    squashed = 3 * np.arcsinh(logit(probability.clip(LEAST, 1 - 1e-12)) / 3)
    return np.c_[np.ones(len(squashed)), squashed]


def false_share(probability: Floats, right: Mask, counts: Floats) -> float:
    """How many of the claims that the rounds are sure of are wrong."""
    sure = probability > HYPER.sure
    return float(counts[sure] @ ~right[sure] / (counts[sure].sum() + 1))


def fit_curve(probability: Floats, right: Mask, counts: Floats) -> Calibration:
    """Weighted logistic regression with a prior, by Fisher scoring.

    No sample of seeds is large enough to show the ceiling. It follows the share of sure claims
    that are wrong, as it did on graphs whose truth is known.
    """
    false = false_share(probability, right, counts)
    ceiling = 1 - float(np.dot(HYPER.impostors, [false, false**2]))
    mean, penalty = np.array(HYPER.calibration_prior), np.diag(HYPER.calibration_penalty)
    design, coefficients, precision = _design(probability), mean.copy(), penalty[1, 1]
    for _ in range(15):
        # Student's t on the slope, which is far lower where twins make the rounds guess.
        penalty[1, 1] = (TAIL + 1) / (TAIL / precision + (coefficients[1] - mean[1]) ** 2)
        curve = expit(design @ coefficients)
        fitted = ceiling * curve
        gain = counts * (1 - curve) / (1 - fitted + 1e-12)
        information = (design.T * (gain * fitted * (1 - curve))) @ design + penalty
        gradient = design.T @ (gain * (right - fitted)) - penalty @ (coefficients - mean)
        step = np.linalg.solve(information, gradient)
        coefficients += step / max(1, np.abs(step).max())
    doubtful = _design(np.array([HYPER.sure]))[0]
    error = float(np.sqrt(doubtful @ np.linalg.solve(information, doubtful)))
    intercept, slope = coefficients.tolist()
    return Calibration(intercept, max(slope, LEAST_SLOPE), ceiling, error)


def with_answers(curve: Calibration, probability: Floats, yes: Mask) -> Calibration:
    """The posterior mean of a shift and a ceiling, given reviewed pairs and what was believed.

    Reviews ask about doubtful pairs. If far fewer are right than expected, either all log-odds are
    too high, or some matches are baseless however sure they look. Or the answers are no sample at
    all: mistakes that someone went looking for, or hard cases that other evidence picked, of which
    about half are right. The answers decide how far each.
    """
    shifts = np.linspace(-5, 5, 41)[:, None]
    ceilings = np.linspace(0.02, 1, 50)[None, :]
    prior = np.exp(-0.5 * (shifts / np.hypot(curve.error, HYPER.answer_shift)) ** 2)
    prior = prior * np.where(ceilings < 1, HYPER.answer_distrust / 49, 1)
    likely = probability > LEAST
    as_sample = np.zeros_like(prior)
    for log_odds, said in zip(curve.log_odds(probability[likely]), yes[likely], strict=True):
        chance = (curve.ceiling * ceilings * expit(log_odds + shifts)).clip(
            HYPER.answer_error, 1 - HYPER.answer_error
        )
        as_sample += np.log(chance if said else 1 - chance)
    as_corrections = np.log(np.where(yes[likely], HYPER.answer_error, HYPER.correction_rate)).sum()
    as_hard_cases = np.log(HYPER.hard_cases) + likely.sum() * np.log(0.5)
    log_likelihood = np.logaddexp(as_sample, np.logaddexp(as_corrections, as_hard_cases))
    posterior = prior * np.exp(log_likelihood - log_likelihood.max())
    posterior /= posterior.sum()
    # Relative to the prior, so that answers which tell nothing lower nothing.
    kept = (posterior * ceilings).sum() / ((prior * ceilings).sum() / prior.sum())
    shift = float((posterior * shifts).sum())
    return replace(
        curve,
        intercept=curve.intercept + shift,
        ceiling=curve.ceiling * min(float(kept), 1),
        error=float(np.sqrt((posterior * (shifts - shift) ** 2).sum())),
    )
