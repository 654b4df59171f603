"""What is fitted to a problem, and how it turns a pair's agreement into log-odds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from alignkit.arrays import Floats, Mask
from alignkit.fields import constants, mixture
from alignkit.fields.weights import Weights, regress

BASE_RATE, LOOK_ALIKES, CONFLICTS = "base rate", "look-alikes", "conflicts"
ANSWERED = 10.0  # a model that is surer than these log-odds is no more surprised by an answer


@dataclass(frozen=True, eq=False)
class Fit:
    """Attributes:
    spacing, shares: as in `mixture`.
    conflicts: (I,) as `Conflicts.fit` gives them.
    base_rate: the log-odds of a pair of which nothing is known.
    choices: the number of nodes among which a node's rivals were the best.
    lesson: (1 + F,) what answers add to the log-odds: a constant, and a slope on each similarity's
        distance from `usual` (F,), which is that of the matches.
    """

    weights: Weights
    spacing: float
    shares: Floats
    conflicts: Floats
    base_rate: float
    choices: float
    lesson: Floats
    usual: Floats
    true_pairs: float = 0.0

    @classmethod
    def first(cls, weights: Weights, conflicts: int, choices: float) -> "Fit":
        """Before anything is fitted, with that number of comparisons that can show a conflict."""
        none = np.zeros(len(weights.factors) + 1)
        return cls(weights, 1.0, mixture.EVEN, np.zeros(conflicts), 0.0, choices, none, none[1:])

    def log_odds(self, ratios: Floats, stranger: float = 1.0) -> Floats:
        """(P,) from `ratios`, before answers, conflicts and competition.

        `stranger` is the share of the base rate that falls on one pair of which nothing is known.
        """
        ratio = self.choices * (ratios @ self.shares.astype(np.float32))
        return np.log(ratio + constants.ASTRAY * stranger) + self.base_rate

    def learnt(self, similarity: Floats) -> Floats | float:
        """(P,) what the answers add to those log-odds."""
        return (
            self._unusual(similarity) @ self.lesson[1:] + self.lesson[0]
            if self.lesson.any()
            else 0.0
        )

    def ratios(self, scores: Floats, full: Floats, level: Floats) -> Floats:
        return mixture.densities(scores, full, level, self.spacing)

    def taught(
        self, similarity: Floats, log_odds: Floats, yes: Mask, no: Mask, conflict: Mask
    ) -> "Fit":
        """With the lessons of the answers among P pairs, given what the model would have said.

        Questions are no random sample, so an answer teaches only as far as it surprises. The pairs
        that were not asked answer as the model expects, which keeps a lesson from spreading to
        other kinds. Answers that are nearly all noes, or all yeses, were probably chosen
        for that, and count less. An answer about a pair with a `conflict` (P, I) teaches what that
        conflict means. The others shift the log-odds, overall and by field.
        """
        rows = yes | no | (log_odds > -3)
        yes, no, conflict, offsets = yes[rows], no[rows], conflict[rows], log_odds[rows]
        asked, said = yes | no, expit(offsets)
        weight = min(1, 3 * (1 + 2 * min(yes.sum(), no.sum())) / (asked.sum() + 1))
        anchors = ~asked * constants.UNASKED / len(asked)
        seen = 2 + (weight * yes + anchors * said) @ conflict
        expected = 2 + ((weight * asked + anchors) * said) @ conflict
        offsets, none = offsets.clip(-ANSWERED, ANSWERED), np.zeros(len(self.lesson))
        lesson = regress(
            self._unusual(similarity[rows]),
            weight * yes + anchors * expit(offsets),
            weight * (no & ~conflict.any(1)) + anchors * expit(-offsets),
            none,
            none,
            none + constants.ANSWER_SPREAD**-2,
            none - np.inf,
            offsets,
        )
        chances = np.minimum(self.conflicts + np.log(seen / expected), 0)
        return replace(self, conflicts=chances, lesson=lesson)

    def to_json(self) -> dict[str, Any]:
        parts = vars(self) | vars(self.weights)
        return {k: np.round(v, 5).tolist() for k, v in parts.items() if k != "weights"}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Fit":
        parts: dict[str, Any] = {
            k: np.array(v) if isinstance(v, list) else v for k, v in stored.items()
        }
        return cls(Weights(parts.pop("curves"), parts.pop("factors")), **parts)

    def _unusual(self, similarity: Floats) -> Floats:
        return np.nan_to_num(2 * (similarity - self.usual))


def usual_similarities(similarity: Floats, right: Floats) -> Floats:
    likely = right > 0.5
    return np.nansum(similarity[likely], 0) / (np.isfinite(similarity[likely]).sum(0) + 1e-9)
