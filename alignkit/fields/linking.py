"""Fits the model to two graphs without duplicates, by EM, while their candidates compete.

For K true pairs among n x m, a pair's odds in the one-to-one competition are its likelihood ratio
times K / ((n - K) (m - K)).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.seed_noise import HeldOut, SeedNoise, fit_noise
from alignkit.fields import constants, mixture
from alignkit.fields.competition import is_best, marginals
from alignkit.fields.copies import lesser_copies
from alignkit.fields.fit import Fit, usual_similarities
from alignkit.fields.mixture import Rivals
from alignkit.fields.relatives import Conflicts, limited
from alignkit.fields.survey import Survey
from alignkit.fields.teaching import pair_decisions
from alignkit.fields.weights import Training

STEPS, LAST_STEPS = 9, 3  # of EM on the mixture: in each round, and after the fit to a sample
FAINT = 4e-3  # a pair whose likelihood ratio is below this under every kind of match takes no part
LOST = 1e-4  # nor, in EM, does one whose probability is below this before any fitting
CERTAIN = 100.0


class Candidates(NamedTuple):
    """P pairs by the survey's numbers, and what the user and the doubts say of each, (P,).

    Attributes:
        hint: the log-odds of a seed's confidence less their mean, or NaN for no seed.
        barred: forbidden pairs. They are still rivals.
        log_limit: the log of a factor on the pair's probability.
    """

    pairs: Ints
    proposed: Mask
    hint: Floats
    trusted: Mask
    barred: Mask
    answered: Mask
    log_limit: Floats

    def select(self, rows: Ints | Mask | slice) -> "Candidates":
        return Candidates(*(part[rows] for part in self))  # type: ignore[arg-type]

    def unanswered(self) -> "Candidates":
        return self._replace(
            hint=np.where(self.answered, np.nan, self.hint),
            trusted=self.trusted & ~self.answered,
            barred=self.barred & ~self.answered,
        )


@dataclass(frozen=True, eq=False)
class Linked:
    """The fit, each node's rivals, `end_weights`, and (P,) probabilities and votes."""

    fit: Fit
    rivals: Rivals
    ends: Floats
    right: Floats
    votes: Floats


def end_weights(survey: Survey, shape: tuple[int, int]) -> Floats:
    """(2,) what each end's rivals count. Those that are the best of more nodes show more."""
    weights = np.square(shape[::-1], dtype=float) * survey.searching
    return weights / weights.sum()


def levels_at(rivals: Rivals, spacing: float, ends: Floats, pairs: Ints, scores: Floats) -> Floats:
    level = np.zeros(len(pairs))
    for start in range(0, len(pairs), mixture.BLOCK):
        rows = slice(start, start + mixture.BLOCK)
        levels = []
        for nodes in pairs[rows].T[ends > 0]:
            own, each = Rivals(rivals.best[nodes]), np.arange(len(nodes))
            levels.append(own.levels(spacing)[each, own.place(each, scores[rows])])
        level[rows] = mixture.pooled(np.array(levels), ends[ends > 0, None], spacing)
    return level


