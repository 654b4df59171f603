"""What names and fields claim by themselves, and how that is tested against the seeds."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from alignkit.core.field_model import FieldModel
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Seeds
from alignkit.fields import disjointness
from alignkit.model.consensus.calibration import Calibration
from alignkit.model.consensus.features import BASE_RATE, RIVALS, SEED
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.inference import (
    LIMIT,
    Inference,
    at_most_one,
    left_to_rivals,
    log_odds,
)
from alignkit.model.consensus.model import Model
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores


def claims(fields: FieldModel) -> SparseScores:
    """The likely pairs that the fields speak for, be they seeds or not."""
    likely = fields.pairs.select(fields.pairs.values > 0.5)
    return likely.select(fields.log_ratios(likely.sources, likely.targets).sum(1) > 0)


def agreement(claimed: SparseScores, seeds: Seeds) -> float:
    """The share of the seeds that are `claimed`, among those with a node in any claimed pair."""
    sources, targets = seeds.pairs.T
    judged = np.isin(sources, claimed.sources) | np.isin(targets, claimed.targets)
    return float((np.isfinite(claimed.at(sources, targets)).sum() + 1) / (judged.sum() + 1))


def of_fields(problem: Problem, fields: FieldModel) -> Inference:
    """The answer where edges have nothing to add."""
    pairs = fields.pairs
    overlap = min(float(pairs.values.sum(dtype=float)) / min(problem.shape), 1.0)
    model = Model(overlap=overlap, calibration=Calibration(error=HYPER.fields_error), guessed=True)

    best = pairs.top(HYPER.explained_candidates).union(pairs.select(fields.votes > 0))
    ends = best.sources, best.targets
    votes = replace(pairs, values=fields.votes).at(*ends)
    values = np.c_[fields.prior(*ends), fields.log_ratios(*ends), votes]
    values = np.c_[values, left_to_rivals(values.sum(1), best.values)].astype(np.float32)
    names = [BASE_RATE, *fields.names, SEED, RIVALS]
    return Inference(model, pairs, Contributions(names, np.c_[ends], values))


def pooled(fields: FieldModel, found: Inference, recall: float, support: float) -> Inference:
    """A weighted mean of the log-odds of consensus and of the fields' own.

    Consensus that started from the fields' matches cannot learn from them how often look-alikes
    with like neighbours are different things. The fields know, as far as their `recall` goes.
    And it only echoes them, but for the share of their matches that has `support` from edges.
    """
    both = found.probabilities.union(replace(fields.pairs, values=0 * fields.pairs.values))
    own = np.maximum(log_odds(fields.pairs.at(both.sources, both.targets)), HYPER.no_veto)
    # Neither verdict is a veto, but below the floor the edges still rank the unlikely pairs.
    before = logit(both.values.astype(float).clip(1e-12, 1 - LIMIT))
    before = np.maximum(before, HYPER.no_veto + (before - HYPER.no_veto) / 4)
    say = recall**2 * (1 - HYPER.edges_say * support)
    mixed = expit((1 - say) * before + say * own)
    mixed = np.where(fields.describes(both.sources, both.targets), mixed, both.values)
    return found.revised(at_most_one(replace(both, values=mixed)))


def capped(problem: Problem, fields: FieldModel, found: Inference) -> Inference:
    """No pair but a seed is surer than its fields allow. Rules hold even if those were not used."""
    pairs = found.probabilities
    rows = np.flatnonzero(pairs.values > 0.1)
    rows = rows[~among(np.c_[pairs.sources[rows], pairs.targets[rows]], problem.seeds.pairs)]
    ceiling = np.ones_like(pairs.values)
    limit = fields.allowed if found.without_fields else fields.ceiling
    ceiling[rows] = limit(pairs.sources[rows], pairs.targets[rows])
    found = found.scaled(ceiling, "conflicts and doubts")
    return found.scaled(disjointness.factors(problem, found.probabilities), disjointness.DISJOINT)
