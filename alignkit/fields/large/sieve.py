"""Learns from a sample which candidates are worth comparing."""

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.fields.large.blocking import Listed

LOST = 0.003  # the share of the sample's matches that may be among the candidates left out
SPARE = 0.2  # pairs for each row that are compared in any case, beside its first candidate


def least_promise(sample: Listed, claims: Floats, right: Floats) -> float:
    """What a later candidate needs, given the (n, K) chances that the sample's are `right`."""
    order = np.argsort(later := _promise(sample, claims)[:, 1:].ravel())
    lost = np.searchsorted(np.cumsum(right[:, 1:].ravel()[order]), LOST * right.sum())
    place = min(lost, len(later) - int(SPARE * len(right)) - 1)
    return float(later[order[place]]) if len(later) else 0.0


def passes(listed: Listed, claims: Floats, least: float) -> Mask:
    first = np.arange(listed.found.shape[1]) == 0
    return (listed.found >= 0) & ((_promise(listed, claims) >= least) | first)


def claims_on(lists: list[Listed], size: int, one_to_one: bool) -> Floats:
    """(size,) the greatest overlap with which any row lists each node, squared if one must win."""
    best = np.zeros(size, np.float32)
    for one in lists:
        np.maximum.at(best, one.found.ravel(), one.overlaps.ravel())
    return best**2 if one_to_one else best


def _promise(listed: Listed, claims: Floats) -> Floats:
    """A match shares many keys, and not many fewer than either of its rows does with another."""
    return listed.overlaps**4 / (listed.overlaps[:, :1] * claims[listed.found] + 1e-12)
