"""The features and the candidates that come from names and attributes."""

import numpy as np

from alignkit import Problem
from alignkit.arrays import Floats, Ints, Mask
from alignkit_consensus.features import Feature

PROPOSALS = 5  # for each source node
SCALE = 5  # so that one L2 penalty suits all weights
CURVES = ("root", "linear", "square")
DEFAULTS = {"names": (0.3, 1.0, 0.7), "meaning": (0, 0.3, 0.5)}
OTHER_DEFAULTS = (0, 0.3, 0.3)


class Attributes:
    """All pairs here are (source, target) as the problem has them.

    Attributes:
        features: the columns that `write` fills, in order.
        proposals: (Q, 2) pairs that are candidates whatever their neighbours say.
    """

    def __init__(self, problem: Problem) -> None:
        self.similarities = problem.similarities
        self.features = {
            f"{key} {curve}": Feature(default, key)
            for key in self.similarities
            for curve, default in zip(CURVES, DEFAULTS.get(key, OTHER_DEFAULTS), strict=True)
        }
        # Many nodes share a feature vector, so features rank candidates but propose none.
        alike = [s.top(PROPOSALS) for key, s in self.similarities.items() if key != "features"]
        listed = (np.c_[best.sources, best.targets] for best in alike)
        self.proposals: Ints = np.concatenate([problem.seeds.pairs[:0], *listed])

    def allowed(self, sources: Ints, targets: Ints) -> Mask | None:
        """(P,) the pairs that may match at all; None if all may."""
        return None

    def write(self, sources: Ints, targets: Ints, out: Floats) -> None:
        """Fill `out` (P, len(features)): each similarity s as sqrt(s), s and s^2."""
        columns = iter(out.T)
        for similarity in self.similarities.values():
            alike = np.maximum(similarity.at(sources, targets), 0)
            for curve in (np.sqrt(alike), alike, np.square(alike)):
                next(columns)[:] = SCALE * curve
