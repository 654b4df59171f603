"""From scores to one-to-one matches."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Ints
from alignkit.core.contracts import Judgement
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.model.blend import blend
from alignkit.model.calibration import calibrated
from alignkit.model.matching import Matching
from alignkit.model.verdict import kept_seeds
from alignkit.search import Scores, SparseScores, VectorScores

CANDIDATES = 10
LEAST_CONFIDENCE = 0.1  # below this, a node has no match
TOO_FEW = (
    "Hardly any pair stands out from its rivals, so few nodes were matched. The best guesses are "
    "in candidates.tsv. More seeds, longer training or matcher=consensus may help."
)


def assign(
    problem: Problem, scores: SparseScores | VectorScores, judgement: Judgement, seed: int
) -> Matching:
    """Keep the believed seeds, then match the other nodes to their best free candidates."""
    seeds = _winning_seeds(problem, scores, judgement)
    encoded, scores = scores, blend(problem, scores, seeds)
    sources, targets = (
        ~np.isin(np.arange(size), seeds[:, side]) for side, size in enumerate(problem.shape)
    )
    listed = scores.shortlist(CANDIDATES, sources, targets)
    # A seed that is no match by now was rejected, and must not keep its nodes from other partners.
    barred = np.r_[problem.forbidden, problem.seeds.pairs]
    allowed = ~among(np.c_[listed.sources, listed.targets], barred)
    listed = listed.select(allowed & np.isfinite(listed.values))
    pairs = np.c_[listed.sources, listed.targets].astype(np.int64)
    chosen = _one_to_one(pairs, np.argsort(-listed.values, kind="stable"))
    matching = calibrated(problem, judgement, seed, seeds, pairs, encoded)
    chances = matching.confidence[len(seeds) :]
    # The matcher's own choices come first. The nodes that the unlikely ones leave free then take
    # their likeliest candidates.
    order = np.r_[chosen, np.argsort(-chances, kind="stable")]
    taken = _one_to_one(pairs, order[chances[order] >= LEAST_CONFIDENCE])
    few = len(chosen) and (chances[chosen] >= LEAST_CONFIDENCE).mean() < 0.05
    rows = np.r_[: len(seeds), len(seeds) + taken]  # the verdict on seeds is the noise handler's
    return replace(
        matching,
        scores=scores,
        pairs=matching.pairs[rows],
        confidence=matching.confidence[rows],
        warnings=matching.warnings or ((TOO_FEW,) if few else ()),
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


def _winning_seeds(problem: Problem, scores: Scores, judgement: Judgement) -> Ints:
    """The kept seeds that win their nodes: by trust, then by probability, then by score."""
    seeds = problem.seeds
    kept = kept_seeds(seeds, judgement.weights)
    pairs, probability = seeds.pairs[kept], judgement.probabilities[kept]
    order = np.lexsort((-scores.at(*pairs.T), -probability, ~seeds.trusted[kept]))
    return pairs[_one_to_one(pairs, order)]
