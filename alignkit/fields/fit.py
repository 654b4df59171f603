"""What is fitted to a problem, and how it turns a pair's agreement into log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from alignkit.arrays import Floats
from alignkit.fields import constants, mixture
from alignkit.fields.teaching import Lesson
from alignkit.fields.weights import Weights

BASE_RATE, LOOK_ALIKES, CONFLICTS, LEARNT = "base rate", "look-alikes", "conflicts", "answers"


@dataclass(frozen=True, eq=False)
class Fit:
    """Attributes:
    spacing, shares, look_alikes, coincidences: as in `mixture`.
    conflicts: (I,) as `Conflicts.fit` gives them.
    base_rate: the log-odds of a pair of which nothing is known.
    choices: the number of nodes among which a node's rivals were the best.
    usual: (F,) the mean similarities of the matches.
    level: the usual level of a node's rivals, if it is known.
    lesson: what answers have taught, if there were any.
    """

    weights: Weights
    spacing: float
    shares: Floats
    conflicts: Floats
    base_rate: float
    choices: float
    usual: Floats
    true_pairs: float = 0.0
    lesson: Lesson | None = None
    look_alikes: float = constants.LOOK_ALIKES
    coincidences: Sequence[float] = ()
    level: float | None = None

    @classmethod
    def first(cls, weights: Weights, conflicts: int, choices: float) -> "Fit":
        """Before anything is fitted, with that number of comparisons that can show a conflict."""
        usual = np.zeros(len(weights.factors))
        return cls(weights, 1.0, mixture.EVEN, np.zeros(conflicts), 0.0, choices, usual)

    def log_odds(self, ratios: Floats, stranger: float = 1.0) -> Floats:
        """(P,) from `ratios`, before answers, conflicts and competition.

        `stranger` is the share of the base rate that falls on one pair of which nothing is known.
        """
        ratio = self.choices * (ratios @ self.shares.astype(np.float32))
        return np.log(ratio + constants.ASTRAY * stranger) + self.base_rate

    def corrected(self, log_odds: Floats, ratios: Floats) -> Floats:
        """(P,) log-odds after conflicts, as answers correct them, given (P, F) log ratios."""
        return log_odds if self.lesson is None else self.lesson.corrected(log_odds, ratios)

    def ratios(self, scores: Floats, full: Floats, level: Floats) -> Floats:
        """(P, KINDS) as `mixture.densities`."""
        return mixture.densities(
            scores, full, self.shrunk(level), self.spacing, self.look_alikes, self.coincidences
        )

    def shrunk(self, level: Floats) -> Floats:
        return level if self.level is None else level + constants.SHRINKAGE * (self.level - level)

    def to_json(self) -> dict[str, Any]:
        parts = vars(self) | vars(self.weights)
        plain = {k: v for k, v in parts.items() if k not in ("weights", "lesson") and v is not None}
        lesson = self.lesson and self.lesson.to_json()
        return {k: np.round(v, 5).tolist() for k, v in plain.items()} | {"lesson": lesson}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Fit":
        parts: dict[str, Any] = {
            k: np.array(v) if isinstance(v, list) else v for k, v in stored.items()
        }
        lesson = parts["lesson"]  # older runs hold a list here, of another kind of lesson
        parts["lesson"] = Lesson.from_json(lesson) if isinstance(lesson, dict) else None
        known = {k: v for k, v in parts.items() if k in cls.__dataclass_fields__}
        return cls(Weights(parts["curves"], parts["factors"]), **known)


def usual_similarities(similarity: Floats, right: Floats) -> Floats:
    likely = right > 0.5
    return np.nansum(similarity[likely], 0) / (np.isfinite(similarity[likely]).sum(0) + 1e-9)
