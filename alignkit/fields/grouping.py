"""Fits the model to the records of several tables, or of one with duplicates, and finds entities.

It is the model of two graphs with an entity in the place of a partner. A record's score for an
entity is the mean over its members, and its rivals are the other entities. Records start in loose
groups, so that an entity's own members are not taken for rivals. Each group must then stand out
against what surrounds it, or it falls apart.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among, distinct, rows_of
from alignkit.core.seed_noise import HeldOut, SeedNoise, fit_noise
from alignkit.fields import constants, mixture
from alignkit.fields.agglomeration import (
    Barriers,
    agglomerate,
    agglomerate_firmly,
    components,
    history,
)
from alignkit.fields.competition import marginals
from alignkit.fields.equal_records import Entities, with_copies
from alignkit.fields.fit import Fit, usual_similarities
from alignkit.fields.group_links import between_groups, choices, rivals_of
from alignkit.fields.group_odds import (
    ANSWERS,
    CONFLICT,
    FULL,
    LEVEL,
    LINKS,
    SCORE,
    SEEDS,
    VOTE,
    GroupOdds,
)
from alignkit.fields.known import Known
from alignkit.fields.linking import LAST_STEPS, STEPS
from alignkit.fields.mixture import Rivals
from alignkit.fields.relatives import Conflicts
from alignkit.fields.survey import Survey, Trial
from alignkit.fields.teaching import Decisions
from alignkit.fields.weights import Agreement, Training, agreement

RANDOM_PAIRS = 20_000
#: How many answers the joins that were not asked about are worth. Later joins rest on earlier ones,
#: so a lesson about large groups must not undo the small ones.
UNASKED = 15


class Grouping:
    """`settled` (N,) has the earlier entity of each node that is to stay in it, or else -1.

    The model is fitted as if there were no answers. They count when it is applied. A `stored` fit
    is applied as it is.
    """

    def __init__(
        self, survey: Survey, known: Known, settled: Ints | None = None, stored: Fit | None = None
    ) -> None:
        self.survey, self.size, self.stored = survey, len(survey.owner), stored
        self.vouched = np.bincount(known.trusted.ravel(), minlength=self.size) > 0
        self.known = known.of_first_copies(survey.distinct) or known
        known = known.unanswered(self.size)
        self.conflicts, self.noise = Conflicts(survey.comparisons), SeedNoise()
        self.counted = survey.distinct == np.arange(self.size)
        self.population = sum(survey.population)
        # In a sample, the other nodes are there only as candidates.
        self.judged = self.counted & (survey.asking | (self.population == self.size))
        widths = len(survey.comparisons), len(self.conflicts.columns)
        self.odds = GroupOdds(self.population, self.judged.sum(), *widths)
        self.sampled = survey.tried_on_sample(partial(self._trial, known))
        single = np.where(survey.repeats[survey.owner], -1, survey.owner)
        values, joined = list(survey.rules.parting.values()), known.trusted
        if settled is not None:
            values.append(settled + 1)
            order = np.flatnonzero(settled >= 0)[np.argsort(settled[settled >= 0])]
            joined = np.r_[joined, np.c_[order[:-1], order[1:]][np.diff(settled[order]) == 0]]
        self.barriers = Barriers(known.forbidden, values, single)
        self.start = self.groups = components(self.size, joined)
        self.pairs = np.empty((0, 2), np.int64)
        self.similarity = np.empty((0, len(survey.comparisons)), np.float32)
        self._add(np.r_[survey.candidates, known.seeds])

    def entities(self) -> Entities:
        if self.stored:
            return self._applied(self.stored)
        if not self.sampled:
            return self._applied(self._with_usual(self._fitted()), started=True)
        fit, scores = self.sampled, self.sampled.weights.scores(self._agreement())
        self._start_loosely(*scores)
        self._join(fit, self._sums(fit, *scores, self._rivals(scores[0])))
        scores = fit.weights.scores(self._agreement())
        fit, sums = self._refitted(fit, *scores)
        return self._applied(
            self._with_usual(fit), True, None if len(self.known.answered) else sums
        )

    def _with_usual(self, fit: Fit) -> Fit:
        usual = usual_similarities(self.similarity, 1.0 * self._together(self.pairs))
        return replace(fit, usual=usual)

    def _rivals(self, scores: Floats) -> tuple[Rivals, Ints, Floats]:
        return rivals_of(self.groups, self.pairs, scores)

    def _trial(self, known: Known, sample: Survey, own: Callable[[Ints], Ints]) -> Trial[Fit]:
        trusted, seeds = map(own, (known.trusted, known.seeds))
        trusted, rows = trusted[(trusted >= 0).all(1)], (seeds >= 0).all(1)
        known = Known(trusted, trusted[:0], trusted[:0], seeds[rows], known.hint[rows])
        pilot = Grouping(sample, known, stored=self.stored and replace(self.stored, lesson=None))
        fit = pilot.entities().fit
        share = fit.true_pairs / max(pilot.judged.sum(), 1)
        fit = replace(fit, true_pairs=share * np.count_nonzero(self.counted))
        return Trial(fit, pilot.pairs, 1.0 * pilot._together(pilot.pairs))

    def _fitted(self) -> Fit:
        survey, rng = self.survey, np.random.default_rng(0)
        random = survey.allowed_of(survey.distinct[rng.integers(self.size, size=(RANDOM_PAIRS, 2))])
        unlike, fields = survey.similarities(*random.T), [one.field for one in survey.comparisons]
        judged, others = self.judged.sum(), self.population - (~self.counted).sum()

        def training() -> Training:
            strangers = ~among(random, self.pairs) & ~self._together(random)
            total = judged * (others - judged / 2)
            return Training(fields, self._agreement(), unlike[strangers], total)

        fit = Fit.first(training().weights(), len(self.conflicts.columns), 1.0)
        for done in range(constants.ROUNDS):
            if done == 1:
                self._add(between_groups(survey, self.groups, self.counted, rng))
            if done:
                right = 1.0 * self._together(self.pairs)
                # The pairs of a large entity are no more evidence than its records are.
                links = np.bincount(self.pairs.ravel(), np.repeat(right, 2), self.size)
                counts = 2 / np.maximum(links[self.pairs].sum(1), 2)
                fit = replace(fit, weights=training().weights(right, counts))
            scores = fit.weights.scores(self._agreement())
            if done < 2:
                self._start_loosely(*scores)
            for _ in range(1 + (done == constants.ROUNDS - 1)):
                fit, sums = self._refitted(fit, *scores)
                self._join(fit, sums)
        return fit

    def _applied(self, fit: Fit, started: bool = False, sums: Floats | None = None) -> Entities:
        """The entities under a finished fit, whose `sums` for the present groups may be known."""
        self._add(self.known.answered)
        pairs = self._agreement(anew=sums is None)
        scores, full = fit.weights.scores(pairs)
        if not started:
            self._start_loosely(scores, full)
        if sums is None:
            sums = self._sums(fit, scores, full, self._rivals(scores))
        if len(self.known.answered) or fit.lesson:
            fit = self._answered(fit, np.c_[sums, fit.weights.log_ratios(pairs)], started)
        else:
            self._join(fit, sums)
        sums = self._sums(fit, scores, full, rivals := self._rivals(scores))
        sums = np.c_[sums, fit.weights.log_ratios(pairs)] if fit.lesson else sums
        confidence, bounded = self._confidence(fit, sums), self.odds.log_odds(fit, sums)
        plain, odds = (
            self.odds.log_odds(fit, sums, with_conflicts=False),
            self.odds.taught(fit, sums, bounded),
        )
        rows = np.flatnonzero((odds > logit(0.01)) | (plain > 0) | self._together(self.pairs))
        shares = self.odds.shares(fit, pairs.select(rows), plain[rows], bounded[rows], odds[rows])
        found = Entities(self.groups, confidence, self.pairs[rows], expit(odds[rows]), shares, fit)
        return with_copies(found, self.survey, self.odds, self.rarity, rivals[0], self.vouched)

    def _answered(self, fit: Fit, sums: Floats, learning: bool) -> Fit:
        """Learns from the answers, and joins the records so that all of them hold.

        An answer is about the join of the two groups in which its records met, or failed to. It
        counts for or against that join. If it does not prevail, its records are probably in the
        wrong groups, so they are taken out and placed again.
        """
        known = self.known
        asked, yes = rows_of(known.answered, self.pairs), ~among(known.answered, known.forbidden)
        if learning:
            judge = partial(self.odds.of_join, fit)
            joins, sizes, decided = history(self.start, self.pairs, sums, judge, self.barriers)
            odds = judge(joins, sizes)
            decisions = Decisions(odds, self.odds.mean_ratios(joins), odds, sizes.prod(1))
            if (rows := decided[asked] >= 0).any():
                fit = replace(
                    fit, lesson=decisions.taught(decided[asked][rows], yes[rows], UNASKED)
                )
        sums[asked, ANSWERS] = 2 * yes - 1
        self._join(fit, sums)

        fixed = components(self.size, np.r_[known.trusted, _to_first(self.start)])
        broken = np.r_[
            known.trusted[~self._together(known.trusted)],
            known.forbidden[self._together(known.forbidden)],
        ]
        loose = np.isin(fixed, fixed[broken])
        start = np.unique(np.where(loose, self.size + fixed, self.groups), return_inverse=True)[1]
        self.barriers = replace(self.barriers, forbidden=known.forbidden)
        self.firmness[loose] = 1
        self.groups = agglomerate(
            start, self.pairs, sums, partial(self.odds.of_join, fit), self.barriers
        )
        return fit

    def _together(self, pairs: Ints) -> Mask:
        return self.groups[pairs[:, 0]] == self.groups[pairs[:, 1]]

    def _add(self, pairs: Ints) -> None:
        if len(pairs := distinct(pairs[~among(pairs, self.pairs)])):
            new = self.survey.similarities(*pairs.T)
            new = np.r_[self.similarity, new] if len(self.pairs) else new
            self.pairs, self.similarity = np.r_[self.pairs, pairs], np.asfortranarray(new)

    def _agreement(self, anew: bool = True) -> Agreement:
        if anew:
            members = np.bincount(self.groups, self.counted)[self.groups]
            self.rarity = self.survey.rarities(self.counted / np.maximum(members, 1))
        return agreement(self.similarity, self.rarity, *self.pairs.T)

    def _start_loosely(self, scores: Floats, full: Floats) -> None:
        def judge(sums: Floats, sizes: Ints) -> Floats:
            return (
                self.odds.mean_score(sums, sizes) / (sums[:, FULL] / sums[:, LINKS])
                - constants.LOOSELY_ALIKE
            )

        sums = np.c_[
            np.ones(len(scores), np.float32),
            scores,
            np.maximum(full, np.log(self.population, dtype="f")),
        ]
        self.groups = agglomerate(self.start, self.pairs, sums, judge, self.barriers)

    def _sums(
        self, fit: Fit, scores: Floats, full: Floats, rivals: tuple[Rivals, Ints, Floats]
    ) -> Floats:
        """(P, C) what each link adds to the sums by which groups are judged."""
        others, nodes, means = rivals
        place = np.where(np.isinf(means), mixture.RIVALS, others.place(nodes, means))
        asked = self.survey.asking[self.pairs.T] + np.float32(1e-6)
        levels = others.levels(fit.spacing)[nodes, place].reshape(-1, 2).T
        level = mixture.pooled(np.ascontiguousarray(levels), asked / np.add(*asked), fit.spacing)
        # As a shift of the level, the factor is averaged over the links like all else.
        level -= fit.spacing * np.log(self.conflicts.identity(self.similarity))
        width = len(self.conflicts.columns)
        sums = np.zeros((len(scores), CONFLICT + 2 * width), np.float32)
        sums[:, LINKS], sums[:, SCORE], sums[:, FULL], sums[:, LEVEL] = 1, scores, full, level
        sums[:, CONFLICT : CONFLICT + width] = self.conflicts.costs(self.similarity, fit.conflicts)
        sums[:, CONFLICT + width :] = ~np.isnan(self.similarity[:, self.conflicts.columns])
        if len(rows := rows_of(self.known.seeds, self.pairs)):
            random = np.full(len(rows), 1 / self.population)
            chances = np.c_[
                random, among(self.known.seeds, self.survey.candidates) / mixture.KEPT, random
            ]
            held = HeldOut(
                expit(self.odds.log_odds(fit, sums[rows])), chances, self.known.hint, random < 0
            )
            self.noise = fit_noise(self.noise, held)
            sums[rows, VOTE], sums[rows, SEEDS] = np.log1p(self.noise.votes(chances, held.hint)), 1
        return sums

    def _join(self, fit: Fit, sums: Floats) -> None:
        judge = partial(self.odds.of_join, fit)
        found = agglomerate_firmly(self.start, self.pairs, sums, judge, self.barriers)
        self.groups, self.firmness = found

    def _refitted(self, fit: Fit, scores: Floats, full: Floats) -> tuple[Fit, Floats]:
        rivals = self._rivals(scores)
        if not self.sampled:
            spacing, half = rivals[0].spacing(self.judged), self.judged.sum() / 2
            fit = replace(fit, spacing=spacing, shares=mixture.EVEN, base_rate=0.0, true_pairs=half)
        sums = self._sums(fit, scores, full, rivals)
        odds = self.odds.log_odds(fit, sums, with_conflicts=False)
        would_be = expit(odds) / np.maximum(
            np.bincount(self.pairs.ravel(), np.repeat(expit(odds), 2))[self.pairs].mean(1), 1
        )
        fit = replace(fit, conflicts=self.conflicts.fit(self.similarity, would_be))
        costs = self.conflicts.costs(self.similarity, fit.conflicts)
        sums[:, CONFLICT : CONFLICT + costs.shape[1]] = costs
        ends, own, slots = choices(self.survey, self.groups, self.pairs, fit, sums)
        ratios, nodes = self.odds.ratios(fit, own), ends[:, 0].copy()
        copied = np.bincount(self.survey.distinct, minlength=self.size) > 1
        for _ in range(LAST_STEPS if self.sampled else STEPS):
            right = marginals(nodes, slots, self.odds.log_odds(fit, own, ratios))
            found = np.maximum(np.bincount(nodes, right, self.size), copied)[self.judged].sum()
            share = found / (self.judged.sum() + 1) * (1 - constants.SPARE) + 0.25 / self.population
            shares = mixture.refitted(fit.shares, ratios, right)
            fit = replace(
                fit,
                shares=shares,
                base_rate=min(float(logit(share)), constants.MOST_BASE_RATE),
                true_pairs=float(found),
            )
        return fit, sums

    def _confidence(self, fit: Fit, sums: Floats) -> Floats:
        """For a node that stands alone, the probability that it has no duplicate, seen or not."""
        ends, own, slots = choices(self.survey, self.groups, self.pairs, fit, sums)
        nodes, home = ends[:, 0].copy(), self.groups[ends[:, 0]] == ends[:, 1]
        odds = self.odds.taught(fit, own, self.odds.log_odds(fit, own))
        ruled = replace(self.barriers, single=np.full(self.size, -1))
        odds[
            ~home
            & ruled.between(self.groups, np.sort(np.c_[self.groups[nodes], ends[:, 1]], axis=1))
        ] = -np.inf
        right = marginals(nodes, slots, odds)
        alone = np.bincount(self.groups, self.counted)[self.groups] <= 1
        none = 1 - np.bincount(nodes, right, self.size)
        # Where nearly all records have a duplicate, most of the rest have one that looks unlike.
        lone = self.counted & (np.bincount(self.survey.distinct, minlength=self.size) == 1)
        count, spare = self.counted.sum(), none[lone].sum()
        partnered = mixture.with_unseen(count - spare, count, fit.shares, self.conflicts.fields)
        truly = min((count - partnered) / max(spare, 1e-9), 1)
        member = np.bincount(nodes, right * home, self.size)
        return np.where(alone, none * truly, member * self.firmness)


def _to_first(groups: Ints) -> Ints:
    """(N, 2) each node, and the first node of its group."""
    first, group = np.unique(groups, return_index=True, return_inverse=True)[1:]
    return np.c_[np.arange(len(groups)), first[group]]
