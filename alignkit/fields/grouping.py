"""Fits the model to the records of several tables, or of one with duplicates, and finds entities.

It is the model of two graphs with an entity in the place of a partner. A record's score for an
entity is the mean over its members, and its rivals are the other entities. Records start in loose
groups, so that an entity's own members are not taken for rivals. Each group must then stand out
against what surrounds it, or it falls apart.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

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
    summed,
)
from alignkit.fields.competition import marginals
from alignkit.fields.fit import Fit, usual_similarities
from alignkit.fields.large.sifted import Sifted
from alignkit.fields.linking import LAST_STEPS, STEPS
from alignkit.fields.mixture import Rivals
from alignkit.fields.relatives import Conflicts, limited
from alignkit.fields.survey import Survey
from alignkit.fields.teaching import Decisions, nudged
from alignkit.fields.weights import Agreement, Training, agreement

RANDOM_PAIRS = 20_000
#: How many answers the joins that were not asked about are worth. Later joins rest on earlier ones,
#: so a lesson about large groups must not undo the small ones.
UNASKED = 15
SAMPLED_LINKS = 5  # between two groups that a search brought together
#: The columns that are summed over links. After them stand each conflict's cost, and its count,
#: and if there are answers the comparisons' log ratios.
LINKS, SCORE, FULL, LEVEL, ANSWERS, VOTE, SEEDS, CONFLICT = range(8)


class Known(NamedTuple):
    """Pairs (., 2) that the user gave. `hint` (M,) is the log-odds of each seed's confidence."""

    trusted: Ints
    forbidden: Ints
    answered: Ints
    seeds: Ints
    hint: Floats

    def unanswered(self, size: int) -> "Known":
        """Without the noes, and without the trusted entities that a yes is part of."""
        groups, yes = components(size, self.trusted), ~among(self.answered, self.forbidden)
        return self._replace(
            trusted=self.trusted[~np.isin(groups[self.trusted[:, 0]], groups[self.answered[yes]])],
            forbidden=self.forbidden[~among(self.forbidden, self.answered)],
            answered=self.answered[:0],
        )

    def of_first_copies(self, first: Ints) -> "Known | None":
        """With each record's `first` (N,) copy in its place. None if answers part some copies."""
        trusted, forbidden, answered = (distinct(np.sort(first[p], axis=1)) for p in self[:3])
        if (np.diff(components(len(first), trusted)[forbidden]) == 0).any():
            return None
        answered = answered[answered[:, 0] != answered[:, 1]]
        return self._replace(trusted=trusted, forbidden=forbidden, answered=answered)


