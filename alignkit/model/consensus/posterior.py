"""The second half of a round: weigh the candidates, add the seeds' votes, and let them compete."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.competition import Marginals, compete
from alignkit.model.consensus.evidence import Evidence
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import logits_and_odds
from alignkit.model.consensus.kernels.messages import Standing
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.setting import Setting

CERTAIN = 1e12  # the greatest odds


class SeedStanding(NamedTuple):
    """How M seeds stand, their own votes aside.

    Attributes:
        odds: (M,) before the competition.
        found: (M,) whether the search arrived at the pair by itself.
        typicality: (M,) how many typical unfound pairs the seed's is worth.
        chances: (M, 3) as in `HeldOut`.
    """

    odds: Floats
    found: Mask
    typicality: Floats
    chances: Floats


class Posterior(NamedTuple):
    """`sure` (n1,) is the partner of each source that needs no full search, or -1."""

    standing: Standing
    marginals: Marginals
    seeds: SeedStanding
    sure: Ints


def weigh(setting: Setting, evidence: Evidence, model: Model, held: Holdout) -> Posterior:
    candidates, rows = evidence.candidates, evidence.rows(setting.places.seeds)
    weights = model.vector(setting.features).astype(np.float32)
    pairs = candidates.sources, candidates.targets
    logits, odds = logits_and_odds(*pairs, candidates.sums, evidence.extras, evidence.ends, weights)
    seeds = _seed_standing(setting, evidence, model, odds)
    odds *= candidates.found
    odds[rows] = np.minimum(seeds.odds * (1 + votes(setting, model, seeds) * ~held.silent), CERTAIN)

    if evidence.allowed is not None:
        odds *= evidence.allowed
    certain = rows[setting.trusted & ~held.silent]
    for side, nodes in enumerate(pairs):
        if len(gone := nodes[np.r_[certain, rows[held.decoys[1 - side]]]]):
            odds *= (np.bincount(gone, minlength=setting.shape[side]) == 0)[nodes]
    odds[certain] = CERTAIN
    if not held.unanswered:
        odds[evidence.rows(setting.places.forbidden)] = 0
    marginals = compete(candidates.start, candidates.targets, odds, setting.shape[1])
    settled = ~candidates.found | (not setting.options.uses("cavity"))
    settled[certain] = True
    standing = Standing(candidates, *evidence.ends, weights, logits, marginals.claims, settled)

    best = (marginals.probability > HYPER.sure_probability) & (logits > HYPER.sure_logit)
    sure = np.full(setting.shape[0], -1, np.int32)
    sure[candidates.sources[best]] = candidates.targets[best]
    sure[setting.pairs[held.silent, 0]] = -1  # the weights are fitted on all their rivals
    return Posterior(standing, marginals, seeds, sure)


def votes(setting: Setting, model: Model, seeds: SeedStanding) -> Floats:
    full = model.noise.votes(seeds.chances, setting.hint)
    return np.where(setting.weak, np.minimum(full, HYPER.weak_vote), full)


def unfound_chance(setting: Setting, overlap: float | None, matched: float) -> tuple[float, float]:
    """K, and the chance that two unmatched nodes are one of the true pairs still to be found."""
    most = min(setting.shape)
    matched = min(matched, most)
    true_pairs = max((overlap or 1) * most, matched + HYPER.least_unfound * (most - matched))
    unmatched = np.subtract(setting.shape, matched) + 1
    return true_pairs, (true_pairs - matched + 1) / unmatched.prod()


def _seed_standing(
    setting: Setting, evidence: Evidence, model: Model, odds: Floats
) -> SeedStanding:
    candidates, rows = evidence.candidates, evidence.rows(setting.places.seeds)
    true_pairs, chance = unfound_chance(setting, model.overlap, float(evidence.masses[0].sum()))
    found = candidates.found[rows]
    typicality = _typicality(setting, evidence, odds)
    chances = np.c_[
        np.full(len(rows), true_pairs / np.prod(setting.shape, dtype=float)),
        _near_misses(setting, evidence, odds, model.noise.mistakes[1]),
    ]
    return SeedStanding(
        np.where(found, odds[rows], typicality * chance), found, typicality, chances
    )


def _typicality(setting: Setting, evidence: Evidence, odds: Floats) -> Floats:
    """(M,) each seed's odds over the mean for random pairs of unmatched nodes that were not found.

    The weights were fitted on pairs that the search finds, so here their say is tempered.
    """
    candidates, rows = evidence.candidates, evidence.rows(setting.places.random)
    rows = rows[~candidates.found[rows]]
    ours, theirs = (1.01 - mass.clip(0, 1) for mass in evidence.masses)
    weights = ours[candidates.sources[rows]] * theirs[candidates.targets[rows]]
    random, seeds = (
        odds[r] ** HYPER.unfound_exponent for r in (rows, evidence.rows(setting.places.seeds))
    )
    typical = (weights @ random + 1e-30) / (weights.sum() + 1e-30)
    return np.minimum(seeds / typical, HYPER.max_unfound_ratio)


def _near_misses(setting: Setting, evidence: Evidence, odds: Floats, share: float) -> Floats:
    """(M, 2) the chances that a seed's target is a look-alike, and a neighbour, of the partner.

    Any hard seed looks like one of its many doubtful rivals. So those count only as far as sure
    rivals have shown that look-alikes have a `share` in the mistakes.
    """
    (seed, rows, (alike, adjacent)), count = evidence.near_seeds, len(setting.pairs)
    partner = odds[rows] / (1 + np.bincount(seed, odds[rows], count))[seed]
    exposing = share * partner + (1 - share) * partner**HYPER.sureness_exponent
    return np.column_stack(
        [np.bincount(seed, chance, count) for chance in (exposing * alike, partner * adjacent)]
    )
