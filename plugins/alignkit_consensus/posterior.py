"""The second half of a round: weigh the candidates, add the seeds' votes, and let them compete."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit_consensus.evidence import Evidence
from alignkit_consensus.holdout import Holdout
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.kernels.competition import Marginals, compete
from alignkit_consensus.kernels.features import logits_and_odds
from alignkit_consensus.kernels.messages import Standing
from alignkit_consensus.model import Model
from alignkit_consensus.setting import Setting

CERTAIN = 1e12  # the greatest odds


class Posterior(NamedTuple):
    """Attributes:
    chances: (M,) each, the two parts of the seed noise model's q: random and nearby.
    votes: (M,) a seed multiplies its pair's odds by one more than this.
    sure: (n1,) the partner of each source that needs no full search, or -1.
    """

    standing: Standing
    marginals: Marginals
    chances: tuple[Floats, Floats]
    votes: Floats
    sure: Ints


def weigh(setting: Setting, evidence: Evidence, model: Model, held: Holdout) -> Posterior:
    candidates, rows = evidence.candidates, evidence.rows(setting.places.seeds)
    weights = model.vector(setting.features).astype(np.float32)
    pairs = candidates.sources, candidates.targets
    logits, odds = logits_and_odds(*pairs, candidates.sums, evidence.extras, evidence.ends, weights)

    true_pairs = _true_pairs(setting, evidence, model)
    unfound = _unfound_odds(setting, evidence, odds, true_pairs)
    unvoted = np.where(candidates.found[rows], odds[rows], unfound)
    odds *= candidates.found
    listed = np.diff(candidates.start)[setting.pairs[:, 0]]
    random = np.full(len(rows), true_pairs / np.prod(setting.shape, dtype=float))
    chances = random, candidates.found[rows] / listed
    prior = model.noise.prior(setting.hint)
    vote = prior / (1 - prior) / model.noise.chance(*chances)
    vote[setting.weak] = np.minimum(vote[setting.weak], HYPER.weak_vote)
    odds[rows] = np.minimum(unvoted * (1 + vote * ~held.silent), CERTAIN)

    certain = rows[setting.trusted & ~held.silent]
    for side, nodes in enumerate(pairs):
        if len(gone := nodes[np.r_[certain, rows[held.decoys[1 - side]]]]):
            odds *= (np.bincount(gone, minlength=setting.shape[side]) == 0)[nodes]
    odds[certain] = CERTAIN
    odds[evidence.rows(setting.places.forbidden)] = 0
    marginals = compete(candidates.start, candidates.targets, odds, setting.shape[1])
    settled = ~candidates.found | (not setting.options.uses("cavity"))
    settled[certain] = True
    standing = Standing(candidates, *evidence.ends, weights, logits, marginals.claims, settled)

    best = (marginals.probability > HYPER.sure_probability) & (logits > HYPER.sure_logit)
    sure = np.full(setting.shape[0], -1, np.int32)
    sure[candidates.sources[best]] = candidates.targets[best]
    sure[setting.pairs[held.silent, 0]] = -1  # the weights are fitted on all their rivals
    return Posterior(standing, marginals, chances, vote, sure)


def _true_pairs(setting: Setting, evidence: Evidence, model: Model) -> float:
    """K, with room for some that have not been found."""
    matched, most = float(evidence.masses[0].sum()), min(setting.shape)
    return max((model.overlap or 1) * most, matched + HYPER.least_unfound * (most - matched))


def _unfound_odds(setting: Setting, evidence: Evidence, odds: Floats, true_pairs: float) -> Floats:
    """(M,) the odds of each seed, were it among the pairs that the search did not find.

    The true pairs that are still unmatched lie among the pairs of unmatched nodes. A seed gets its
    share of them by how it compares with random pairs of such nodes.
    """
    candidates, rows = evidence.candidates, evidence.rows(setting.places.random)
    rows = rows[~candidates.found[rows]]
    ours, theirs = (1.01 - mass.clip(0, 1) for mass in evidence.masses)
    weights = ours[candidates.sources[rows]] * theirs[candidates.targets[rows]]
    typical = (weights @ odds[rows] + 1e-30) / (weights.sum() + 1e-30)
    ratio = np.minimum(odds[evidence.rows(setting.places.seeds)] / typical, HYPER.max_unfound_ratio)
    matched = evidence.masses[0].sum()
    unmatched = np.maximum(np.subtract(setting.shape, matched), 0) + 1
    return ratio * (max(true_pairs - matched, 0) + 1) / unmatched.prod()
