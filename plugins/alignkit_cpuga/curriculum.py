"""Curriculum selection of untrusted seeds (Eq. 17-18)."""

import numpy as np

from alignkit.arrays import Floats


def self_paced_scores(logits: Floats) -> Floats:
    """l_sp(D(x), -1) = ln(1 + exp(D(x))): what calling each pair a negative would cost."""
    return np.logaddexp(0, logits.astype(np.float64))


def pace(round_: int, a: float, b: float, c: float) -> float:
    """The threshold a + b exp(-round / c). Selecting the scores above it minimises Eq. 17."""
    return float(a + b * np.exp(-round_ / c))
