"""Learns from a sample which candidates are worth comparing, and what the others would score."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.fields.large.blocking import Listed
from alignkit.fields.mixture import RIVALS

LOST = 0.003  # the share of the sample's matches that may be among the candidates left out
SPARE = 0.2  # pairs for each row that are compared in any case, beside its first candidate


class Sieve(NamedTuple):
    """`claims` are those that `claims_on` gives.

    Attributes:
        least: the `_promise` that a candidate needs, unless it is its row's first.
        lines: (RIVALS, 2) from the i-th greatest overlap of a row's others to the i-th best score.
    """

    least: float
    lines: Floats

    @classmethod
    def fitted(cls, sample: Listed, claims: Floats, scores: Floats, right: Floats) -> "Sieve":
        """`scores`, with NaN for none, and the chances of being `right` are (n, K)."""
        order = np.argsort(later := _promise(sample, claims)[:, 1:].ravel())
        lost = np.searchsorted(np.cumsum(right[:, 1:].ravel()[order]), LOST * right.sum())
        place = min(lost, len(later) - int(SPARE * len(scores)) - 1)
        sieve = cls(float(later[order[place]]) if len(later) else 0.0, np.zeros((RIVALS, 2)))
        left = ~sieve.passes(sample, claims) & ~np.isnan(scores)
        ranked = (_falling(values, left).T for values in (sample.overlaps, scores))
        for line, x, y in zip(sieve.lines, *ranked, strict=True):
            known = ~np.isnan(x)
            line[:] = np.linalg.lstsq(np.c_[known[known], x[known]], y[known], rcond=None)[0]
        return sieve

    def passes(self, listed: Listed, claims: Floats) -> Mask:
        first = np.arange(listed.found.shape[1]) == 0
        return (listed.found >= 0) & ((_promise(listed, claims) >= self.least) | first)

    def rivals(self, listed: Listed, passed: Mask) -> Floats:
        """(n, RIVALS) the best scores among those that have not `passed`, and then NaN."""
        overlaps = _falling(listed.overlaps, ~passed & (listed.found >= 0))
        return self.lines[:, 0] + overlaps * self.lines[:, 1]


def claims_on(lists: list[Listed], size: int, one_to_one: bool) -> Floats:
    """(size,) the greatest overlap with which any row lists each node, squared if one must win."""
    best = np.zeros(size, np.float32)
    for one in lists:
        np.maximum.at(best, one.found.ravel(), one.overlaps.ravel())
    return best**2 if one_to_one else best


def _promise(listed: Listed, claims: Floats) -> Floats:
    """A match shares many keys, and not many fewer than either of its rows does with another."""
    return listed.overlaps**4 / (listed.overlaps[:, :1] * claims[listed.found] + 1e-12)


def _falling(values: Floats, wanted: Mask) -> Floats:
    return -np.sort(np.where(wanted, -values, np.nan), axis=1)[:, :RIVALS]
