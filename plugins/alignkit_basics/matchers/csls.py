"""Cross-domain similarity local scaling (Conneau et al., ICLR 2018)."""

import numpy as np
from pydantic import Field

from alignkit import Judgement, Matcher, Matching, SparseScores, VectorScores
from alignkit.arrays import Floats

NEIGHBOURS = 10


class Csls(Matcher):
    """The nearest node, once hubs have paid for being near to everything."""

    class Options(Matcher.Options):
        neighbours: int = Field(NEIGHBOURS, ge=1)
        """How many nearest nodes measure the crowding around a node."""

    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        """score(u, v) - (r(u) + r(v)) / 2, where r is the mean score of a node's nearest."""
        k, sources, targets = self.options.neighbours, self.problem.free(0), self.problem.free(1)
        source_crowding = crowding(scores.top(k, None, targets))
        target_crowding = crowding(scores.transposed().top(k, None, sources))
        scaled = scores.shifted(-source_crowding / 2, -target_crowding / 2)
        return self.choose(scaled, judgement)


def crowding(best: SparseScores) -> Floats:
    """(n1,) the mean score of each source's listed pairs. One with none gets the greatest."""
    counts = np.bincount(best.sources, minlength=best.shape[0])
    means = np.bincount(best.sources, best.values, best.shape[0]) / np.maximum(counts, 1)
    return np.where(counts > 0, means, best.values.max() if len(best) else 0)
