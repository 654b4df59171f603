"""Describes a seed by its witnesses: the believed pairs that are next to both of its nodes.

An encoder smooths over neighbours, so it hardly tells a node from another with nearly the same
ones. Counting them does.
"""

import numpy as np
import scipy.sparse as sp

from alignkit import Problem, SparseScores
from alignkit.arrays import Floats, Ints, Mask

SPREADS = 4  # times that the best witnessed pairs become witnesses themselves
DOUBTED = 0.5  # the weight of a witness that is not trusted
MOST_PAIRS = 2500  # a witness that is next to more says little, and would cost the most
SMOOTHING = 0.3  # about one witness's weight, so that a single one is no perfect agreement


def witnessed(problem: Problem, fair: Mask) -> Floats:
    """(M, 3) a seed's support, and its lead over the best rival of its source and of its target.

    A seed's weight comes back to it through its neighbours. So the `fair` ones weigh as the
    untrusted do, or they would look better than right ones.
    """
    seeds = problem.seeds.pairs
    weights = np.where(problem.seeds.trusted & ~fair, 1, DOUBTED)
    support = _support(problem, seeds, weights)
    for _ in range(SPREADS):
        turned = support.transposed()
        bar = np.maximum(_best(support)[support.sources], _best(turned)[support.targets])
        best = support.select(support.values >= bar)
        ties = np.maximum(*(np.bincount(ends)[ends] for ends in (best.sources, best.targets)))
        pairs = np.r_[seeds, np.c_[best.sources, best.targets]]
        support = _support(problem, pairs, np.r_[weights, DOUBTED / ties])
    own = support.at(*seeds.T).clip(0)
    rivals = _rivals(support, seeds), _rivals(support.transposed(), seeds[:, ::-1])
    return np.c_[own, own - rivals[0], own - rivals[1]].astype(np.float32)


def _support(problem: Problem, pairs: Ints, weights: Floats) -> SparseScores:
    """A1 P A2 for the witnesses P, over the geometric mean of what either node has in all."""
    source, target = problem.graphs
    degrees = np.c_[source.degrees[pairs[:, 0]], target.degrees[pairs[:, 1]]].astype(float)
    weights = weights * (degrees.prod(1) <= MOST_PAIRS) / np.log(2 + degrees.max(1))
    believed = sp.csr_array((weights.astype(np.float32), tuple(pairs.T)), problem.shape)
    believed.eliminate_zeros()
    shared = (source.adjacency @ believed @ target.adjacency).tocoo()
    ours = source.adjacency @ believed.sum(1) + SMOOTHING
    theirs = target.adjacency @ believed.sum(0) + SMOOTHING
    values = shared.data / np.sqrt(ours[shared.row] * theirs[shared.col])
    return SparseScores(problem.shape, shared.row, shared.col, values)


def _best(support: SparseScores) -> Floats:
    best = np.zeros(support.shape[0], support.values.dtype)
    np.maximum.at(best, support.sources, support.values)
    return best


def _rivals(support: SparseScores, seeds: Ints) -> Floats:
    """(M,) the support of the best other target of each seed's source."""
    rows = sp.csr_array((support.values, (support.sources, support.targets)), support.shape)
    listed = rows[seeds[:, 0]].tocoo()
    values = listed.data * (listed.col != seeds[listed.row, 1])
    return _best(SparseScores(listed.shape, listed.row, listed.col, values))
