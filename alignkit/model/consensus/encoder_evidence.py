"""What an encoder adds to the log-odds, judged on pairs that it was not given.

With the scores of matches and of their rivals taken as normal, a pair's log-likelihood ratio is

    (m1 - m0) (score - (m0 + m1) / 2) / sigma^2.

An encoder that reads the edges repeats what consensus knows, and shows it by scoring those rivals
above random pairs. To that extent it only reorders a node's candidates, and at a discount.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from alignkit.arrays import Floats, Mask
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.inference import Inference, at_most_one
from alignkit.search import SparseScores, VectorScores
from alignkit.search.scores import places

ENCODER = "the encoder"


def with_encoder(
    problem: Problem, found: Inference, scores: SparseScores | VectorScores, strength: float
) -> Inference:
    """`strength` is that discount. Scores that are only a list can give no more than picks."""
    before = found.probabilities
    sure = before.select(before.values > HYPER.sure)
    sources, targets = (
        np.bincount(nodes, minlength=size) == 0
        for nodes, size in zip((sure.sources, sure.targets), problem.shape, strict=True)
    )
    sources &= float(sources.sum()) * targets.sum() <= HYPER.most_comparisons
    if isinstance(scores, VectorScores):
        sources &= scores.source.any(1)  # a vector of zeros ties with all
    near = scores.top(HYPER.encoder_candidates, sources, targets)
    sure = sure.select(~among(np.c_[sure.sources, sure.targets], problem.seeds.pairs))
    sure = sure.select(np.arange(0, len(sure), 1 + len(sure) // HYPER.max_held_out))

    after = before
    if isinstance(scores, VectorScores) and len(before):
        unfound = max((found.model.overlap or 0) * min(problem.shape) - before.values.sum(), 1)
        chance = unfound / max(float(sources.sum()) * targets.sum(), 100 * unfound)
        after = _summed(problem, before, near, scores, chance, strength)
    picks = _picks(problem, near, sure, scores)
    found = found.revised(_raised(after, picks), ENCODER)
    if picks.values.sum() > before.values.sum():  # what was said of the edges no longer matters
        found = found._replace(model=replace(found.model, guessed=True), warnings=())
    return found


def _summed(
    problem: Problem,
    before: SparseScores,
    near: SparseScores,
    scores: VectorScores,
    chance: float,
    strength: float,
) -> SparseScores:
    """Bayes' rule at each end of a pair. The `near` pairs join at the probability `chance`."""
    both = before.union(
        replace(near, values=np.full(len(near), chance)).select(_new(problem, near))
    )
    both = at_most_one(both)
    new, score = _new(problem, both), scores.at(both.sources, both.targets).astype(float)
    listed = new & (np.arange(len(both)) < len(before))
    ratio, independence = _log_ratios(score, listed, both.values, near, scores)
    ratio *= independence + (1 - independence) * strength
    tilted, views = both.values * np.exp(ratio.clip(-30, 30)) * new, []
    for nodes in (both.sources, both.targets):
        mass, total = (np.bincount(nodes, x)[nodes] for x in (both.values * new, tilted))
        rest = ((total + 1e-100) / (mass + 1e-100)) ** (1 - independence)
        views.append(np.where(new, tilted, rest * both.values) / (total + rest * (1 - mass)))
    return replace(both, values=np.minimum(*views))


def _log_ratios(
    score: Floats, fair: Mask, probability: Floats, near: SparseScores, scores: VectorScores
) -> tuple[Floats, float]:
    """(P,) for each `score`, fitted on the `fair` pairs, and how independent of edges it is."""
    random = scores.at(
        *np.random.default_rng(0).integers(scores.shape, size=(HYPER.random_pairs, 2)).T
    )
    p, above = probability[fair], score[fair] - random.mean()
    # A pair is a match with its probability, so the slope of the scores on that is their gap.
    gap = p @ above / (p @ p + 1)
    if gap <= 0 or not random.std():
        return 0 * score, 0.0
    close = (p > HYPER.close_rivals[0]) & (p < HYPER.close_rivals[1])
    rivals = np.r_[(above - p * gap)[close], -random.std(), random.std()]
    echo = max(rivals.mean(), 0) + rivals.std() / np.sqrt(len(rivals))
    independence = float(np.exp(-((echo / gap / HYPER.echo) ** 2)))

    # The tail may be heavier than a normal one, and the runners-up show by how much.
    low, sigma = random.mean() + rivals.mean(), max(random.std(), (1 - independence) * gap / 2)
    if len(second := near.values[places(near.sources) == 1]) > HYPER.few_seeds:
        sigma = max(sigma, (low - np.median(second)) / ndtri(1 / len(second)))
    gap = max(gap - rivals.mean(), 0)
    return gap * (score - low - gap / 2) / sigma**2, independence


def _picks(
    problem: Problem, near: SparseScores, sure: SparseScores, scores: SparseScores | VectorScores
) -> SparseScores:
    """The open nodes' first candidates that lead by more than chance allows, with probabilities.

    A runner-up's lead over the third shows what a wrong candidate can reach: twice that, where
    scores thin out exponentially. A pick counts as far as such picks agree with the `sure` matches.
    """
    first, lead, chance = _leads(problem, near)
    order = np.argsort(-lead)
    false = len(chance) - np.searchsorted(np.sort(2 * chance), lead[order]) + 1
    false = np.minimum.accumulate((false / np.arange(1, len(lead) + 1))[::-1])[::-1]
    clear = order[false <= HYPER.false_picks]
    if not len(clear):
        return first.select(clear)
    asked = np.isin(np.arange(problem.shape[0]), sure.sources)
    tested, tested_lead, _ = _leads(problem, scores.top(3, asked))
    tested = tested.select(tested_lead >= lead[clear[-1]])
    agreeing = np.isfinite(sure.at(tested.sources, tested.targets)).sum()
    expected = sure.values[np.isin(sure.sources, tested.sources)].sum()
    trust = min((agreeing + 1) / (expected + 1), 1)
    return at_most_one(
        replace(first.select(clear), values=trust * (1 - false[: len(clear)].astype(float)))
    )


def _leads(problem: Problem, near: SparseScores) -> tuple[SparseScores, Floats, Floats]:
    """Each source's first candidate, if it is new, its lead, and that of the second."""
    place = places(near.sources)
    rows = np.flatnonzero(place == 2) - 2
    rows = rows[_new(problem, near.select(rows))]
    one, two, three = (near.values[rows + step] for step in range(3))
    return near.select(rows), one - two, two - three


def _new(problem: Problem, pairs: SparseScores) -> Mask:
    """The pairs that may match, and that are no seeds."""
    ends = pairs.sources, pairs.targets
    new = problem.free(0)[ends[0]] & problem.free(1)[ends[1]]
    new &= ~among(np.c_[ends], np.r_[problem.forbidden, problem.seeds.pairs])
    return new if problem.fields is None else new & problem.fields.allowed(*ends)


def _raised(before: SparseScores, picks: SparseScores) -> SparseScores:
    """Each pick has at least its own probability, which its rivals make room for."""
    picks = picks.select(picks.values > before.at(picks.sources, picks.targets))
    taken = np.maximum(
        np.bincount(picks.sources, picks.values, before.shape[0])[before.sources],
        np.bincount(picks.targets, picks.values, before.shape[1])[before.targets],
    )
    return at_most_one(picks.union(replace(before, values=(1 - taken).clip(0) * before.values)))
