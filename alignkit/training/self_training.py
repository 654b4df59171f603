"""Asks the pseudo-labeler for further pairs to train on."""

from dataclasses import dataclass

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.contracts import PseudoLabeler
from alignkit.core.errors import AlignkitError
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.search import SparseScores, VectorScores


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """A buffer of min(n1, n2) `pairs` and their `weights`. An empty row has weight 0."""

    pairs: Ints
    weights: Floats

    @classmethod
    def empty(cls, problem: Problem) -> "PseudoLabels":
        size = min(problem.shape)
        return cls(np.zeros((size, 2), np.int64), np.zeros(size, np.float32))

    @property
    def filled(self) -> Ints:
        return self.pairs[self.weights > 0]


def propose(labeler: PseudoLabeler, scores: VectorScores, anchors: Floats) -> PseudoLabels:
    """The labeler's pairs among the nodes that no seed above 0.5 in `anchors` (M,) has taken.

    A proposal that is itself a seed is left out. Trained on, a rejected or held-out seed would look
    right to the noise handler whether it is or not.
    """
    problem = labeler.problem
    free = [np.ones(size, bool) for size in problem.shape]
    for mask, nodes in zip(free, problem.seeds.pairs[anchors > 0.5].T, strict=True):
        mask[nodes] = False
    found = labeler.propose(scores, free[0].copy(), free[1].copy())
    if fault := _fault(found, free):
        raise AlignkitError(f"{type(labeler).__name__}.propose returned {fault}.")
    pairs, labels = np.c_[found.sources, found.targets], PseudoLabels.empty(problem)
    allowed = ~among(pairs, np.r_[problem.seeds.pairs, problem.forbidden])
    count = allowed.sum()
    labels.pairs[:count], labels.weights[:count] = pairs[allowed], found.values[allowed]
    return labels


def _fault(found: object, free: list[Mask]) -> str | None:
    if not isinstance(found, SparseScores):
        return f"{type(found).__name__}, not SparseScores"
    if len(found) > (most := min(map(len, free))):
        return f"{len(found):,} pairs, and the buffer holds {most:,}"
    for nodes, mask in zip((found.sources, found.targets), free, strict=True):
        if len(nodes) != len(found) or not np.isin(nodes, np.flatnonzero(mask)).all():
            return "a node that `sources` or `targets` does not offer"
    if not ((found.values >= 0) & (found.values <= 1)).all():
        return "weights that are NaN or outside [0, 1]"
    return None
