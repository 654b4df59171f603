"""The log-odds that two groups of records are one, from sums over the links between them."""

from dataclasses import dataclass

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.fields import constants
from alignkit.fields.fit import Fit
from alignkit.fields.relatives import limited
from alignkit.fields.teaching import nudged
from alignkit.fields.weights import Agreement

#: The columns that are summed over links. After them stand each conflict's cost, and its count,
#: and if there are answers the comparisons' log ratios.
LINKS, SCORE, FULL, LEVEL, ANSWERS, VOTE, SEEDS, CONFLICT = range(8)


@dataclass(frozen=True)
class GroupOdds:
    """For a `population` of records, of which so many `records` are judged.

    `comparisons` and `conflicts` are numbers of columns. `sums` are (G, C), and `sizes` (G, 2).
    """

    population: int
    records: int
    comparisons: int
    conflicts: int

    def mean_score(self, sums: Floats, sizes: Ints | None) -> Floats:
        unseen = (
            0
            if sizes is None
            else np.clip(np.multiply(*sizes.T) - sums[:, LINKS], 0, constants.UNSEEN_LINKS)
        )
        return sums[:, SCORE] / (sums[:, LINKS] + unseen / 2)

    def ratios(self, fit: Fit, sums: Floats, sizes: Ints | None = None) -> Floats:
        return fit.ratios(
            self.mean_score(sums, sizes), *(sums[:, at] / sums[:, LINKS] for at in (FULL, LEVEL))
        )

    def log_odds(
        self, fit: Fit, sums: Floats, ratios: Floats | None = None, with_conflicts: bool = True
    ) -> Floats:
        """A conflict is averaged over the links that have the field, so a blank bridges nothing."""
        ratios = self.ratios(fit, sums) if ratios is None else ratios
        odds = fit.log_odds(ratios, 1 / self.population)
        full = np.maximum(sums[:, FULL], sums[:, LINKS] * np.log(self.population))
        beyond = sums[:, SCORE] / full - constants.HALFWAY
        repeated = min(fit.true_pairs / self.records, 1)
        slopes = constants.STEEPNESS * repeated, constants.CAUTION * (1 - repeated**2)
        odds += beyond * np.where(beyond > 0, *slopes)
        if with_conflicts:
            last = CONFLICT + 2 * self.conflicts
            costs, counts = np.split(sums[:, CONFLICT:last], 2, axis=1)
            odds[:] = limited(odds, (costs / np.maximum(counts, 1)).sum(1))
        return odds + sums[:, VOTE] / np.maximum(sums[:, SEEDS], 1)

    def taught(self, fit: Fit, sums: Floats, odds: Floats) -> Floats:
        return fit.lesson.corrected(odds, self.mean_ratios(sums)) if fit.lesson else odds

    def mean_ratios(self, sums: Floats) -> Floats:
        return sums[:, -self.comparisons :] / sums[:, [LINKS]]

    def of_join(self, fit: Fit, sums: Floats, sizes: Ints) -> Floats:
        """That most records have a duplicate says little of those that have found some."""
        spent = max(fit.base_rate, 0) * (1 - 1 / np.minimum(*sizes.T))
        odds = self.log_odds(fit, sums, self.ratios(fit, sums, sizes)) - spent
        odds = self.taught(fit, sums, odds)
        return nudged(odds, sums[:, ANSWERS]) if sums[:, ANSWERS].any() else odds

    def shares(
        self, fit: Fit, pairs: Agreement, plain: Floats, bounded: Floats, taught: Floats
    ) -> Floats:
        """From the log-odds before conflicts, after them, and after the lesson."""
        ratios, base = fit.weights.log_ratios(pairs), fit.base_rate - np.log(self.population)
        parts = [np.full(len(plain), base), ratios, plain - base - ratios.sum(1), bounded - plain]
        return np.column_stack(parts + [taught - bounded] * bool(fit.lesson)).astype(np.float32)
