"""What consensus concludes, and how that is revised without losing its explanation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from alignkit.arrays import Floats
from alignkit.core.pairs import among
from alignkit.model.consensus.features import RIVALS
from alignkit.model.consensus.model import Model
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores

LIMIT = 1e-6  # a probability is written with six digits


class Inference(NamedTuple):
    """Pairs are the way round that the problem has them. `without_fields`: they were put aside."""

    model: Model
    probabilities: SparseScores
    contributions: Contributions | None = None
    warnings: tuple[str, ...] = ()
    without_fields: bool = False

    @property
    def matches(self) -> SparseScores:
        return self.probabilities.select(self.probabilities.values > 0.5)

    def warned(self, warning: str) -> "Inference":
        return self._replace(warnings=(warning, *self.warnings))

    def revised(self, probabilities: SparseScores, cause: str = RIVALS) -> "Inference":
        """With other probabilities. The change is explained by a feature called `cause`."""
        if (shares := self.contributions) is None:
            return self._replace(probabilities=probabilities)
        matches = np.c_[probabilities.sources, probabilities.targets][probabilities.values > 0.5]
        pairs = np.r_[shares.pairs, matches[~among(matches, shares.pairs)]]
        after, before = (p.at(*pairs.T) for p in (probabilities, self.probabilities))
        names, listed = list(shares.features), len(shares.pairs)
        values = np.pad(shares.values, ((0, len(pairs) - listed), (0, 0)))
        values[listed:, -1] = log_odds(before[listed:])
        change = log_odds(after) - log_odds(before)
        if cause in names:
            values[:, names.index(cause)] += change
        elif np.abs(change).max(initial=0) > 0.01:
            names.insert(-1, cause)
            values = np.insert(values, -1, change, axis=1)
        else:
            values[:, -1] += change
        explained = Contributions(names, pairs, values)
        return self._replace(probabilities=probabilities, contributions=explained)

    def scaled(self, factors: Floats | float, cause: str) -> "Inference":
        if np.all(factors == 1):
            return self
        before = self.probabilities
        return self.revised(replace(before, values=factors * before.values), cause)


def log_odds(probabilities: Floats) -> Floats:
    return logit(probabilities.astype(float).clip(LIMIT, 1 - LIMIT))


def left_to_rivals(total: Floats, probabilities: Floats) -> Floats:
    """The part of the final log-odds that the `total` of all features does not explain."""
    final, most = log_odds(probabilities), logit(1 - 2 * LIMIT)
    # Past the digits that are written, more or less evidence changes nothing, and nor do rivals.
    hidden = (np.abs(final) >= most) & (np.sign(final) * total >= most)
    return np.where(hidden, 0, final - total)


def at_most_one(scores: SparseScores) -> SparseScores:
    """The probabilities, scaled down wherever a node's sum to more than 1."""
    sums = (np.bincount(nodes, scores.values)[nodes] for nodes in (scores.sources, scores.targets))
    return replace(scores, values=scores.values / np.maximum(np.maximum(*sums) * (1 + 1e-9), 1))
