"""What a matcher hands back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import rows_of
from alignkit.search import SparseScores, VectorScores

ScoreKind = Literal["similarity", "probability"]


@dataclass(frozen=True, eq=False)
class Contributions:
    """Each feature's share of the log-odds of P distinct pairs. A row sums to those log-odds.

    Attributes:
        features: the F names, in words that a user can read.
        pairs: (P, 2).
        values: (P, F). Positive values speak for the pair.
    """

    features: list[str]
    pairs: Ints
    values: Floats

    def at(self, pairs: Ints) -> Floats:
        """(Q, F) for any pairs, with NaN for those that are not listed."""
        rows = rows_of(pairs, self.pairs)
        found = np.full((len(pairs), len(self.features)), np.nan, np.float32)
        found[rows >= 0] = self.values[rows[rows >= 0]]
        return found


@dataclass(frozen=True, eq=False)
class Matching:
    """A matcher's answer. The core adds the trusted pairs and takes out the forbidden ones.

    Attributes:
        scores: ranks candidates, in both directions.
        pairs: (K, 2) one-to-one matches, kept seeds included.
        confidence: (K,) the probability that each is right.
        seed_confidence: (M,) if the matcher judges seeds itself; those above 0.5 are then kept.
        warnings: sentences for the user, such as that the seeds carry no signal.
        score_kind: whether `scores` only rank, or are the probabilities of their pairs.
        probabilities: those of the candidates, where `scores` only rank.
        contributions: why the matches, the seeds and the best candidates got their probabilities.
        model: what was fitted, as JSON values. It is stored with the run.
        true_pairs: the estimated number of true pairs, found or not.
        calibration_error: the standard error of the confidences, in log-odds.
        true_pairs_is_floor: whether `true_pairs` leaves out pairs of a kind that was never seen.
    """

    scores: SparseScores | VectorScores
    pairs: Ints
    confidence: Floats
    seed_confidence: Floats | None = None
    warnings: tuple[str, ...] = ()
    score_kind: ScoreKind = "similarity"
    probabilities: SparseScores | None = None
    contributions: Contributions | None = None
    model: Mapping[str, Any] | None = None
    true_pairs: float | None = None
    calibration_error: float = 0.0
    true_pairs_is_floor: bool = False
