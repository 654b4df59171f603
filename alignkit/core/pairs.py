"""Sets of node pairs, as (P, 2) arrays. Each pair is compared as one number, which sorts fast."""

import numpy as np

from alignkit.arrays import Ints, Mask

CACHED = 2**19  # keys


def among(pairs: Ints, others: Ints) -> Mask:
    """Which rows of `pairs` (P, 2) are also rows of `others` (Q, 2)."""
    known = SortedPairs(others)
    known.keys.sort()
    return known.rows_of(pairs) >= 0  # several times as fast as `np.isin`


def unshared(pairs: Ints, others: Ints) -> Ints:
    """The pairs that only one of the two sets has."""
    return np.r_[pairs[~among(pairs, others)], others[~among(others, pairs)]]


def distinct(pairs: Ints) -> Ints:
    """The pairs in order, each once."""
    keys = np.sort(_keys(pairs))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.c_[keys >> 32, keys & 0xFFFFFFFF]


def first_rows(pairs: Ints) -> Ints:
    """The row at which each distinct pair first stands, in the order of the pairs."""
    return np.unique(_keys(pairs), return_index=True)[1]


def grouped(pairs: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs, and (P,) the place of each given one among them."""
    keys, places = np.unique(_keys(pairs), return_inverse=True)
    return np.c_[keys >> 32, keys & 0xFFFFFFFF], places


def rows_of(pairs: Ints, table: Ints) -> Ints:
    """(P,) the row of `table`, whose rows are distinct, that equals each pair; or -1."""
    rows = np.arange(len(table))
    if 4 * len(pairs) < len(table):  # most of the table then need not be sorted
        rows = np.flatnonzero(np.isin(table[:, 0], pairs[:, 0]))
    rows = rows[np.argsort(_keys(table.take(rows, 0)))]
    return np.append(rows, -1)[SortedPairs(table.take(rows, 0)).rows_of(pairs)]


class SortedPairs:
    """Distinct pairs in order, in which many are to be found."""

    def __init__(self, pairs: Ints) -> None:
        self.keys = np.append(_keys(pairs), np.iinfo(np.int64).max)

    def rows_of(self, pairs: Ints) -> Ints:
        wanted, found = _keys(pairs), np.empty(len(pairs), np.int64)
        # Keys that fit in no cache are searched several times as fast in order.
        order = np.argsort(wanted) if len(self.keys) > CACHED else slice(None)
        found[order] = np.searchsorted(self.keys, wanted[order])
        return np.where(self.keys[found] == wanted, found, -1)


def pairs_within(groups: Ints) -> Ints:
    """(P, 2) all pairs of positions that share a group, in order and the lower first."""
    order = np.argsort(groups, kind="stable")
    later = np.searchsorted(groups[order], groups[order], "right") - np.arange(len(order)) - 1
    first = np.repeat(np.arange(len(order)), later)
    second = first + 1 + np.arange(len(first)) - (later.cumsum() - later)[first]
    return distinct(np.c_[order[first], order[second]])


def _keys(pairs: Ints) -> Ints:
    return pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