def link(
    survey: Survey,
    listed: Candidates,
    training: Training,
    shape: tuple[int, int],
    true_pairs: float | None = None,
    thinning: float = constants.THINNING,
    earlier: Fit | None = None,
    of_sample: bool = False,
) -> Linked:
    """`true_pairs` is their number if the user knows it. An `earlier` fit is applied as it is.

    If that is `of_sample`, only its weights and rivals stay: the mixture is fitted to all pairs.
    """
    given, listed = listed, listed.unanswered()
    pairs, similarity, size = listed.pairs, training.pairs.similarity, len(survey.owner)
    ends, conflicts, seeded = (
        end_weights(survey, shape),
        Conflicts(survey.comparisons),
        ~np.isnan(listed.hint),
    )
    nodes = pairs[:, ends.argmax()]
    distinct_nodes, identity = np.unique(nodes), conflicts.identity(similarity)
    choices = float(np.exp(ends @ np.log(shape[::-1])))
    fit = earlier or Fit.first(training.weights(), len(conflicts.columns), choices)
    copies, right = np.zeros(len(pairs), bool), np.zeros(len(pairs))
    for left in reversed(range(1 if earlier else constants.ROUNDS + 1)):
        scores, full = fit.weights.scores(training.pairs)
        if begun := left < constants.ROUNDS:
            copies = lesser_copies(survey, fit, pairs, scores, seeded) & ~listed.trusted
        counted = listed.proposed & ~copies
        rivals = Rivals.of(size, pairs[counted].ravel(), np.repeat(scores[counted], 2))
        fit = earlier or replace(fit, spacing=rivals.spacing(distinct_nodes, thinning))
        level = levels_at(rivals, fit.spacing, ends, pairs, scores)
        if not earlier and len(pairs):
            fit = replace(fit, level=float(np.median(level[is_best(nodes, scores)])))
        if not earlier and conflicts.fields < 2:  # no other field outweighs one shared word
            own = nodes[counted], scores[counted], full[counted]
            fit = replace(fit, coincidences=rivals.coincidences(*own, fit.spacing, thinning))
        if not earlier and begun:
            leads = np.where(counted, (scores - fit.shrunk(level)) / fit.spacing, np.inf)
            fit = replace(fit, look_alikes=_free_look_alikes(pairs, leads, right, shape, choices))
        ratios = fit.ratios(scores, full, level)
        ratios *= identity[:, None]
        rows = np.flatnonzero((ratios.max(1) > FAINT) & ~copies | seeded | listed.answered)
        contest = _Contest(listed.select(rows), ratios[rows], similarity[rows], conflicts, shape)
        if of_sample or not earlier:
            contenders = contest if of_sample else contest.contenders(fit)
            fit, contest.noise = contenders.fitted(fit, true_pairs, of_sample), contenders.noise
        if not left and (listed.answered.any() or fit.lesson):
            shares = fit.weights.log_ratios(training.pairs.select(rows))
            fit, listed = contest.take_answers(fit, given.select(rows), shares), given
        # Pairs that took no part still rank.
        right = (
            np.minimum(ratios @ fit.shares.astype(np.float32), FAINT).astype(float)
            * FAINT
            * ~listed.barred
        )
        votes = np.zeros(len(pairs))
        right[rows], votes[rows] = contest.probabilities(fit), contest.votes(fit)
        if left:
            # Votes and conflicts stay out of the weights, which would learn what chose the pairs.
            right[rows] = contest.probabilities(fit, contest.listed.log_limit)
            learnt = right / (right + (1 - right) * np.exp(votes) + 1e-12)
            learnt[listed.trusted] = 1
            fit = replace(fit, weights=training.weights(learnt, wrong=(1 - learnt) * ~copies))
    return Linked(fit, rivals, ends, right, votes)


def _free_look_alikes(
    pairs: Ints, leads: Floats, right: Floats, shape: tuple[int, int], choices: float
) -> float:
    """`Fit.look_alikes`, counted among the unmatched nodes' pairs that lead by about nothing.

    Where two inputs overlap only in one subject, the other nodes' rivals are mostly taken.
    """
    matched = np.bincount(pairs.ravel(), np.repeat(right, 2))
    rows = np.flatnonzero(np.abs(leads) < 1)
    free = (1 - matched[pairs[rows]]).clip(0).prod(1) / (1 + 1e-6 - right[rows])
    expected = 2 * np.sinh(1) * np.subtract(shape, right.sum()).clip(0).prod() / choices
    imagined = constants.IMAGINED_LOOK_ALIKES
    share = (free.sum() + imagined) / (constants.FREE_LOOK_ALIKES * expected + imagined)
    return constants.LOOK_ALIKES * min(float(share), 1)


