"""The features and the candidates that come from names and attributes."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.field_model import FieldModel
from alignkit.core.problem import Problem
from alignkit.model.consensus.features import BASE_RATE, Feature

PROPOSALS = 5  # for each node of the smaller graph
SCALE = 5  # so that one L2 penalty suits all weights
TRUST = 0.7  # the weight of the field model's log ratios before any fitting
#: The comparisons whose similarity is a feature too, so that seeds can teach what faint likeness is
#: worth where the fields alone could not learn it.
RESHAPED = 3
KEPT_BYTES = 2**27


class Attributes:
    """All pairs here are (source, target) as the problem has them.

    Attributes:
        features: the columns that `write` fills, in order.
        proposals: (Q, 2) pairs that are candidates whatever their neighbours say.
    """

    def __init__(self, problem: Problem) -> None:
        self.fields, self.features = problem.fields, {}
        self.proposals: Ints = problem.seeds.pairs[:0]
        if self.fields is None:
            return
        names = self.fields.names
        self.features = {f"{name}: log ratio": Feature(TRUST, name) for name in names}
        self.features |= {f"{name}: root": Feature(0, name) for name in names[:RESHAPED]}
        self.features["fields' prior"] = Feature(TRUST, BASE_RATE)
        self.usual_prior = -np.log(max(problem.shape))
        self._kept = np.empty(
            (KEPT_BYTES // (4 * len(self.features) + 16), len(self.features)), np.float32
        )
        self._keys, self._rows = np.array([np.iinfo(np.int64).max]), np.empty(0, np.int64)
        listed = self.fields.pairs
        alike, ratios = self.fields.compare(listed.sources, listed.targets)
        # The names still rank where the fields alone could not learn what they are worth.
        sums = ratios.sum(1) + SCALE * np.nan_to_num(alike[:, 0])
        best = replace(listed, values=sums).select(self.fields.proposed)
        turned = problem.shape[0] > problem.shape[1]
        best = best.transposed().top(PROPOSALS).transposed() if turned else best.top(PROPOSALS)
        self.proposals = np.c_[best.sources, best.targets]

    def allowed(self, sources: Ints, targets: Ints) -> Mask | None:
        """(P,) the pairs that may match at all; None if all may."""
        return None if self.fields is None else self.fields.allowed(sources, targets)

    def write(self, sources: Ints, targets: Ints, out: Floats) -> None:
        """Fill `out` (P, len(features)). Most pairs recur in every round and fold, so are kept."""
        if self.fields is None:
            return
        keys = sources.astype(np.int64) << 32 | targets
        places = np.searchsorted(self._keys, keys)
        seen = self._keys[places] == keys
        out[seen] = self._kept[self._rows[places[seen]]]
        new = np.flatnonzero(~seen)
        out[new] = self._computed(self.fields, sources[new], targets[new])

        count = len(self._rows)
        new = new[: len(self._kept) - count]
        new = new[np.argsort(keys[new])]
        self._kept[count : count + len(new)] = out[new]
        self._keys = np.insert(self._keys, places[new], keys[new])
        self._rows = np.insert(self._rows, places[new], count + np.arange(len(new)))

    def _computed(self, fields: FieldModel, sources: Ints, targets: Ints) -> Floats:
        out = np.empty((len(sources), len(self.features)), np.float32)
        alike, ratios = fields.compare(sources, targets)
        out[:, : ratios.shape[1]] = ratios
        out[:, ratios.shape[1] : -1] = SCALE * np.sqrt(np.nan_to_num(alike[:, :RESHAPED]))
        # Types differ in how many of their nodes have a partner. It matters where fields speak.
        prior = np.minimum(fields.prior(sources, targets) - self.usual_prior, 0)
        out[:, -1] = prior * fields.describes(sources, targets)
        return out
