"""From scores to one-to-one matches: the step that the basic matchers share."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.choosing.candidates import shortlist
from alignkit.choosing.confidence import match_confidence
from alignkit.components import Judgement, Matching
from alignkit.problem import Problem
from alignkit.scores import SparseScores, VectorScores

CANDIDATES = 10
LEAST_CONFIDENCE = 0.1  # below this, a node has no match


def choose(problem: Problem, scores: SparseScores | VectorScores, judgement: Judgement) -> Matching:
    """Keep the believed seeds, then match the other nodes to their best free candidates."""
    seeds, seed_confidence = _kept_seeds(problem, scores, judgement)
    sources, targets = (
        ~np.isin(np.arange(size), seeds[:, side]) for side, size in enumerate(problem.shape)
    )
    listed = shortlist(scores, CANDIDATES, sources, targets)
    forbidden = SparseScores(problem.shape, *problem.forbidden.T, np.ones(len(problem.forbidden)))
    listed = listed.select(forbidden.at(listed.sources, listed.targets) < 0)
    pairs = np.c_[listed.sources, listed.targets]
    chosen = one_to_one(pairs, np.argsort(-listed.values, kind="stable"))
    confidence = match_confidence(problem, listed, chosen, seeds)
    likely = confidence >= LEAST_CONFIDENCE
    return Matching(
        scores, np.r_[seeds, pairs[chosen[likely]]], np.r_[seed_confidence, confidence[likely]]
    )


def one_to_one(pairs: Ints, order: Ints) -> Ints:
    """The rows of `pairs` that greedy matching takes, going through them in `order`."""
    sources: set[int] = set()
    targets: set[int] = set()
    taken = []
    for row, source, target in zip(order.tolist(), *pairs[order].T.tolist(), strict=True):
        if source not in sources and target not in targets:
            sources.add(source)
            targets.add(target)
            taken.append(row)
    return np.array(taken, np.int64)


def _kept_seeds(
    problem: Problem, scores: SparseScores | VectorScores, judgement: Judgement
) -> tuple[Ints, Floats]:
    """The kept seeds that win their nodes: by trust, then by belief, then by score."""
    seeds = problem.seeds
    belief = judgement.weights if judgement.confidence is None else judgement.confidence
    kept = seeds.trusted | (judgement.weights > 0.5)
    pairs, trusted = seeds.pairs[kept], seeds.trusted[kept]
    belief = np.where(trusted, 1, belief[kept])
    won = one_to_one(pairs, np.lexsort((-scores.at(*pairs.T), -belief, ~trusted)))
    # Seeds that claim one node cannot all be right, so they share its probability.
    claims = np.maximum(*(np.bincount(nodes, belief)[nodes] for nodes in pairs.T))
    return pairs[won], np.where(trusted, 1, belief / np.maximum(claims, 1))[won]
