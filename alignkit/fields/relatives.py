"""Weighs a plain conflict in an individual field, such as a given name, against all agreement.

A spouse agrees in everything that relatives share, so a would-be match with a conflict is either a
relative or a true pair with a gross error. The data cannot tell which by that field alone. But
gross errors come with lesser ones and with errors in other fields, which bound their rate e. With
c the rate of the conflict among would-be matches, such a pair is true with probability

    e / max(c, e, TWINS).
"""

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.fields import constants
from alignkit.fields.comparisons import Comparison
from alignkit.fields.derived import CODES_INSIDE, LENT
from alignkit.fields.schema import INDIVIDUAL

JUDGING = (*constants.CONFLICT, "categories", "numbers")
CHECKED = 20  # pairs that can be checked, which then count as much as all others
BETWEEN = {
    "parts": 0.88,
    "numerals": 0.75,
}  # from the conflict up to here, an error is a lesser one


class Conflicts:
    """The I comparisons that can show a conflict. Methods take (P, F) similarities."""

    def __init__(self, comparisons: list[Comparison]) -> None:
        about = [one.description for one in comparisons]
        self.fields = max(len({d["field"] for d in about if d["source"] or d["target"]}), 1)
        self.columns = [
            at
            for at, d in enumerate(about)
            if d["role"] == INDIVIDUAL and d["comparator"] in JUDGING
        ]
        # Where a record is only a name, no other agreement could drown a replaced word out.
        if self.fields < 2:
            self.columns = [at for at in self.columns if about[at]["comparator"] != "parts"]
        self.comparators = np.array([about[at]["comparator"] for at in self.columns], str)
        self.kinds = np.array([about[at]["kind"] for at in self.columns], str)
        self.limits = np.array([constants.CONFLICT.get(name, 1) for name in self.comparators])
        self.codes = [at for at, d in enumerate(about) if d["name"].endswith((CODES_INSIDE, LENT))]
        self.codes += [at for at in self.columns if about[at]["kind"] == "code"]

    def found(self, similarity: Floats) -> Mask:
        """(P, I)."""
        return similarity[:, self.columns] < self.limits

    def identity(self, similarity: Floats) -> Floats:
        """(P,) the factor by which codes and numerals tell a match from a look-alike."""
        same = (similarity[:, self.codes] == 1).any(1)
        other = self.found(similarity)[:, self.comparators == "numerals"].any(1)
        factor = np.where(same, constants.SAME_CODE, 1) * np.where(
            other, constants.OTHER_NUMERALS, 1
        )
        return factor.astype(np.float32)

    def fit(self, similarity: Floats, right: Floats) -> Floats:
        """(I,) the log of the chance that a would-be match with each conflict is a true pair."""
        similarity, right = similarity[right > 0.01], right[right > 0.01]
        own, conflict = similarity[:, self.columns], self.found(similarity)
        other = np.not_equal.outer(self.kinds, self.kinds)
        known, total = right @ ~np.isnan(own), right.sum() + 5
        near = ~conflict & (own < [BETWEEN.get(name, 0) for name in self.comparators])
        seen, lesser, alone = right @ conflict / total, right @ near / total, ~(conflict @ other)
        single = right @ (conflict & alone) / (right @ alone + 5)
        # Relatives whose other fields are blank would pass for errors, so those pairs count less.
        testable = ~np.isnan(own) @ other
        checked = alone & testable
        single = (right @ (conflict & checked) + CHECKED * single) / (right @ checked + CHECKED)
        single *= 2 - (right @ alone + 5) / total  # errors gather in bad records, left out here
        elsewhere = other @ (known * single) / (other @ known + 5)
        aliases = single / (1 + (constants.ALIASES / (single + 1e-9)) ** 6)
        errors = constants.SLIP + np.minimum(single, 2 * (lesser + elsewhere) + aliases)
        # And a conflict that the other fields nearly always join is no error, checked or not.
        tested = right @ (conflict & testable)
        lone = (right @ (conflict & checked) + 2) / (tested + 2)
        errors = np.minimum(errors, constants.SLIP + 3 * seen * lone)
        return np.log(errors / np.maximum(np.maximum(seen, errors), constants.TWINS))

    def costs(self, similarity: Floats, chances: Floats) -> Floats:
        """(P, I) the log-odds that each conflict takes, unless other individual fields vouch.

        Names repeat each other, so their conflicts count once.
        """
        equal = similarity[:, self.columns] >= 0.9
        naming = [
            (self.kinds == kind) & (self.comparators != "numerals")
            for kind in ("name", "date", "place")
        ]
        vouching = np.sum([(equal & kind).any(1) for kind in naming], 0) > 1
        vouching |= (similarity[:, self.codes] == 1).any(1)
        lesser = -np.log1p(constants.COINCIDENCE * np.expm1(-chances))
        found, words = self.found(similarity), self.comparators == "parts"
        repeats = np.where(words, found[:, words].sum(1, keepdims=True).clip(1), 1)
        return (found * np.where(vouching[:, None], lesser, chances) / repeats).astype(np.float32)


def limited(log_odds: Floats, log_limit: Floats) -> Floats:
    """The log-odds of a probability that is multiplied by exp(`log_limit`)."""
    return log_odds + log_limit - np.log1p(-np.expm1(log_limit) * np.exp(log_odds.clip(max=50)))
