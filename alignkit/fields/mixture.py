"""Fits the mixture of matches and other pairs by EM, with a free number of matches.

For K matches among n x m pairs, a pair's odds in the one-to-one competition are

    r(x) n m / ((n - K) (m - K)),    r(x) = matches that agree like x / other pairs that do.

Left alone, EM would call the best look-alikes matches. So most of the count of other pairs comes
from pairs within one graph, which owe nothing to the model's own verdicts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.fields.comparisons import Agreement
from alignkit.fields.competition import is_best, marginals
from alignkit.fields.lookalikes import FEWEST_RUNNERS_UP, Probes, as_if_across, duplicate_share
from alignkit.fields.weights import Levels, Weights, fit_curves, regress

ROUNDS = 20
SETTLED = 0.002  # the change in probabilities, for each match, at which EM stops
FACTOR_PENALTY, SLOPE_PENALTY = 10.0, 10.0
PROBED = 0.9  # the share of the count of other pairs that comes from within one graph
NEAR_MISSES = 0.1  # the share of wrong seeds that name a look-alike
UNMATCHED = 0.03  # however well the rest match, this share of nodes may have no partner
CERTAIN = 100.0
#: Without limits, EM drops a field that tells of matches not yet found, or grows ever surer.
FACTOR_LIMITS, SLOPE_LIMITS = (0.25, np.inf), (0, 1.3)
FEW_TERMS = 50
MOSTLY = (0.4, 0.7)  # shares of the nodes that have a match
ALIKE, NEARLY_ALL, FEW_SEEDS = 0.4, 0.99, 20
WEAK_VOTE = np.log(5)


class Candidates(NamedTuple):
    """P pairs, and how they agree.

    Attributes:
        seed: (P,) 0 for no seed, 1 for an untrusted and 2 for a trusted one.
        proposed: (P,) whether a comparator found the pair.
    """

    rows: Ints
    columns: Ints
    agreement: Agreement
    seed: Ints
    proposed: Mask


@dataclass(frozen=True, eq=False)
class Fit:
    """log r(x) is `constant` plus the weights' log ratios, and `room` is the rest of the log-odds.

    Attributes:
        right_seeds: the share of untrusted seeds that the fields bear out.
    """

    weights: Weights
    constant: float
    room: float = 0.0
    true_pairs: float = 0.0
    right_seeds: float = 0.7


class Mixture:
    """Args:
    random: pairs that stand for all that are no candidates.
    shares: (F,) each comparison's share of its field.
    one_to_one: False within one graph, where a node may have several duplicates.
    true_pairs: their number, if the user knows it.
    of_terms: whether the nodes are the classes and properties of ontologies.
    """

    def __init__(
        self,
        pairs: Candidates,
        probes: Probes | None,
        random: Agreement,
        shape: tuple[int, int],
        shares: Floats,
        one_to_one: bool = True,
        true_pairs: float | None = None,
        of_terms: bool = False,
    ) -> None:
        self.of_terms = of_terms
        self.pairs, self.probes, self.random, self.shape = pairs, probes, random, shape
        self.one_to_one, self.true_pairs = one_to_one, true_pairs
        self.total, (drawn, width) = shape[0] * shape[1], random.similarity.shape
        self.each_random = max(self.total - len(pairs.rows), 0) / max(drawn, 1)
        self.levels = Levels(pairs.agreement.similarity)
        self.counts = self.levels.counts(np.ones(len(pairs.rows)))
        self.counts += Levels(random.similarity).counts(np.full(drawn, self.each_random))
        self.usual_factors = (shares * width**-0.25).astype(np.float32)  # fields repeat too
        self.telling = np.log(self.total)

    def fit(self) -> tuple[Fit, Floats, Floats]:
        """The fit, the candidates' probabilities, and what being a seed adds to their log-odds."""
        pairs, weights = (
            self.pairs,
            Weights(fit_curves(0 * self.counts, self.counts), self.usual_factors),
        )
        fit, scores = (
            Fit(weights, -np.log(self.shape[1])),
            weights.log_ratios(pairs.agreement).sum(1),
        )
        mutual = is_best(pairs.rows, scores) & is_best(pairs.columns, scores)
        right = np.where(pairs.seed == 2, 1, 0.9 * mutual * expit(scores + fit.constant))
        # A name matcher's output repeats the names, and fitting to it would copy its mistakes.
        seeded = pairs.agreement.similarity[pairs.seed == 1, 0]
        repeats = len(seeded) >= max(FEW_SEEDS, right.sum() / 2) and are_alike(seeded)
        # On a few terms EM would settle on equal names alone, though authors word things freely.
        for done in range(1 if self.of_terms and right.sum() < FEW_TERMS else ROUNDS):
            fit, scores, copies = self._maximise(fit, right)
            before, votes = right, (CERTAIN * (pairs.seed == 2) if repeats else self._votes(fit))
            right = self._expect(scores + fit.constant + fit.room + votes)
            untrusted = right[pairs.seed == 1]
            fit = replace(fit, right_seeds=(untrusted.sum() + 1.4) / (len(untrusted) + 2))
            if done > 1 and np.abs(right - before).sum() < SETTLED * right.sum():
                break
        # Each of a record's duplicates is right, so one that is a seed must not lose to the others.
        chosen = (pairs.seed == 1) & (copies > 0.5)
        if repeats or chosen.any():
            votes = np.where(chosen, CERTAIN, votes + WEAK_VOTE * repeats * (pairs.seed == 1))
            right = self._expect(scores + fit.constant + fit.room + votes)
        if self.one_to_one:
            right = _pooled(pairs, right, copies)
        return replace(fit, true_pairs=float(right.sum())), right, votes

    def _expect(self, log_odds: Floats) -> Floats:
        if not self.one_to_one:
            return expit(log_odds)
        right = marginals(self.pairs.rows, self.pairs.columns, log_odds)
        if self.true_pairs is not None:
            for _ in range(4):
                log_odds = log_odds + 2 * np.log(
                    (self.true_pairs + 0.1) / (right.sum() + 0.1)
                ).clip(-3, 3)
                right = marginals(self.pairs.rows, self.pairs.columns, log_odds)
        return right

    def _maximise(self, fit: Fit, right: Floats) -> tuple[Fit, Floats, Floats]:
        """A new fit, the candidates' summed log ratios, and their chances of being duplicates."""
        count, matches = float(right.sum()), self.levels.counts(right)
        weights = Weights(fit_curves(matches, (self.counts - matches).clip(0)), fit.weights.factors)
        near, far = weights.unscaled(self.pairs.agreement), weights.unscaled(self.random)
        copies = duplicate_share(near @ self.usual_factors, 1 - right, self.telling)
        wrong = (1 - right) * (1 - copies)
        # A random pair that looks like a match is one that the search missed.
        missed = expit(far @ weights.factors + fit.constant + np.log(self.each_random + 1))
        distant = self.each_random * (1 - missed)
        constant, *factors = regress(
            np.r_[near, far],
            np.r_[right, 0 * missed],
            np.r_[wrong, distant],
            start=np.r_[fit.constant, weights.factors],
            prior=np.r_[np.log((count + 1) / self.total), self.usual_factors],
            penalty=FACTOR_PENALTY,
            limits=FACTOR_LIMITS,
        )
        weights = Weights(weights.curves, np.array(factors))
        scores = near @ weights.factors.astype(np.float32)
        if self.probes is not None:
            constant, slope = self._against_probes(
                weights, constant, (near, right, wrong), (far, distant)
            )
            weights, scores = Weights(weights.curves, slope * weights.factors), slope * scores
        unmatched = [max(size - count, 0) / size + UNMATCHED + 1 / size for size in self.shape]
        room = -float(np.log(unmatched).sum()) * self.one_to_one
        return Fit(weights, float(constant), room, count, fit.right_seeds), scores, copies

    def _against_probes(
        self,
        weights: Weights,
        constant: float,
        candidates: tuple[Floats, Floats, Floats],
        random: tuple[Floats, Floats],
    ) -> Floats:
        """The constant and the slope of log r, with the look-alikes of one graph counted in.

        Each of `candidates` and `random` has the unscaled log ratios, and then the pairs' counts.
        """
        (near, right, wrong), (far, distant) = candidates, random
        assert self.probes is not None
        # A field whose values agree only within a graph, as its own codes do, must not count.
        ratios = np.minimum(weights.unscaled(self.probes.agreement), near.max(0, initial=-np.inf))
        within, scores = (each @ weights.factors.astype(np.float32) for each in (ratios, near))
        lost = self._unmatched(right)
        # An ontology names its sibling terms by one pattern, so there the gap is always real. And
        # where most nodes have a match, few are left to be matched by mistake.
        least = 1 if self.of_terms else np.interp(right.sum() / self.shape[0], MOSTLY, [0, 1])
        across = self.pairs.rows[lost], scores[lost]
        within = as_if_across(self.probes.rows, within, *across, float(least))
        counts = self.probes.weight * (
            1 - duplicate_share(ratios @ self.usual_factors, np.ones(len(within)), self.telling)
        )
        line = np.r_[constant, 1]
        sample = (
            np.r_[scores, within, far @ weights.factors][:, None],
            np.r_[right, 0 * within, 0 * distant],
            np.r_[(1 - PROBED) * wrong, PROBED * counts, distant],
        )
        return regress(*sample, start=line, prior=line, penalty=SLOPE_PENALTY, limits=SLOPE_LIMITS)

    def _unmatched(self, right: Floats) -> Mask:
        """The pairs of nodes that have no match, or, if those are few, all pairs that are none."""
        sure, nodes = right > 0.5, (self.pairs.rows, self.pairs.columns)
        free = np.logical_and(*((np.bincount(side, sure) == 0)[side] for side in nodes))
        enough = np.count_nonzero(np.bincount(self.pairs.rows[free]) > 1) >= FEWEST_RUNNERS_UP
        return free if enough else ~sure

    def _votes(self, fit: Fit) -> Floats:
        """How much likelier a pair is to be given as a seed if it matches, in logs."""
        pairs, right = self.pairs, fit.right_seeds
        near_miss = NEAR_MISSES * pairs.proposed / max(pairs.proposed.sum(), 1)
        chance = (1 - NEAR_MISSES) / self.total + near_miss
        count = max(fit.true_pairs, right * (pairs.seed > 0).sum(), 1)
        return np.choose(pairs.seed, [0, np.log1p(right / (1 - right) / (count * chance)), CERTAIN])


def are_alike(similarity: Floats) -> bool:
    """Whether nearly all of these pairs are, as those that a name matcher gives."""
    return bool(len(similarity) and np.mean(similarity >= ALIKE) >= NEARLY_ALL)


def _pooled(pairs: Candidates, right: Floats, copies: Floats) -> Floats:
    """Duplicates are all right, so the best of them takes the others' probability."""
    if not copies.any():
        return right
    for nodes, other in ((pairs.rows, pairs.columns), (pairs.columns, pairs.rows)):
        wins = is_best(nodes, right) & is_best(other, right)
        given = np.where(~wins & (np.bincount(nodes, wins) > 0)[nodes], right * copies, 0)
        right = right - given + wins * np.bincount(nodes, given)[nodes]
    sums = (np.bincount(nodes, right)[nodes] for nodes in (pairs.rows, pairs.columns))
    return right / np.maximum(np.maximum(*sums), 1)