class _Contest:
    """The candidates that have a chance, under one set of weights."""

    def __init__(
        self,
        listed: Candidates,
        ratios: Floats,
        similarity: Floats,
        conflicts: Conflicts,
        shape: tuple[int, int],
    ) -> None:
        self.listed, self.ratios, self.similarity = listed, ratios, similarity
        self.conflicts, self.shape, self.noise = conflicts, shape, SeedNoise()
        self.learnt: Floats | float = 0.0
        self.seeds = np.flatnonzero(~np.isnan(listed.hint) & ~listed.trusted)
        self.ends = listed.pairs[:, 0].copy(), listed.pairs[:, 1].copy()

    def contenders(self, fit: Fit) -> "_Contest":
        even = self._with_pairs(replace(fit, shares=mixture.EVEN), min(self.shape) / 2)
        kept = self.probabilities(even, self.listed.log_limit) > LOST
        kept |= ~np.isnan(self.listed.hint)
        own = self.listed.select(kept), self.ratios[kept], self.similarity[kept]
        return _Contest(*own, self.conflicts, self.shape)

    def fitted(self, fit: Fit, true_pairs: float | None, begun: bool) -> Fit:
        most, limit = min(self.shape), self._limit(fit)
        fit = fit if begun else replace(fit, shares=mixture.EVEN, true_pairs=most / 2)
        for step in range(LAST_STEPS if begun else STEPS):
            fit = self._with_pairs(fit, fit.true_pairs if true_pairs is None else true_pairs)
            right = self.probabilities(fit, limit)
            shares = mixture.refitted(fit.shares, self.ratios, right)
            fit = replace(
                fit,
                shares=shares,
                true_pairs=mixture.with_unseen(right.sum(), most, shares, self.conflicts.fields),
            )
            if len(self.seeds):
                own, vote = right[self.seeds], np.exp(self.votes(fit)[self.seeds])
                unvoted = own / (own + (1 - own) * vote + 1e-12)
                held = HeldOut(unvoted, self._chances(fit), self.listed.hint[self.seeds], own < 0)
                self.noise = fit_noise(self.noise, held)
            if step == 1:  # would-be matches, as they are before any conflict counts
                would_be = self.probabilities(fit, self.listed.log_limit)
                fit = replace(fit, conflicts=self.conflicts.fit(self.similarity, would_be))
                limit = self._limit(fit)
        fit = replace(fit, usual=usual_similarities(self.similarity, right))
        return self._with_pairs(fit, fit.true_pairs if true_pairs is None else true_pairs)

    def take_answers(self, fit: Fit, given: Candidates, shares: Floats) -> Fit:
        """The answers now hold, and their lesson too. `shares` (P, F) are the weights' ratios."""
        odds, asked = limited(fit.log_odds(self.ratios), self._limit(fit)), given.answered
        decisions = pair_decisions(given.pairs, odds, shares, self.probabilities(fit))
        rows = np.flatnonzero(asked)  # a stored lesson may be of other answers
        fit = replace(
            fit, lesson=decisions.taught(rows, given.trusted[rows]) if len(rows) else None
        )
        self.listed, self.learnt = given, fit.corrected(odds, shares) - odds
        return fit

    def probabilities(self, fit: Fit, limit: Floats | None = None) -> Floats:
        limit = self._limit(fit) if limit is None else limit
        log_odds = limited(fit.log_odds(self.ratios), limit) + self.learnt + self.votes(fit)
        return marginals(*self.ends, np.where(self.listed.barred, -np.inf, log_odds))

    def votes(self, fit: Fit) -> Floats:
        votes = CERTAIN * self.listed.trusted
        votes[self.seeds] = np.log1p(
            self.noise.votes(self._chances(fit), self.listed.hint[self.seeds])
        )
        return votes

    def _chances(self, fit: Fit) -> Floats:
        """As in `HeldOut`. A table has no neighbours to mistake for the partner."""
        count, proposed = max(fit.true_pairs, len(self.seeds) / 2), self.listed.proposed[self.seeds]
        random = np.full(len(proposed), count / np.prod(self.shape, dtype=float))
        return np.c_[random, proposed / mixture.KEPT, random]

    def _limit(self, fit: Fit) -> Floats:
        return self.listed.log_limit + self.conflicts.costs(self.similarity, fit.conflicts).sum(1)

    def _with_pairs(self, fit: Fit, count: float) -> Fit:
        unmatched = [max(size - count, 0) + constants.SPARE * size for size in self.shape]
        return replace(
            fit, true_pairs=count, base_rate=float(np.log((count + 1e-3) / np.prod(unmatched)))
        )
