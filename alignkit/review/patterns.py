"""Chooses a few confident pairs of each pattern of agreement, where costly mistakes hide.

A pair's pattern x in {-1, 0, 1}^F says which fields agree. Spouses, say, share one. A model that
is wrong about a pattern is sure and wrong about all its pairs, so doubt never points to them. A
pair in which a fields agree and d differ has the risk

    ((d + 1/4) / (a + d + 1))^2 if it is matched,    (a / (a + d + 1))^2 / 2 if it is not,

where a sign against the verdict counts only as far as it is unusual under that verdict: strangers
often share a country. Unmatched pairs hold at most a third of all risk, however many they are.

A pattern's need is the sum of its pairs' risks. Each question goes to the pattern p with the
greatest sum over q of need(q) exp(-|x_p - x_q|_1), among those with the same verdict, and takes
half of that need away. So large patterns get several questions, and similar small ones share one.
"""

from collections.abc import Iterator

import numpy as np

from alignkit.arrays import Floats, Ints, Mask

MOST_PATTERNS = 1_000  # the neediest, which are compared with each other
RELIEF = 0.5


def typical(signs: Ints, matched: Mask) -> Iterator[int]:
    """The rows of `signs` (P, F) to ask about, the most telling first. `matched` is (P,)."""
    from scipy.spatial.distance import cdist

    if not signs.size:
        return
    patterns, kind = np.unique(np.c_[signs, matched], axis=0, return_inverse=True)
    need = np.bincount(kind, _risk(signs, matched))
    kept = np.argsort(-need, kind="stable")[:MOST_PATTERNS]
    patterns, need = patterns[kept], need[kept]
    alike = np.exp(-cdist(patterns, patterns, "cityblock"))
    alike *= patterns[:, -1, None] == patterns[:, -1]
    order = np.random.default_rng(0).permutation(len(kind))
    order = order[np.argsort(kind[order], kind="stable")]
    at, end = (np.searchsorted(kind[order], kept, side) for side in ("left", "right"))
    while (worth := alike @ need * (at < end)).any():
        best = worth.argmax()
        yield int(order[at[best]])
        at[best] += 1
        need *= 1 - RELIEF * alike[best]


def _risk(signs: Ints, matched: Mask) -> Floats:
    risk = np.zeros(len(signs))
    for rows, contrary, least in (matched, -1, 0.25), (~matched, 1, 0):
        against = signs[rows] == contrary
        unusual = 1 - against.sum(0) / (len(against) + 1)
        risk[rows] = ((against @ unusual + least) / ((signs[rows] != 0).sum(1) + 1)) ** 2
    if matched.any() and risk[~matched].any():
        risk[~matched] *= min(1, risk[matched].sum() / risk[~matched].sum()) / 2
    return risk
