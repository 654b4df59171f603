"""What names and fields claim by themselves, and how that is tested against seeds and edges."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from alignkit.arrays import Floats, Ints
from alignkit.core.field_model import FieldModel
from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus.calibration import Calibration, with_answers
from alignkit.model.consensus.features import BASE_RATE, RIVALS, SEED
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.infer import Inference, at_most_one
from alignkit.model.consensus.model import Model
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores

LIMIT = 1e-6  # a probability is written with six digits
ENOUGH_EDGES = 10
ERROR = 0.5  # of the field model's log-odds, as seen on data whose truth is known
#: The fields get no say in the pool if they find this share of its matches, and half at this.
NO_SAY, HALF_SAY = 0.5, 0.8
ENOUGH_TO_CALIBRATE = 50
FLOOR = -9.0  # log-odds
CONFLICTS = "conflicts and doubts"


def field_matches(fields: FieldModel) -> SparseScores:
    """The likely pairs that the fields speak for, be they seeds or not."""
    likely = fields.pairs.select(fields.pairs.values > 0.5)
    return likely.select(fields.log_ratios(likely.sources, likely.targets).sum(1) > 0)


def came_from_fields(fields: FieldModel, seeds: Seeds) -> bool:
    """Whether the untrusted seeds are nearly all alike, as those of a name matcher are.

    Such seeds tell little that the fields do not, and fitting to them would copy their mistakes.
    """
    return fields.all_alike(*seeds.pairs[~seeds.trusted].T)


def belied_by_edges(problem: Problem, pairs: SparseScores) -> bool:
    """Whether the pairs have edges among them, yet share hardly more than chance would."""
    ours = problem.source.adjacency[pairs.sources][:, pairs.sources]
    theirs = problem.target.adjacency[pairs.targets][:, pairs.targets]
    if min(ours.nnz, theirs.nnz) < 2 * ENOUGH_EDGES:
        return False
    degrees = np.diff(theirs.indptr).astype(float)
    expected = degrees @ (ours @ degrees) / degrees.sum() / 2  # were `theirs` rewired at random
    # Seeds among the pairs, and graphs that grew in the order of their ids, lift it a little.
    bound = min(expected + 3 * np.sqrt(expected) + 1 + 0.01 * ours.nnz / 2, 0.9 * ours.nnz / 2)
    return bool(ours.multiply(theirs).nnz / 2 <= bound)


def of_fields(problem: Problem, fields: FieldModel) -> Inference:
    """The answer where edges have nothing to add."""
    pairs, calibration = fields.pairs, Calibration(error=ERROR)
    if len(problem.answered):
        asked = problem.answered.T
        believed = expit(fields.log_ratios(*asked).sum(1) + fields.prior(*asked))
        yes = np.isinf(_listed(problem, problem.forbidden).at(*asked))
        calibration = with_answers(calibration, believed, yes)
        shifted = calibration.ceiling * expit(_log_odds(pairs.values) + calibration.intercept)
        pairs = at_most_one(replace(pairs, values=np.where(fields.votes, pairs.values, shifted)))
    overlap = float(pairs.values.sum(dtype=float)) / min(problem.shape)
    model = Model(overlap=min(overlap, 1.0), calibration=calibration)
    return Inference(model, pairs, _contributions(fields, pairs))


def pooled(fields: FieldModel, found: Inference) -> Inference:
    """Consensus that started from the fields' matches, with the fields' own verdicts mixed in.

    Such a start holds only the easy pairs, so consensus cannot learn from it how often look-alikes
    with like neighbours are different things. The fields know, as far as they see the true pairs.
    """
    both = found.probabilities.union(replace(fields.pairs, values=0 * fields.pairs.values))
    own = fields.pairs.at(both.sources, both.targets)
    judged = fields.describes(both.sources, both.targets)
    claimed = judged & (both.values > 0.5)
    agreed = int((own[claimed] > 0.5).sum())
    say = float(np.interp(agreed / max(claimed.sum(), 1), [NO_SAY, HALF_SAY], [0, 0.5]))
    say = 0.5 if agreed < ENOUGH_TO_CALIBRATE else say
    # Neither verdict is a veto, but below the floor the edges still rank the unlikely pairs.
    before = logit(both.values.astype(float).clip(1e-12, 1 - LIMIT))
    before = np.maximum(before, FLOOR + (before - FLOOR) / 4)
    own = np.maximum(_log_odds(own), FLOOR)
    mixed = np.where(judged, expit((1 - say) * before + say * own), both.values)
    return with_probabilities(found, at_most_one(replace(both, values=mixed)))


def capped(problem: Problem, fields: FieldModel, found: Inference) -> Inference:
    """No pair but a seed is surer than the conflicts in its fields allow."""
    pairs = found.probabilities
    rows = np.flatnonzero(pairs.values > 0.1)
    ends = pairs.sources[rows], pairs.targets[rows]
    given = np.isfinite(_listed(problem, problem.seeds.pairs).at(*ends))
    values = pairs.values.copy()
    values[rows] *= np.where(given, 1, fields.ceiling(*ends))
    if np.array_equal(values, pairs.values):
        return found
    if (explained := found.contributions) is not None:
        names = [*explained.features[:-1], CONFLICTS, explained.features[-1]]
        shares = np.insert(explained.values, -1, 0, axis=1)
        found = found._replace(contributions=Contributions(names, explained.pairs, shares))
    return with_probabilities(found, replace(pairs, values=values), feature=-2)


def not_as_seeds(found: Inference, added: SparseScores) -> Inference:
    """The user gave none of the `added` pairs, so their votes count with the calibration."""
    if (explained := found.contributions) is None:
        return found
    values, votes = explained.values.copy(), list(explained.features).index(SEED)
    rows = np.isfinite(added.at(*explained.pairs.T))
    values[rows, -1] += values[rows, votes]
    values[rows, votes] = 0
    return found._replace(contributions=replace(explained, values=values))


def with_probabilities(
    found: Inference, probabilities: SparseScores, feature: int = -1
) -> Inference:
    """The inference with other probabilities. One `feature` takes up the change."""
    explained = found.contributions
    if explained is not None:
        after, before = (p.at(*explained.pairs.T) for p in (probabilities, found.probabilities))
        values = explained.values.copy()
        values[:, feature] += _log_odds(after) - _log_odds(before)
        explained = replace(explained, values=values)
    return found._replace(probabilities=probabilities, contributions=explained)


def _contributions(fields: FieldModel, pairs: SparseScores) -> Contributions:
    """For the seeds and each source's best candidates. The rivals' share is the rest."""
    best = pairs.top(HYPER.explained_candidates).union(pairs.select(fields.votes > 0))
    ends = best.sources, best.targets
    votes = replace(pairs, values=fields.votes).at(*ends)
    values = np.c_[fields.prior(*ends), fields.log_ratios(*ends), votes].astype(np.float32)
    total, final = values.sum(1), _log_odds(best.values)
    # Past the digits that are written, more or less evidence changes nothing, and nor do rivals.
    rivals = final - total.clip(*_log_odds(np.array([0.0, 1.0])))
    beyond = np.abs(final) >= logit(1 - 2 * LIMIT)
    rivals = np.where(beyond & (final * total > 0), rivals, final - total)
    names = [BASE_RATE, *fields.names, SEED, RIVALS]
    return Contributions(names, np.c_[ends], np.c_[values, rivals].astype(np.float32))


def _log_odds(probabilities: Floats) -> Floats:
    return logit(probabilities.astype(float).clip(LIMIT, 1 - LIMIT))


def _listed(problem: Problem, pairs: Ints) -> SparseScores:
    return SparseScores(problem.shape, pairs[:, 0], pairs[:, 1], np.ones(len(pairs)))
