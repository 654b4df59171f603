"""What answers teach: a correction of the log-odds, fitted to the answers alone.

Fifty answers would drown among the thousands of EM's own labels, so the model is fitted without
them. Its log-odds z are squashed to s = c asinh(z / c), since a model that says 30 is wrong far
more often than once in e^30. A Gaussian process f over a pair's *pattern*, which is s and the log
ratios of its comparisons, then gives

    P(yes) = sigmoid(s + f),    corrected log-odds = c sinh((s + f) / c).

The kernel is a sum of bumps that are never negative, so no trend is carried on to unlike
patterns. The size of f is averaged over by its evidence, in Laplace's approximation (Rasmussen
and Williams, section 3.4). The likeliest size beforehand is 0, so answers that the model expected
change next to nothing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax

from alignkit.arrays import Floats, Ints, Mask

SQUASH = 3.0  # c
SPAN, ODDS_SPAN = 2.5, 0.25  # of a comparison's log ratios in a pattern, and of one unit of s
#: The deviation and the reach of each bump: over the log-odds alone, and wide and narrow over all.
BY_ODDS, WIDE, NARROW = (0.65, 0.7), (1.0, 2.5), (1.0, 1.0)
SIZES, SIZE_PRIOR = (0, 0.5, 1, 2, 4), (0.6, 0.1, 0.1, 0.1, 0.1)
HOPELESS = -12.0  # log-odds that no lesson revives, which spares most candidates the kernel
VOTE = 3.0  # what an answer adds to s for the join of its own two groups
REPEATS = 3  # answers about one join count up to here, since one stray record may cause them all
#: Answers look chosen for their outcome where it is this many times as common as the other. A
#: correction then stands for so many decisions that were seen and passed over.
ONE_SIDED, PASSED_OVER = 4, 8
BANDS = (-5, -3.5, -2, -1, 0, 1, 2, 3.5, 5)  # of s, within which log-odds are about the same
FAINT = 0.5  # log-odds within which a comparison neither agrees nor differs
CENTRES, STAND_INS, BLOCK = 160, 96, 20_000  # these limit only time and memory


def squashed(log_odds: Floats) -> Floats:
    return SQUASH * np.arcsinh(np.clip(log_odds, -60, 60) / SQUASH)


def unsquashed(values: Floats) -> Floats:
    return SQUASH * np.sinh(values.clip(-15, 15) / SQUASH)


@dataclass(frozen=True, eq=False)
class Lesson:
    """f is the sum of `weights` (M,) times the kernel at `centres` (M, F + 1).

    `middle` and `scale` (F,) turn the comparisons' log ratios into a pattern.
    """

    middle: Floats
    scale: Floats
    centres: Floats
    weights: Floats

    def patterns(self, log_odds: Floats, ratios: Floats) -> Floats:
        return np.c_[(ratios - self.middle) * self.scale, ODDS_SPAN * squashed(log_odds)]

    def corrected(self, log_odds: Floats, ratios: Floats) -> Floats:
        """(P,) from the model's log-odds before any competition, and (P, F) its log ratios."""
        found, hopeful = np.array(log_odds), np.flatnonzero(log_odds > HOPELESS)
        for rows in np.array_split(hopeful, len(hopeful) // BLOCK + 1):
            shift = kernel(self.patterns(log_odds[rows], ratios[rows]), self.centres) @ self.weights
            # A faint shift would only toss coins among the doubtful, which may be large entities.
            shift *= shift**2 / (shift**2 + FAINT**2)
            before = squashed(log_odds[rows])
            found[rows] += unsquashed(before + shift) - unsquashed(before)
        return found

    def to_json(self) -> dict[str, Any]:
        return {name: np.round(part, 6).tolist() for name, part in vars(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Lesson":
        return cls(**{name: np.array(part) for name, part in stored.items()})


@dataclass(frozen=True, eq=False)
class Decisions:
    """D decisions of the model, each on a pair or on two groups.

    Attributes:
        log_odds, ratios: (D,) and (D, F), as `Lesson.corrected` takes them.
        said: (D,) the log-odds after the competition.
        stake: (D,) the number of pairs that hang on it. It is 0 for a mere rival of another.
    """

    log_odds: Floats
    ratios: Floats
    said: Floats
    stake: Floats

    def taught(self, rows: Ints, yes: Mask, unasked: float = 0.0) -> Lesson:
        """The lesson of A answers to the decisions `rows`.

        The other likely decisions answer as the model expects, and are worth `unasked` together.
        """
        blank, (right, wrong) = self.blank(), self._counted(rows, yes, unasked)
        rows = np.flatnonzero(right + wrong)
        right, wrong = right[rows], wrong[rows]
        patterns = blank.patterns(self.log_odds[rows], self.ratios[rows])
        centres = np.random.default_rng(0).permutation(patterns)[:CENTRES].round(6)
        values, vectors = np.linalg.eigh(kernel(centres, centres))
        basis = vectors[:, values > 1e-3] / np.sqrt(values[values > 1e-3])
        design, offsets = kernel(patterns, centres) @ basis, squashed(self.said[rows])
        modes, evidence = zip(
            *(_laplace(size * design, offsets, right, wrong) for size in SIZES), strict=True
        )
        shares = softmax(np.log(SIZE_PRIOR) + evidence) * SIZES
        return Lesson(blank.middle, blank.scale, centres, basis @ (shares @ np.array(modes)))

    def blank(self) -> Lesson:
        """No correction yet, but the scale of patterns, from the decisions that are in play."""
        rows = (self.stake > 0) & (self.log_odds > HOPELESS / 2)
        ratios = self.ratios[rows] if rows.sum() > 1 else self.ratios
        scale = SPAN / (np.ptp(ratios, axis=0) + FAINT)
        return Lesson(ratios.mean(0), scale, np.empty((0, len(scale) + 1)), np.empty(0))

    def _counted(self, rows: Ints, yes: Mask, unasked: float) -> Floats:
        """(2, D) how often each decision counts as a yes, and as a no.

        People often give only their noes, or only their corrections. Taken as a fair sample, those
        would overturn every decision like them. So each is set against others that were probably
        seen and passed over: decisions of about the same log-odds, which answer as the model
        expects. It then teaches only a pattern that sets it apart from those.
        """
        said = squashed(self.said)
        matched, word = said[rows] > 0, 1 * yes
        weight = np.minimum(1, REPEATS / np.bincount(rows)[rows])
        cells = np.bincount(2 * matched + word, weight, 4).reshape(2, 2)
        by_word = cells.sum(0)[1 - word] / cells.sum(0)[word]
        by_verdict = cells[1 * matched, 1 - word] / cells[1 * matched, word]
        expected = 2 * expit(-np.abs(said[rows]))  # few sure verdicts would have been contradicted
        missing = (weight * PASSED_OVER) * np.where(
            matched == yes,
            (1 - ONE_SIDED * by_word).clip(0) * expected,
            (1 - ONE_SIDED * by_verdict).clip(0),
        )
        counts = np.array([np.bincount(rows, weight * given, len(said)) for given in (yes, ~yes)])
        stake = self.stake * ~self._of_one_kind(rows[matched & ~yes])
        band, likely = np.digitize(said, BANDS), (stake > 0) & (said > -3)
        wanted, held = (
            np.bincount(at, of, len(BANDS) + 1) for at, of in ((band[rows], missing), (band, stake))
        )
        passed = stake * (wanted / (held + 1e-9))[band]
        passed += likely * (unasked + wanted @ (held == 0)) / (likely.sum() + 1e-9)
        if (total := passed.sum()) > 0:
            passed = (
                np.random.default_rng(0).multinomial(STAND_INS, passed / total) * total / STAND_INS
            )
        return counts + passed * expit([said, -said])

    def _of_one_kind(self, noes: Ints) -> Mask:
        """(D,) the decisions that are like these matches, if those look like relatives.

        Relatives all differ in the same field and agree in most others. The model is right or wrong
        about all of them together, so they do not stand in for pairs that were passed over.
        """
        if len(noes) < 2:
            return np.zeros(len(self.said), bool)
        own = self.ratios[noes]
        best = self.ratios.max(0)
        plain = (self.ratios != 0) & (self.ratios < np.minimum(best / 10, best - FAINT))
        differ, agree = plain[noes].mean(0) > 0.8, (own > 0).mean(0) > 0.7
        relatives = differ.any() and agree.sum() > (own != 0).any(0).sum() / 2
        return plain[:, differ].all(1) & relatives


def nudged(log_odds: Floats, votes: Floats) -> Floats:
    """The log-odds that two groups are one, after `votes`: the yeses between them less the noes."""
    before = squashed(log_odds)
    return log_odds + unsquashed(before + VOTE * votes) - unsquashed(before)


def kernel(ours: Floats, theirs: Floats) -> Floats:
    """(P, M) from patterns (P, F + 1) and (M, F + 1)."""
    distance = np.square(ours).sum(1)[:, None] + np.square(theirs).sum(1) - 2 * ours @ theirs.T
    in_odds = np.square(ours[:, -1:] - theirs[:, -1])
    bumps = (*BY_ODDS, in_odds), (*WIDE, distance), (*NARROW, distance)
    return np.sum([size**2 * np.exp(-far / (2 * reach**2)) for size, reach, far in bumps], 0)


def _laplace(design: Floats, offsets: Floats, right: Floats, wrong: Floats) -> tuple[Floats, float]:
    """The mode of a logistic regression with a standard normal prior, and its log evidence."""
    mode = np.zeros(design.shape[1])
    for _ in range(40):
        chance = expit(offsets + design @ mode)
        stiffness = (right + wrong) * chance * (1 - chance)
        curvature = np.eye(len(mode)) + design.T * stiffness @ design
        step = np.linalg.solve(curvature, design.T @ (right - (right + wrong) * chance) - mode)
        change = np.abs(design @ step).max()
        mode += step / max(1, change / 2)  # Newton's full step can overshoot
        if change < 1e-3:
            break
    logits = offsets + design @ mode
    fitted = right @ log_expit(logits) + wrong @ log_expit(-logits)
    return mode, fitted - (mode @ mode + np.linalg.slogdet(curvature)[1]) / 2


def pair_decisions(pairs: Ints, log_odds: Floats, ratios: Floats, right: Floats) -> Decisions:
    """Of P candidates of two graphs, whose probabilities after the competition are `right`.

    The ends of `pairs` are numbered through both graphs.
    """
    best, right = np.zeros(pairs.max(initial=0) + 1), right.astype(float)
    np.maximum.at(best, pairs, right[:, None])
    leading = (best[pairs] == right[:, None]).all(1)
    right = right.clip(1e-9, 1 - 1e-9)
    said = np.log(right / (1 - right))
    return Decisions(log_odds, ratios, said, 1.0 * leading)
