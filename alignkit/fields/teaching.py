"""What answers teach: a correction of the log-odds, fitted to the answers alone.

Fifty answers would drown among the thousands of EM's own labels, so the model is fitted without
them. Its log-odds z are squashed to s = c asinh(z / c), since a model that says 30 is wrong far
more often than once in e^30. A Gaussian process f over a pair's *pattern*, which is s and the log
ratios of its comparisons, then gives

    P(yes) = sigmoid(s + f),    corrected log-odds = c sinh((s + f) / c).

The kernel adds an offset, a slope on s, a slope on each comparison, and a bump that reaches only
like patterns. The size of f is averaged over by its evidence, in Laplace's approximation (Rasmussen
and Williams, section 3.4). The likeliest size beforehand is 0, so answers that the model expected
change next to nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax

from alignkit.arrays import Floats, Ints, Mask

SQUASH = 3.0
#: The deviations of the kernel's four terms, and the distance over which a bump fades.
OFFSET, BY_ODDS, BROAD, BUMP, REACH, WIDE, ODDS_REACH = 0.3, 0.6, 1.0, 1.0, 1.0, 2.5, 0.7
REPEATS = 3
FAINT = 0.5
SPAN, ODDS_SPAN = 2.0, 0.25  # of a comparison's log ratios in a pattern, and of one unit of s
SIZES, SIZE_PRIOR = (0, 0.5, 1, 2, 4), (0.6, 0.1, 0.1, 0.1, 0.1)
HOPELESS = -12.0  # log-odds that no lesson revives, which spares most candidates the kernel
CENTRES, STAND_INS, POOL, BLOCK = 160, 96, 800, 20_000
#: Answers look chosen for their outcome where one outcome is this many times as common as the
#: other. Each then stands for at most so many pairs that were seen and passed over.
ONE_SIDED, PASSED_OVER = 4, 8
OWN = 1.0  # the deviation of what only a pair's own answer can tell
ASKING = 1.5
VOTE = 3.0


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

    @classmethod
    def blank(cls, ratios: Floats) -> "Lesson":
        """No correction yet, for pairs like those with these (P, F) log ratios."""
        scale = SPAN / (np.ptp(ratios, axis=0) + 0.1)
        return cls(ratios.mean(0), scale, np.empty((0, len(scale) + 1)), np.empty(0))

    def patterns(self, log_odds: Floats, ratios: Floats) -> Floats:
        return np.c_[(ratios - self.middle) * self.scale, ODDS_SPAN * squashed(log_odds)]

    def corrected(self, log_odds: Floats, ratios: Floats) -> Floats:
        """(P,) from the model's log-odds before any competition, and (P, F) its log ratios."""
        found, hopeful = np.array(log_odds), np.flatnonzero(log_odds > HOPELESS)
        for rows in np.array_split(hopeful, len(hopeful) // BLOCK + 1):
            shift = kernel(self.patterns(log_odds[rows], ratios[rows]), self.centres) @ self.weights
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

    def taught(self, rows: Ints, yes: Mask) -> Lesson:
        """The lesson of A answers to the decisions `rows`."""
        blank, rng = self._blank(rows), np.random.default_rng(0)
        right, wrong = self._counted(rows, yes)
        rows = np.flatnonzero(right + wrong)
        right, wrong = right[rows], wrong[rows]
        patterns = blank.patterns(self.log_odds[rows], self.ratios[rows])
        centres = rng.permutation(patterns)[:CENTRES].round(6)
        values, vectors = np.linalg.eigh(kernel(centres, centres))
        basis = vectors[:, values > 1e-3] / np.sqrt(values[values > 1e-3])
        design, offsets = kernel(patterns, centres) @ basis, squashed(self.said[rows])
        modes, evidence = zip(
            *(_laplace(size * design, offsets, right, wrong) for size in SIZES), strict=True
        )
        shares = softmax(np.log(SIZE_PRIOR) + evidence) * SIZES
        return Lesson(blank.middle, blank.scale, centres, basis @ (shares @ np.array(modes)))

    def questions(self, budget: int) -> Iterator[int]:
        """The decisions whose answers are expected to overturn the most pairs, the best first.

        An answer about i takes cov(i, j)^2 / (var(i) + noise(i)) from the variance of each j, which
        counts by j's stake and by the density of its belief at 0. Each pick updates the covariance.
        """
        if not self.stake.any():
            return
        said, blank = squashed(self.said), self._blank()
        interest = self.stake * np.exp(-np.abs(said) / 4)
        turn = np.random.default_rng(0).random(len(said)) / (interest + 1e-300)
        order = np.argsort(turn)[: np.count_nonzero(interest)]
        rows, rest = np.split(order, [POOL])
        # Priority sampling: a decision in the pool also stands for the like ones outside it.
        stake = self.stake[rows]
        stands = stake * (np.maximum(1, 1 / (interest[rows] * turn[rest[0]])) if len(rest) else 1)
        patterns, said = blank.patterns(self.log_odds[rows], self.ratios[rows]), said[rows]
        shared, is_open = ASKING**2 * kernel(patterns, patterns), np.ones(len(rows), bool)
        for _ in range(min(budget, len(rows) // 2 + 50, len(rows))):
            variance = np.diag(shared) + OWN**2
            density = np.exp(-(said**2) / (2 * variance + 2)) / np.sqrt(variance + 1) * is_open
            chance = expit(said / np.sqrt(1 + variance * np.pi / 8))
            total = variance + 1 / (chance * (1 - chance))
            own = stake * density * (variance**2 - np.diag(shared) ** 2)
            best = np.where(is_open, ((stands * density) @ shared**2 + own) / total, -1).argmax()
            yield int(rows[best])
            is_open[best] = False
            shared -= np.outer(shared[best], shared[best] / total[best])
        yield from np.r_[rows[is_open], rest].tolist()

    def _blank(self, asked: Ints | None = None) -> Lesson:
        rows = (self.stake > 0) & (self.log_odds > HOPELESS / 2)
        rows[[] if asked is None else asked] = True
        return Lesson.blank(self.ratios[rows] if rows.any() else self.ratios)

    def _counted(self, rows: Ints, yes: Mask) -> Floats:
        """(2, D) how often each decision counts as a yes, and as a no.

        People often give only their noes, or only their corrections. Taken as a fair sample, those
        would overturn every decision like them. So each is set against others that were probably
        seen and passed over: decisions of about the same log-odds, which answer as the model
        expects. It then teaches only a pattern that sets it apart from those.
        """
        said, rng = squashed(self.said), np.random.default_rng(0)
        passed, matched, word = np.zeros(len(said)), said[rows] > 0, 1 * yes
        weight = np.minimum(1, REPEATS / np.bincount(rows)[rows])
        cells = np.bincount(2 * matched + word, weight, 4).reshape(2, 2)
        by_word = cells.sum(0)[1 - word] / cells.sum(0)[word]
        by_verdict = cells[1 * matched, 1 - word] / cells[1 * matched, word]
        chosen = (1 - ONE_SIDED * np.where(matched == yes, by_word, by_verdict)).clip(0)
        missing = weight * chosen * PASSED_OVER
        counts = np.array([np.bincount(rows, weight * given, len(said)) for given in (yes, ~yes)])
        for verdict in (False, True):
            own = (matched == verdict) & (missing > 0)
            is_open = (self.stake > 0) & ((said > 0) == verdict)
            pool = np.flatnonzero(is_open & ~self._of_one_kind(rows[own & matched & ~yes]))
            if own.any() and len(pool):
                pool, total = pool[np.argsort(said[pool])], missing[own].sum()
                near = rng.choice(said[rows[own]], STAND_INS, p=missing[own] / total)
                places = np.searchsorted(said[pool], near + rng.normal(0, 0.3, STAND_INS))
                places += rng.integers(-PASSED_OVER, PASSED_OVER, STAND_INS)
                np.add.at(passed, pool[places.clip(0, len(pool) - 1)], total / STAND_INS)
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
        differ, agree = plain[noes].all(0), (own > 0).mean(0) > 0.7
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
    terms = (
        (BY_ODDS, in_odds / ODDS_REACH**2),
        (BROAD, distance / WIDE**2),
        (BUMP, distance / REACH**2),
    )
    return OFFSET**2 + sum(size**2 * np.exp(-apart / 2) for size, apart in terms)


def _laplace(design: Floats, offsets: Floats, right: Floats, wrong: Floats) -> tuple[Floats, float]:
    """The mode of a logistic regression with a standard normal prior, and its log evidence."""
    mode = np.zeros(design.shape[1])
    for _ in range(40):
        chance = expit(offsets + design @ mode)
        curvature = (
            np.eye(len(mode)) + design.T * ((right + wrong) * chance * (1 - chance)) @ design
        )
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
