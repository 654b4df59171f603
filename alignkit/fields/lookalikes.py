"""How alike two different things can be, and which look-alikes are duplicates instead."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.fields.comparisons import Agreement
from alignkit.fields.competition import is_best

BINS = 40
SMOOTHING = np.exp(-(np.arange(-8, 9) ** 2) / 8)  # a Gaussian, two bins wide
QUANTILES = (0.3, 0.95)  # of the runners-up, at which two scales of scores are made to meet
GAPS = (1.0, 2.2)  # between the scales, in nats, at which the correction begins and is whole
FEWEST_RUNNERS_UP = 30
FEWEST_PAIRS = 50


class Probes(NamedTuple):
    """Pairs within the larger graph: each probe with its candidates.

    Attributes:
        weight: how many pairs across the graphs each stands for.
    """

    rows: Ints
    agreement: Agreement
    weight: float


def as_if_across(probes: Ints, within: Floats, rows: Ints, across: Floats, least: float) -> Floats:
    """The scores of pairs `within` a graph, on the scale of the non-matches `across` the graphs.

    Records of one graph are written alike, so they score higher. Runners-up are no matches on
    either scale, and show by how much. Missing values alone make a small gap. Of that, only the
    share `least` is closed: the correction reaches far past the runners-up, and so do its errors.
    """
    ours, theirs = _runners_up(probes, within), _runners_up(rows, across)
    if min(len(ours), len(theirs)) < FEWEST_RUNNERS_UP:
        return within
    (low, high), (new_low, new_high) = (np.quantile(each, QUANTILES) for each in (ours, theirs))
    slope = np.clip((new_high - new_low) / max(high - low, 1e-6), 0.4, 1)
    share = np.interp(ours.mean() - theirs.mean(), GAPS, [least, 1])
    return within + share * np.minimum(new_high + slope * (within - high) - within, 0)


def _runners_up(rows: Ints, scores: Floats) -> Floats:
    rest = ~is_best(rows, scores)
    rows, scores = rows[rest], scores[rest]
    return scores[is_best(rows, scores)]


def duplicate_share(scores: Floats, counts: Floats, telling: float) -> Floats:
    """For pairs that count `counts` times as no match, the chance that each is a duplicate.

    Look-alikes grow rarer as the evidence rises. Where the pairs' number rises again, the
    look-alikes are taken to go on thinning out, and the excess are duplicates. Only a rise past the
    score `telling` counts: lower down, agreeing on a category makes such bumps.
    """
    if len(scores) < FEWEST_PAIRS:
        return np.zeros(len(scores))
    low, high = np.quantile(scores, 0.2), scores.max() + 1e-6
    bins = np.floor((scores - low) / (high - low) * BINS).clip(-1, BINS - 1).astype(np.int8) + 1
    heights = np.pad(np.bincount(bins, counts, BINS + 1)[1:], len(SMOOTHING) // 2, "edge")
    density = np.convolve(heights, SMOOTHING / SMOOTHING.sum(), "valid") + 1e-3
    peak = int(np.argmax(np.diff(density, append=0) < 0))
    least = np.minimum.accumulate(density[peak:])
    beyond = low + (high - low) * np.arange(peak, BINS) / BINS > telling
    rises = beyond & (density[peak:] > 2 * least + 2) & (least < density[peak] / 4)
    if not rises.any():
        return np.zeros(len(scores))
    valley = peak + int(density[peak : peak + rises.argmax()].argmin())
    thinning = np.log(density[peak] / density[valley]) / max(valley - peak, 1)
    lookalikes = density[valley] / 2 * np.exp(-thinning * (np.arange(BINS) - valley).clip(0))
    share = (1 - lookalikes / density).clip(0) * (np.arange(BINS) >= valley)
    return np.r_[0, share][bins]
