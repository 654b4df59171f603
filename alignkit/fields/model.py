"""The fitted model of names and fields, as matchers see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.field_model import FieldModel
from alignkit.fields import doubts
from alignkit.fields.comparisons import agreement
from alignkit.fields.mixture import Fit, are_alike
from alignkit.fields.survey import Survey
from alignkit.fields.types import is_type
from alignkit.fields.weights import KNOTS
from alignkit.search import SparseScores


@dataclass(frozen=True, eq=False)
class FittedFields(FieldModel):
    """What names and fields say about pairs, in F comparisons.

    Attributes:
        pairs: candidates and seeds, with their probabilities from the fields and the seeds. No
            node's sum to more than 1, unless the source is the target.
        votes: what being a seed added to the log-odds of each of `pairs`.
        proposed: which of `pairs` a comparator found, seed or not.
    """

    pairs: SparseScores
    votes: Floats
    proposed: Mask
    _survey: Survey
    _fits: list[Fit]
    _fit_of_row: Ints

    @property
    def names(self) -> list[str]:
        return [one.name for one in self._survey.comparisons]

    @property
    def true_pairs(self) -> float:
        """The estimated number of true pairs."""
        return sum(fit.true_pairs for fit in self._fits)

    def compare(self, sources: Ints, targets: Ints) -> tuple[Floats, Floats]:
        """(P, F) similarities in [0, 1] with NaN where a value is missing, and `log_ratios`."""
        rows, columns = (sources, targets)[self._survey.layout.order]
        found = agreement(self._survey.comparisons, rows, columns)
        if len(self._fits) == 1:
            return found.similarity, self._fits[0].weights.log_ratios(found)
        ratios = np.zeros_like(found.similarity)
        for group, fit in enumerate(self._fits):
            ours = self._fit_of_row[rows] == group
            ratios[ours] = fit.weights.log_ratios(found.select(ours))
        return found.similarity, ratios

    def log_ratios(self, sources: Ints, targets: Ints) -> Floats:
        """(P, F) log Bayes factors for a match, which add up; 0 where a value is missing."""
        return self.compare(sources, targets)[1]

    def all_alike(self, sources: Ints, targets: Ints) -> bool:
        """Whether nearly all these pairs have like names, as a name matcher's output has."""
        return are_alike(self.compare(sources, targets)[0][:, 0])

    def prior(self, sources: Ints, targets: Ints) -> Floats:
        """(P,) the log-odds against no match before the fields are compared."""
        rows = (sources, targets)[self._survey.layout.turned]
        return np.array([fit.constant + fit.room for fit in self._fits])[self._fit_of_row[rows]]

    def allowed(self, sources: Ints, targets: Ints) -> Mask:
        """(P,) whether the two nodes' types can match."""
        return self._survey.types.allowed(sources, targets)

    def describes(self, sources: Ints, targets: Ints) -> Mask:
        """(P,) whether both nodes have a name or another value of their own."""
        return self._described[0][sources] & self._described[1][targets]

    def ceiling(self, sources: Ints, targets: Ints) -> Floats:
        """(P,) the most that a pair's probability may be, whatever else speaks for it.

        It is 0 across types, and below 1 for opposite signs, for another identifier, for names
        that meet only in an acronym or a broad synonym, and for an ontology's terms.
        """
        survey, similarity = self._survey, self.compare(sources, targets)[0]
        limits = doubts.ceiling(
            self._signs.conflict(sources, targets),
            similarity[:, self._identifiers],
            self._loosely_named(sources, targets),
        )
        limits = np.minimum(limits, self._terms.ceiling(sources, targets))
        return limits * survey.types.allowed(sources, targets)

    @cached_property
    def _terms(self) -> doubts.Terms:
        sure = self.pairs.select(self.pairs.values > 0.5)
        return doubts.Terms(list(self._survey.problem.graphs), sure)

    @cached_property
    def _signs(self) -> doubts.Signs:
        return doubts.Signs(self._survey.discovery.labels, self.pairs.shape)

    @cached_property
    def _loosely_named(self) -> doubts.LooseNames:
        return doubts.LooseNames(self._survey.discovery.labels, self.pairs.shape)

    @cached_property
    def _identifiers(self) -> list[int]:
        survey, sure = self._survey, self.pairs.select(self.pairs.values > 0.5)
        kinds = [
            one.description["kind"] * bool(one.description["source"]) for one in survey.comparisons
        ]
        return doubts.identifiers(kinds, self.compare(sure.sources, sure.targets)[0])

    @cached_property
    def _described(self) -> list[Mask]:
        discovery, masks = self._survey.discovery, [np.zeros(n, bool) for n in self.pairs.shape]
        for mask, labels, columns in zip(masks, discovery.labels, discovery.columns, strict=True):
            own = [rows for key, rows in columns.items() if not is_type(key)]
            for table in (labels, *own):
                mask[table["node"].to_numpy()] = True
        return masks

    @property
    def parameters(self) -> dict[str, Any]:
        """What was found and fitted, as JSON values. Log ratios are given at `similarities`."""
        fits = [
            {
                "log_ratios": (fit.weights.curves * fit.weights.factors[:, None]).round(2).tolist(),
                "prior_log_odds": round(fit.constant + fit.room, 2),
                "true_pairs": round(fit.true_pairs, 1),
            }
            for fit in self._fits
        ]
        return {
            "comparisons": [one.description for one in self._survey.comparisons],
            "left_out": self._survey.discovery.left_out,
            "types": self._survey.types.corresponding(),
            "similarities": KNOTS.astype(float).round(2).tolist(),
            "fits": fits,
        }
