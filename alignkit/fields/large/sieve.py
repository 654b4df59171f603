"""Learns from a sample which candidates are worth comparing, and what the others would score."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.fields.large.blocking import Listed
from alignkit.fields.mixture import RIVALS

LOST = 0.003  # the share of the sample's matches that may be among the candidates left out
SPARE = 0.2  # pairs for each row that are compared in any case, beside its first candidate


class Sieve(NamedTuple):
    """Attributes:
    least: the `_promise` that a candidate needs, unless it is its row's first.
    lines: (RIVALS, 2) from the i-th greatest overlap of a row's others to their i-th best score.
    """

    least: float
    lines: Floats

    @classmethod
    def fitted(cls, sample: Listed, scores: Floats, right: Floats) -> "Sieve":
        """`scores`, with NaN for none, and the chances of being `right` are (n, K)."""
        order = np.argsort(later := _promise(sample)[:, 1:].ravel())
        lost = np.searchsorted(np.cumsum(right[:, 1:].ravel()[order]), LOST * right.sum())
        place = min(lost, len(later) - int(SPARE * len(scores)) - 1)
        sieve = cls(float(later[order[place]]) if len(later) else 0.0, np.zeros((RIVALS, 2)))
        left = ~sieve.passes(sample) & ~np.isnan(scores)
        ranked = (_falling(values, left).T for values in (sample.overlaps, scores))
        for line, x, y in zip(sieve.lines, *ranked, strict=True):
            known = ~np.isnan(x)
            line[:] = np.linalg.lstsq(np.c_[known[known], x[known]], y[known], rcond=None)[0]
        return sieve

    def passes(self, listed: Listed) -> Mask:
        first = np.arange(listed.found.shape[1]) == 0
        return (listed.found >= 0) & ((_promise(listed) >= self.least) | first)

    def rivals(self, listed: Listed) -> Floats:
        """(n, RIVALS) the best scores among those that do not pass, and then NaN."""
        overlaps = _falling(listed.overlaps, ~self.passes(listed) & (listed.found >= 0))
        return self.lines[:, 0] + overlaps * self.lines[:, 1]


def _promise(listed: Listed) -> Floats:
    """A match shares many keys with its row, and not many fewer than the first candidate does."""
    return listed.overlaps**2 / (listed.overlaps[:, :1] + 1e-9)


def _falling(values: Floats, wanted: Mask) -> Floats:
    return -np.sort(np.where(wanted, -values, np.nan), axis=1)[:, :RIVALS]
