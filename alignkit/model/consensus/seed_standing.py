"""How the seeds stand on a round's evidence, and what their votes are worth."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Mask
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.evidence import Evidence
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import odds_of
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.setting import Setting


class Watched(NamedTuple):
    """For each watched pair. `near_misses` (V, 2) are the last two of a seed's chances."""

    odds: Floats
    found: Mask
    near_misses: Floats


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


def watched_in(own: Evidence, logits: Floats, share: float) -> Watched:
    """A near miss is a seed whose target is a look-alike, or a neighbour, of the partner.

    Any hard seed looks like one of its many doubtful rivals. So those count only as far as sure
    rivals have shown that look-alikes have a `share` in the mistakes.
    """
    (seed, rows, (alike, adjacent)), count = own.near_seeds, len(own.watched)
    odds = odds_of(logits[rows])
    partner = odds / (1 + np.bincount(seed, odds, count))[seed]
    exposing = share * partner + (1 - share) * partner**HYPER.sureness_exponent
    misses = [np.bincount(seed, chance, count) for chance in (exposing * alike, partner * adjacent)]
    odds, found = odds_of(logits[own.watched]).astype(float), own.candidates.found[own.watched]
    return Watched(odds, found, np.column_stack(misses).astype(float))


def seed_standing(
    setting: Setting, evidence: Shelf, model: Model, watched: Watched
) -> SeedStanding:
    masses, rows = (evidence.array("mass-0"), evidence.array("mass-1")), setting.places.seeds
    true_pairs, chance = unfound_chance(setting, model.overlap, float(masses[0].sum()))
    found, typicality = watched.found[rows], _typicality(setting, masses, watched)
    at_random = np.full(len(rows), true_pairs / np.prod(setting.shape, dtype=float))
    odds = np.where(found, watched.odds[rows], typicality * chance)
    return SeedStanding(
        odds, found, typicality, np.c_[at_random, watched.near_misses.take(rows, 0)]
    )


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


def _typicality(setting: Setting, masses: tuple[Floats, Floats], watched: Watched) -> Floats:
    """(M,) each seed's odds over the mean for random pairs of unmatched nodes that were not found.

    The weights were fitted on pairs that the search finds, so here their say is tempered.
    """
    rows = setting.places.random[~watched.found[setting.places.random]]
    ours, theirs = (1.01 - masses[side][setting.watched[rows, side]].clip(0, 1) for side in (0, 1))
    weights = ours * theirs
    random, seeds = (
        watched.odds[r] ** HYPER.unfound_exponent for r in (rows, setting.places.seeds)
    )
    typical = (weights @ random + 1e-30) / (weights.sum() + 1e-30)
    return np.minimum(seeds / typical, HYPER.max_unfound_ratio)
