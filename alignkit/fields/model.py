"""The model of names and fields, fitted to two graphs. Large types get weights of their own."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import logit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.field_model import FieldModel
from alignkit.core.pairs import among, distinct, rows_of
from alignkit.core.problem import Problem, Seeds
from alignkit.fields import constants, doubts, linking, mixture
from alignkit.fields.comparisons import given_curves
from alignkit.fields.fit import CONFLICTS, LEARNT, LOOK_ALIKES, Fit
from alignkit.fields.relatives import Conflicts, limited
from alignkit.fields.survey import Survey, Trial
from alignkit.fields.types import is_term, learn_types
from alignkit.fields.weights import Training, agreement
from alignkit.search import SparseScores

RANDOM_PAIRS = 20_000
OWN_FIT = 100  # the nodes that a type needs on both sides to get weights of its own
ALIKE, NEARLY_ALL = 0.4, 0.99


class FittedFields(FieldModel):
    """Its methods number nodes within each graph, and the survey numbers them through both.

    Args:
        wanted: the only types that are matched, if any are named.
        overlap: the share of the smaller graph's nodes that have a partner, if it is known.
        stored: the fits of an earlier run, which are then applied and not made anew.
        typed: whether large types get weights of their own.
    """

    def __init__(
        self,
        problem: Problem,
        survey: Survey,
        wanted: list[str],
        overlap: float | None = None,
        stored: list[Fit] | None = None,
        typed: bool = True,
    ) -> None:
        self.problem, self.survey, self._shift = problem, survey, np.array([0, problem.shape[0]])
        self._types = learn_types(list(problem.graphs), survey.anchors - self._shift, wanted)
        self._conflicts = Conflicts(survey.comparisons)
        self._rarity = survey.rarities()
        self._sampled = survey.tried_on_sample(partial(self._trial, wanted, overlap, stored))
        self._side = int(problem.shape[0] > problem.shape[1])
        groups = self._groups(one_group=overlap is not None or bool(self._sampled) or not typed)
        self._group = groups[self._side]
        listed = self._candidates()
        right, self.votes = np.zeros((2, len(listed.pairs)), np.float32)
        self._fits: list[tuple[Fit, mixture.Rivals, Floats]] = []
        count = self._group.max() + 1
        for group in range(count):
            nodes: list[Ints] = [
                np.flatnonzero((own == group) | (group not in own)) for own in groups
            ]
            own = self._group[listed.pairs[:, self._side] - self._shift[self._side]] == group
            rows = slice(None) if count == 1 else own
            earlier = stored[group] if stored and len(stored) == count else None
            found = self._linked(nodes, listed.select(rows), overlap, earlier)
            right[rows], self.votes[rows] = found.right, found.votes
            self._fits.append((found.fit, found.rivals, found.ends))
        sources, targets = (listed.pairs - self._shift)[~listed.barred].T.copy()
        self.pairs = SparseScores(problem.shape, sources, targets, right[~listed.barred])
        self.votes, self.proposed = self.votes[~listed.barred], listed.proposed[~listed.barred]

    @property
    def names(self) -> list[str]:
        learnt = [LEARNT] * any(fit.lesson for fit, *_ in self._fits)
        return [*(one.name for one in self.survey.comparisons), LOOK_ALIKES, CONFLICTS, *learnt]

    @property
    def true_pairs(self) -> float:
        return sum(fit.true_pairs for fit, *_ in self._fits)

    def compare(self, sources: Ints, targets: Ints) -> tuple[Floats, Floats]:
        similarity = self.survey.similarities(sources, targets + self._shift[1])
        alike = np.full((len(sources), len(self.names)), np.nan, np.float32, "F")
        alike[:, : similarity.shape[1]] = similarity
        return alike, self._ratios(sources, targets, similarity)

    def log_ratios(self, sources: Ints, targets: Ints) -> Floats:
        return self._ratios(
            sources, targets, self.survey.similarities(sources, targets + self._shift[1])
        )

    def _ratios(self, sources: Ints, targets: Ints, similarity: Floats) -> Floats:
        ratios = np.empty((len(sources), len(self.names)), np.float32, "F")
        for group, (fit, rivals, ends) in enumerate(self._fits):
            members = np.flatnonzero(self._group[(sources, targets)[self._side]] == group)
            for rows in np.array_split(members, 1 + len(members) // mixture.BLOCK):
                pairs = np.c_[sources[rows], targets[rows]] + self._shift
                own = agreement(np.asfortranarray(similarity[rows]), self._rarity, *pairs.T)
                scores, full = fit.weights.scores(own)
                level = linking.levels_at(rivals, fit.spacing, ends, pairs, scores)
                identity = self._conflicts.identity(own.similarity)[:, None]
                odds = fit.log_odds(identity * fit.ratios(scores, full, level))
                limit = self._conflicts.costs(own.similarity, fit.conflicts).sum(1)
                shares, bounded = fit.weights.log_ratios(own), limited(odds, limit)
                learnt = fit.corrected(bounded, shares) - bounded
                parts = np.c_[shares, odds - scores - fit.base_rate, bounded - odds, learnt]
                ratios[rows] = parts[:, : ratios.shape[1]]
        ratios[np.isnan(similarity).all(1)] = 0
        return ratios

    def all_alike(self, sources: Ints, targets: Ints) -> bool:
        alike = self.compare(sources, targets)[0][:, 0] >= ALIKE
        return bool(len(alike) and alike.mean() >= NEARLY_ALL)

    def prior(self, sources: Ints, targets: Ints) -> Floats:
        rates = np.array([fit.base_rate for fit, *_ in self._fits])
        return rates[self._group[(sources, targets)[self._side]]]

    def allowed(self, sources: Ints, targets: Ints) -> Mask:
        ruled = self.survey.rules.allow(sources, targets + self._shift[1])
        return self._types.allowed(sources, targets) & ruled

    def describes(self, sources: Ints, targets: Ints) -> Mask:
        return self.survey.described[sources] & self.survey.described[targets + self._shift[1]]

    def ceiling(self, sources: Ints, targets: Ints) -> Floats:
        """It is 0 across types and against a rule. It is below 1 for opposite signs, for names that
        meet only in an acronym or a broad synonym, and for an ontology's terms.
        """
        limits = doubts.ceiling(
            self._signs.conflict(sources, targets), self._loose(sources, targets)
        )
        return np.minimum(limits, self._terms.ceiling(sources, targets)) * self.allowed(
            sources, targets
        )

    @property
    def parameters(self) -> dict[str, Any]:
        fits = [fit.to_json() for fit, *_ in self._fits]
        return self.survey.description | {"types": self._types.corresponding(), "fits": fits}

    @property
    def state(self) -> dict[str, Any]:
        return self.survey.state

    def _trial(
        self,
        wanted: list[str],
        overlap: float | None,
        stored: list[Fit] | None,
        survey: Survey,
        own: Callable[[Ints], Ints],
    ) -> Trial[Fit]:
        """The fit to the `survey` of a sample, with its true pairs scaled to the whole."""
        problem, seeds, side = self.problem, self.problem.seeds, survey.searching.argmax()
        pairs = own(seeds.pairs + self._shift) - survey.starts[:2]
        rows = (pairs >= 0).all(1) & ~among(seeds.pairs, problem.answered)
        source, target = survey.graphs
        sample = Problem(source, target, Seeds(pairs[rows], seeds.trusted[rows], seeds.prior[rows]))
        pilot = FittedFields(sample, survey, wanted, overlap, stored, typed=False)
        found, fit = pilot.pairs, pilot._fits[0][0]
        scaled = fit.true_pairs * problem.shape[side] / sample.shape[side]
        fit = replace(fit, true_pairs=min(scaled, *problem.shape))
        return Trial(fit, np.c_[found.sources, found.targets] + pilot._shift, found.values)

    def _linked(
        self, nodes: list[Ints], own: linking.Candidates, overlap: float | None, stored: Fit | None
    ) -> linking.Linked:
        """The fit for one group of types, which has these `nodes` in each graph."""
        comparisons, rng = self.survey.comparisons, np.random.default_rng(0)
        earlier, survey = stored or self._sampled, self.survey
        random = (
            np.c_[*(rng.choice(n, 0 if earlier else RANDOM_PAIRS) for n in nodes)] + self._shift
        )
        random = distinct(random[~among(random, own.pairs)])
        ours, theirs = np.multiply([*map(len, nodes)], survey.population) // self.problem.shape
        shape = int(ours), int(theirs)
        terms = is_term(self.problem.graphs[self._side])[nodes[self._side]].mean() > 0.5
        training = Training(
            [one.field for one in comparisons],
            agreement(survey.similarities(*own.pairs.T), self._rarity, *own.pairs.T),
            survey.similarities(*random.T),
            float(np.prod(shape, dtype=float)),
            self._emphasis_of_terms() if terms else 1.0,
            given_curves(comparisons),
        )
        true_pairs = None if overlap is None else overlap * min(shape)
        thinning = constants.TERM_THINNING if terms else constants.THINNING
        of_sample = bool(self._sampled and not stored)
        return linking.link(survey, own, training, shape, true_pairs, thinning, earlier, of_sample)

    def _candidates(self) -> linking.Candidates:
        problem, seeds = self.problem, self.problem.seeds
        proposed = self.survey.candidates - self._shift
        pairs = distinct(np.r_[proposed, seeds.pairs, problem.answered])
        trusted = among(pairs, seeds.pairs[seeds.trusted])
        kept = trusted | self.allowed(*pairs.T)
        pairs, trusted = pairs[kept], trusted[kept]
        hints = logit(seeds.prior.astype(float).clip(0.02, 0.98))
        hints = np.nan_to_num(hints - np.nansum(hints) / max(np.isfinite(hints).sum(), 1))
        return linking.Candidates(
            pairs + self._shift,
            among(pairs, proposed)
            & ~among(pairs, problem.forbidden[~among(problem.forbidden, problem.answered)]),
            np.r_[hints, np.nan][rows_of(pairs, seeds.pairs)],
            trusted,
            among(pairs, problem.forbidden),
            among(pairs, problem.answered),
            np.log(doubts.OPPOSITE_SIGNS) * self._signs.conflict(*pairs.T),
        )

    def _emphasis_of_terms(self) -> Floats:
        own = {one.name for one in self.survey.fields}
        derived = [one.field not in own for one in self.survey.comparisons]
        return np.where(derived, constants.TERM_CONTEXT, 1)

    def _groups(self, one_group: bool) -> list[Ints]:
        """For each graph, the fit that each node belongs to, or -1. Small types share one."""
        groups = self._types.groups()
        sizes = [np.bincount(side, minlength=max(g.max() for g in groups) + 1) for side in groups]
        apart = (np.minimum(*sizes) >= OWN_FIT) & (not one_group)
        label = np.where(apart, np.arange(len(apart)), -1)
        used = np.unique(label[groups[self._side]])
        number = np.where(np.isin(label, used), np.searchsorted(used, label), -1)
        return [number[side] for side in groups]

    @cached_property
    def _terms(self) -> doubts.Terms:
        return doubts.Terms(list(self.problem.graphs), self.pairs.select(self.pairs.values > 0.5))

    @cached_property
    def _signs(self) -> doubts.Signs:
        return doubts.Signs(self.survey.labels, self.problem.shape)

    @cached_property
    def _loose(self) -> doubts.LooseNames:
        return doubts.LooseNames(self.survey.labels, self.problem.shape)