@dataclass(frozen=True, eq=False)
class Entities:
    """Attributes:
    groups, confidence: (N,) each node's entity, and the probability that it belongs there.
    pairs, probability: (L, 2) the pairs that were weighed, and (L,) what each says by itself.
    shares: (L, F + 3) their log-odds: the base rate, the comparisons, look-alikes and conflicts,
        and in a further column what answers have taught, if the fit has a lesson.
    """

    groups: Ints
    confidence: Floats
    pairs: Ints
    probability: Floats
    shares: Floats
    fit: Fit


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
        self.population, self.sampled = sum(survey.population), None
        # In a sample, the other nodes are there only as candidates.
        self.judged = self.counted & (survey.asking | (self.population == self.size))
        if isinstance(survey, Sifted):
            self.sampled = _fitted_to_sample(survey, known, stored)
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
        if self.sampled:
            scores = self.sampled.weights.scores(self._agreement())
            self._start_loosely(*scores)
            self._join(self.sampled, self._sums(self.sampled, *scores, self._rivals(scores[0])))
            fit = self._refitted(self.sampled, *scores)[0]
        else:
            fit = self._fitted()
        usual = usual_similarities(self.similarity, 1.0 * self._together(self.pairs))
        return self._applied(replace(fit, usual=usual), started=True)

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
                self._add(self._between_groups(rng))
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

    def _applied(self, fit: Fit, started: bool = False) -> Entities:
        """The entities under a finished fit."""
        self._add(self.known.answered)
        pairs = self._agreement()
        scores, full = fit.weights.scores(pairs)
        if not started:
            self._start_loosely(scores, full)
        sums = self._sums(fit, scores, full, self._rivals(scores))
        if len(self.known.answered) or fit.lesson:
            fit = self._answered(fit, np.c_[sums, fit.weights.log_ratios(pairs)], started)
        else:
            self._join(fit, sums)
        sums = self._sums(fit, scores, full, rivals := self._rivals(scores))
        sums = np.c_[sums, fit.weights.log_ratios(pairs)] if fit.lesson else sums
        confidence, bounded = self._confidence(fit, sums), self._log_odds(fit, sums)
        plain, odds = (
            self._log_odds(fit, sums, with_conflicts=False),
            self._taught(fit, sums, bounded),
        )
        rows = np.flatnonzero((odds > logit(0.01)) | (plain > 0) | self._together(self.pairs))
        shares = self._shares(fit, pairs.select(rows), plain[rows], bounded[rows], odds[rows])
        return self._with_copies(
            Entities(self.groups, confidence, self.pairs[rows], expit(odds[rows]), shares, fit),
            rivals,
        )

    def _answered(self, fit: Fit, sums: Floats, learning: bool) -> Fit:
        """Learns from the answers, and joins the records so that all of them hold.

        An answer is about the join of the two groups in which its records met, or failed to. It
        counts for or against that join. If it does not prevail, its records are probably in the
        wrong groups, so they are taken out and placed again.
        """
        known = self.known
        asked, yes = rows_of(known.answered, self.pairs), ~among(known.answered, known.forbidden)
        if learning:
            judge = partial(self._judged, fit)
            joins, sizes, decided = history(self.start, self.pairs, sums, judge, self.barriers)
            odds = judge(joins, sizes)
            decisions = Decisions(odds, self._mean_ratios(joins), odds, sizes.prod(1))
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
            start, self.pairs, sums, partial(self._judged, fit), self.barriers
        )
        return fit

    def _together(self, pairs: Ints) -> Mask:
        return self.groups[pairs[:, 0]] == self.groups[pairs[:, 1]]

    def _add(self, pairs: Ints) -> None:
        pairs = distinct(pairs[~among(pairs, self.pairs)])
        self.pairs = np.r_[self.pairs, pairs]
        self.similarity = np.asfortranarray(
            np.r_[self.similarity, self.survey.similarities(*pairs.T)]
        )

    def _agreement(self) -> Agreement:
        members = np.bincount(self.groups, self.counted)[self.groups]
        self.rarity = self.survey.rarities(self.counted / np.maximum(members, 1))
        return agreement(self.similarity, self.rarity, *self.pairs.T)

    def _between_groups(self, rng: np.random.Generator) -> Ints:
        """Links of large groups to their nearest others, which their own members crowded out."""
        nodes = rng.permutation(np.flatnonzero(self.counted))
        nodes = nodes[np.argsort(self.groups[nodes], kind="stable")]
        sizes = np.bincount(self.groups[nodes])
        firsts = np.cumsum(sizes) - sizes
        if sizes.max() <= mixture.RIVALS:
            return self.pairs[:0]
        chosen = np.bincount(nodes[firsts[sizes > 0]], minlength=self.size) > 0
        found = [self.survey.search(one, mixture.KEPT, chosen) for one in self.survey.searches]
        ends = self.groups[np.concatenate([np.c_[one.sources, one.targets] for one in found])]
        ends = distinct(np.sort(ends[sizes[ends].max(1) > mixture.RIVALS], axis=1))
        ends = np.repeat(ends, SAMPLED_LINKS, axis=0)
        return self.survey.allowed_of(nodes[firsts[ends] + rng.integers(sizes[ends])])

    def _start_loosely(self, scores: Floats, full: Floats) -> None:
        def judge(sums: Floats, sizes: Ints) -> Floats:
            return (
                self._mean_score(sums, sizes) / (sums[:, FULL] / sums[:, LINKS])
                - constants.LOOSELY_ALIKE
            )

        sums = np.c_[
            np.ones(len(scores), np.float32),
            scores,
            np.maximum(full, np.log(self.population, dtype="f")),
        ]
        self.groups = agglomerate(self.start, self.pairs, sums, judge, self.barriers)

    def _rivals(self, scores: Floats) -> tuple[Rivals, Ints, Floats]:
        """Each node's scores for other entities; and (2 P,) each end's for the other end's."""
        nodes, others = self.pairs.ravel(), self.groups[self.pairs[:, ::-1].ravel()]
        ends, sums, rows = summed(
            np.c_[nodes, others], np.repeat(np.c_[np.ones_like(scores), scores], 2, 0)
        )
        means, foreign = sums[:, 1] / sums[:, 0], self.groups[ends[:, 0]] != ends[:, 1]
        rivals = Rivals.of(self.size, ends[foreign, 0], means[foreign]).beside(self.survey.unscored)
        # A record that met only its own entity has the rivals that its fellows met.
        met, sums, _ = summed(np.c_[self.groups[ends[foreign, 0]], ends[foreign, 1]], sums[foreign])
        shared = Rivals.of(self.size, met[:, 0], sums[:, 1] / sums[:, 0]).best[self.groups]
        lacking = np.isnan(rivals.best[:, mixture.RIVALS - 1])
        rivals.best[lacking] = np.fmax(rivals.best[lacking], shared[lacking])
        return rivals, nodes, np.where(foreign, means, -np.inf)[rows]

    def _sums(
        self, fit: Fit, scores: Floats, full: Floats, rivals: tuple[Rivals, Ints, Floats]
    ) -> Floats:
        """(P, C) what each link adds to the sums by which groups are judged."""
        others, nodes, means = rivals
        place = np.where(np.isinf(means), mixture.RIVALS, others.place(nodes, means))
        asked = self.survey.asking[self.pairs] + 1e-6
        level = (others.levels(fit.spacing)[nodes, place].reshape(-1, 2) * asked).sum(
            1
        ) / asked.sum(1)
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
                expit(self._log_odds(fit, sums[rows])), chances, self.known.hint, random < 0
            )
            self.noise = fit_noise(self.noise, held)
            sums[rows, VOTE], sums[rows, SEEDS] = np.log1p(self.noise.votes(chances, held.hint)), 1
        return sums

    def _mean_score(self, sums: Floats, sizes: Ints | None) -> Floats:
        unseen = (
            0
            if sizes is None
            else np.clip(sizes.prod(1) - sums[:, LINKS], 0, constants.UNSEEN_LINKS)
        )
        return sums[:, SCORE] / (sums[:, LINKS] + unseen / 2)

    def _ratios(self, fit: Fit, sums: Floats, sizes: Ints | None = None) -> Floats:
        return fit.ratios(
            self._mean_score(sums, sizes), *(sums[:, at] / sums[:, LINKS] for at in (FULL, LEVEL))
        )

    def _log_odds(
        self, fit: Fit, sums: Floats, ratios: Floats | None = None, with_conflicts: bool = True
    ) -> Floats:
        """A conflict is averaged over the links that have the field, so a blank bridges nothing."""
        ratios = self._ratios(fit, sums) if ratios is None else ratios
        odds = fit.log_odds(ratios, 1 / self.population)
        full = np.maximum(sums[:, FULL], sums[:, LINKS] * np.log(self.population))
        beyond, repeated = (
            sums[:, SCORE] / full - constants.HALFWAY,
            fit.true_pairs / self.judged.sum(),
        )
        odds += beyond * np.where(beyond > 0, constants.STEEPNESS * repeated, constants.CAUTION)
        if with_conflicts:
            last = CONFLICT + 2 * len(self.conflicts.columns)
            costs, counts = np.split(sums[:, CONFLICT:last], 2, axis=1)
            odds[:] = limited(odds, (costs / np.maximum(counts, 1)).sum(1))
        return odds + sums[:, VOTE] / np.maximum(sums[:, SEEDS], 1)

    def _taught(self, fit: Fit, sums: Floats, odds: Floats) -> Floats:
        return fit.lesson.corrected(odds, self._mean_ratios(sums)) if fit.lesson else odds

    def _mean_ratios(self, sums: Floats) -> Floats:
        return sums[:, -len(self.survey.comparisons) :] / sums[:, [LINKS]]

    def _judged(self, fit: Fit, sums: Floats, sizes: Ints) -> Floats:
        """That most records have a duplicate says little of those that have found some."""
        spent = max(fit.base_rate, 0) * (1 - 1 / sizes.min(1))
        odds = self._log_odds(fit, sums, self._ratios(fit, sums, sizes)) - spent
        odds = self._taught(fit, sums, odds)
        return nudged(odds, sums[:, ANSWERS]) if sums[:, ANSWERS].any() else odds

    def _join(self, fit: Fit, sums: Floats) -> None:
        judge = partial(self._judged, fit)
        found = agglomerate_firmly(self.start, self.pairs, sums, judge, self.barriers)
        self.groups, self.firmness = found

    def _choices(self, fit: Fit, sums: Floats) -> tuple[Ints, Floats, Ints]:
        """(U, 2) records and entities that they could be in, the sums, and the places at stake."""
        both = np.c_[self.pairs.ravel(), self.groups[self.pairs[:, ::-1].ravel()]]
        ends, rows = summed(both, np.ones((len(both), 1), np.float32))[::2]
        hopeful = np.repeat(sums[:, SCORE] > sums[:, LEVEL] - 2 * fit.spacing, 2) | np.repeat(
            sums[:, SEEDS] > 0, 2
        )
        kept = np.flatnonzero(
            ((np.bincount(rows, hopeful) > 0) | (self.groups[ends[:, 0]] == ends[:, 1]))[rows]
        )
        ends, sums, _ = summed(both[kept], sums[kept // 2])
        if ((graph := self.barriers.single[ends[:, 0]]) < 0).all():
            return ends, sums, np.arange(len(ends))
        slots = np.where(
            graph >= 0, ends[:, 1] * len(self.survey.graphs) + graph, -1 - np.arange(len(ends))
        )
        return ends, sums, np.unique(slots, return_inverse=True)[1]

    def _refitted(self, fit: Fit, scores: Floats, full: Floats) -> tuple[Fit, Floats]:
        rivals = self._rivals(scores)
        if not self.sampled:
            spacing, half = rivals[0].spacing(self.judged), self.judged.sum() / 2
            fit = replace(fit, spacing=spacing, shares=mixture.EVEN, base_rate=0.0, true_pairs=half)
        sums = self._sums(fit, scores, full, rivals)
        odds = self._log_odds(fit, sums, with_conflicts=False)
        would_be = expit(odds) / np.maximum(
            np.bincount(self.pairs.ravel(), np.repeat(expit(odds), 2))[self.pairs].mean(1), 1
        )
        fit = replace(fit, conflicts=self.conflicts.fit(self.similarity, would_be))
        costs = self.conflicts.costs(self.similarity, fit.conflicts)
        sums[:, CONFLICT : CONFLICT + costs.shape[1]] = costs
        ends, own, slots = self._choices(fit, sums)
        ratios, nodes = self._ratios(fit, own), ends[:, 0].copy()
        copied = np.bincount(self.survey.distinct, minlength=self.size) > 1
        for _ in range(LAST_STEPS if self.sampled else STEPS):
            right = marginals(nodes, slots, self._log_odds(fit, own, ratios))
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
        ends, own, slots = self._choices(fit, sums)
        nodes, home = ends[:, 0].copy(), self.groups[ends[:, 0]] == ends[:, 1]
        odds = self._taught(fit, own, self._log_odds(fit, own))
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

    def _shares(
        self, fit: Fit, pairs: Agreement, plain: Floats, bounded: Floats, taught: Floats
    ) -> Floats:
        """From the log-odds before conflicts, after them, and after the lesson."""
        ratios, base = fit.weights.log_ratios(pairs), fit.base_rate - np.log(self.population)
        parts = [np.full(len(plain), base), ratios, plain - base - ratios.sum(1), bounded - plain]
        return np.column_stack(parts + [taught - bounded] * bool(fit.lesson)).astype(np.float32)

    def _with_copies(self, found: Entities, rivals: tuple[Rivals, Ints, Floats]) -> Entities:
        """Equal records are one entity, unless their values say too little to tell."""
        fit, copies = found.fit, np.flatnonzero(~self.counted)
        first = self.survey.distinct[copies]
        pairs = agreement(self.survey.similarities(first, first), self.rarity, first, first)
        scores, full = fit.weights.scores(pairs)
        level = rivals[0].levels(fit.spacing)[first, mixture.RIVALS]
        # What copies are like is known, and their number shows how often a record has one.
        exact = replace(
            fit,
            shares=np.eye(mixture.KINDS)[0],
            base_rate=float(logit((len(copies) + 0.5) / (self.size + 1))),
        )
        odds = exact.log_odds(exact.ratios(scores, full, level), 1 / self.population)
        alone, same = np.bincount(found.groups, self.counted)[found.groups] <= 1, odds > 0
        same |= self.vouched[copies]
        groups, confidence = found.groups.copy(), found.confidence.copy()
        groups[copies[same]] = groups[first[same]]
        confidence[copies] = np.where(
            same, expit(odds) * np.where(alone, 1, confidence)[first], expit(-odds)
        )
        confidence[first[same & alone[first]]] = confidence[copies[same & alone[first]]]
        links = np.r_[found.pairs, np.c_[first, copies]], np.r_[found.probability, expit(odds)]
        return Entities(
            groups,
            confidence,
            *links,
            np.r_[found.shares, self._shares(fit, pairs, odds, odds, odds)],
            fit,
        )


def _fitted_to_sample(survey: Sifted, known: Known, stored: Fit | None) -> Fit:
    """The survey then has its candidates."""
    trusted, seeds = map(survey.pilot.own, (known.trusted, known.seeds))
    trusted, rows = trusted[(trusted >= 0).all(1)], (seeds >= 0).all(1)
    own = Known(trusted, trusted[:0], trusted[:0], seeds[rows], known.hint[rows])
    pilot = Grouping(survey.pilot, own, stored=stored and replace(stored, lesson=None))
    fit = pilot.entities().fit
    scores = fit.weights.scores(pilot._agreement())[0]
    survey.sift(pilot.pairs, scores, 1.0 * pilot._together(pilot.pairs))
    share = fit.true_pairs / max(pilot.judged.sum(), 1)
    return replace(
        fit, true_pairs=share * np.count_nonzero(survey.distinct == np.arange(len(survey.owner)))
    )


def _to_first(groups: Ints) -> Ints:
    """(N, 2) each node, and the first node of its group."""
    first, group = np.unique(groups, return_index=True, return_inverse=True)[1:]
    return np.c_[np.arange(len(groups)), first[group]]
