"""From scores to one-to-one matches."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.contracts import Judgement
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.matching.belief import learn_belief
from alignkit.matching.blend import blend
from alignkit.matching.confidence import Witnesses
from alignkit.matching.matching import Matching
from alignkit.scores import Scores, SparseScores, VectorScores

CANDIDATES = 10
LEAST_CONFIDENCE = 0.1  # below this, a node has no match
TOO_FEW = (
    "Hardly any pair stands out from its rivals, so few nodes were matched. The best guesses are "
    "in candidates.tsv. More seeds, longer training or matcher=consensus may help."
)


def choose(problem: Problem, scores: SparseScores | VectorScores, judgement: Judgement) -> Matching:
    """Keep the believed seeds, then match the other nodes to their best free candidates."""
    seeds, seed_confidence = _kept_seeds(problem, scores, judgement)
    if belief := learn_belief(problem, seeds):
        scores = blend(problem, scores, belief)
    sources, targets = (
        ~np.isin(np.arange(size), seeds[:, side]) for side, size in enumerate(problem.shape)
    )
    listed = scores.shortlist(CANDIDATES, sources, targets)
    allowed = ~among(np.c_[listed.sources, listed.targets], problem.forbidden)
    listed = listed.select(allowed & np.isfinite(listed.values))
    if not len(listed):
        return Matching(scores, seeds, seed_confidence)
    pairs = np.c_[listed.sources, listed.targets]
    chosen = _one_to_one(pairs, np.argsort(-listed.values, kind="stable"))
    confidence = Witnesses(problem, listed, chosen, seeds, belief).confidence(seed_confidence)
    likely = confidence >= LEAST_CONFIDENCE
    return Matching(
        scores,
        np.r_[seeds, pairs[chosen[likely]]],
        np.r_[seed_confidence, confidence[likely]],
        warnings=(TOO_FEW,) if likely.mean() < 0.05 else (),
    )


def _one_to_one(pairs: Ints, order: Ints) -> Ints:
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


def _kept_seeds(problem: Problem, scores: Scores, judgement: Judgement) -> tuple[Ints, Floats]:
    """The kept seeds that win their nodes: by trust, then by belief, then by score."""
    seeds = problem.seeds
    belief = judgement.weights if judgement.confidence is None else judgement.confidence
    kept = seeds.trusted | (judgement.weights > 0.5)
    pairs, trusted = seeds.pairs[kept], seeds.trusted[kept]
    belief = np.where(trusted, 1, belief[kept])
    won = _one_to_one(pairs, np.lexsort((-scores.at(*pairs.T), -belief, ~trusted)))
    # Seeds that claim one node cannot all be right, so they share its probability.
    claims = np.maximum(*(np.bincount(nodes, belief)[nodes] for nodes in pairs.T))
    return pairs[won], np.where(trusted, 1, belief / np.maximum(claims, 1))[won]
