"""The short list of pairs that a matcher works on."""

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.scores import Scores, SparseScores


def shortlist(scores: Scores, k: int, sources: Mask, targets: Mask) -> SparseScores:
    """The pairs in which either node is among the other's best k."""
    forward = scores.top(k, sources, targets)
    return union(forward, scores.transposed().top(k, targets, sources).transposed())


def union(*parts: SparseScores) -> SparseScores:
    """The pairs of all parts, each with its value in the first part that has it."""
    sources = np.concatenate([part.sources for part in parts])
    targets = np.concatenate([part.targets for part in parts])
    values = np.concatenate([part.values for part in parts])
    _, first = np.unique(sources.astype(np.int64) << 32 | targets, return_index=True)
    return SparseScores(parts[0].shape, sources[first], targets[first], values[first])


def leaders(listed: SparseScores, k: int) -> Floats:
    """(n1, k) each source's best values from best to worst, filled up with minus infinity."""
    best = listed.top(k)
    place = np.arange(len(best)) - np.searchsorted(best.sources, best.sources)
    table = np.full((listed.shape[0], k), -np.inf)
    table[best.sources, place] = best.values
    return table


def spacing(listed: SparseScores) -> float:
    """The scale on which rivals differ: the mean gap from a node's second best to its sixth.

    The best is left out, since it is often the partner and no rival.
    """
    table = leaders(listed, 6)
    rivals = table[np.isfinite(table[:, 1]), 1:]
    gaps = rivals[:, 0] - np.where(np.isfinite(rivals), rivals, np.inf).min(1)
    return float(gaps.mean()) if gaps.any() else 1.0
