"""Seeds from names, for when there are no others worth fitting to."""

import numpy as np

from alignkit import Problem, Seeds, SparseScores
from alignkit.arrays import Ints

ALIKE, EQUAL = 0.4, 0.95
ENOUGH_EDGES = 10
NEARLY_ALL = 0.99


def mutual_nearest(problem: Problem, taken: Ints) -> SparseScores:
    """The pairs of nodes outside `taken` (K, 2) that are each other's one best by similarity."""
    free = [~np.isin(np.arange(size), taken[:, side]) for side, size in enumerate(problem.shape)]
    for key in ("names", "meaning", "literals", "features"):
        if key not in problem.similarities:
            continue
        best = problem.similarities[key].top(2, *free)
        clear = best.values >= ALIKE
        for nodes, size in zip((best.sources, best.targets), problem.shape, strict=True):
            greatest = np.zeros(size, best.values.dtype)
            np.maximum.at(greatest, nodes, best.values)
            is_best = best.values == greatest[nodes]
            clear &= is_best & (np.bincount(nodes, is_best, size) == 1)[nodes]
        if clear.any():
            return best.select(clear)
    return SparseScores(problem.shape, taken[:0, 0], taken[:0, 1], np.empty(0))


def came_from_names(problem: Problem, seeds: Seeds) -> bool:
    """Whether the untrusted seeds' names are nearly all alike, as those of a name matcher are.

    Such seeds tell little that the names do not, and fitting to them would copy their mistakes.
    """
    if "names" not in problem.similarities or seeds.trusted.all():
        return False
    similarity = problem.similarities["names"].at(*seeds.pairs[~seeds.trusted].T)
    return bool(np.mean(similarity >= ALIKE) >= NEARLY_ALL)


def belied_by_edges(problem: Problem, pairs: SparseScores) -> bool:
    """Whether the pairs have edges among them, yet share no more than chance would.

    Any two long lists of names have some that are alike. Equal names are believed regardless.
    """
    ours = problem.source.adjacency[pairs.sources][:, pairs.sources]
    theirs = problem.target.adjacency[pairs.targets][:, pairs.targets]
    if min(ours.nnz, theirs.nnz) < 2 * ENOUGH_EDGES or np.median(pairs.values) >= EQUAL:
        return False
    degrees = np.diff(theirs.indptr).astype(float)
    expected = degrees @ (ours @ degrees) / degrees.sum() / 2  # were `theirs` rewired at random
    return bool(ours.multiply(theirs).nnz / 2 <= expected + 3 * np.sqrt(expected) + 1)
