"""From a matcher's scores to one-to-one matches and their probabilities.

An encoder has memorised its seeds, so none is left to calibrate its scores on. The one model that
holds seeds out and fits itself to the problem judges the pairs instead, for every recipe.
"""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Ints, Mask
from alignkit.core.contracts import Judgement
from alignkit.core.field_model import FieldModel
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.model.matching import Matching
from alignkit.model.verdict import kept_seeds
from alignkit.search import Scores, SparseScores, VectorScores

#: The matcher that judges. It needs no encoder, and its scores are probabilities.
CALIBRATOR = "consensus"
CANDIDATES = 10
RANKED = 30  # for each node from the scores, so that Hits@30 keeps its meaning
LEAST_CONFIDENCE = 0.1  # below this, a node has no match
LEAST_RANKING = 0.001  # below this, the scores rank better than the probabilities do
TOO_FEW = (
    "Hardly any pair stands out from its rivals, so few nodes were matched. The best guesses are "
    "in candidates.tsv. More seeds, longer training or matcher=consensus may help."
)


def assign(
    problem: Problem, scores: SparseScores | VectorScores, judgement: Judgement, seed: int
) -> Matching:
    """Keep the believed seeds, then match the other nodes to their best free candidates."""
    seeds = _winning_seeds(problem, scores, judgement)
    judged = _judged(problem, scores, judgement, seed)
    probabilities = judged.scores
    assert isinstance(probabilities, SparseScores)
    if problem.fields is not None and _speak_for(problem.fields, probabilities):
        scores = _reranked(scores, probabilities, problem.free(0), problem.free(1))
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
    chances = probabilities.at(*pairs.T)
    # The matcher's own choices come first. The nodes that the unlikely ones leave free then take
    # their likeliest candidates.
    order = np.r_[chosen, np.argsort(-chances, kind="stable")]
    taken = _one_to_one(pairs, order[chances[order] >= LEAST_CONFIDENCE])
    few = len(chosen) and (chances[chosen] >= LEAST_CONFIDENCE).mean() < 0.05
    pairs = np.r_[seeds, pairs[taken]]
    confidence = probabilities.at(*pairs.T).clip(0, 1).astype(float)
    return replace(
        judged,
        scores=scores,
        pairs=pairs,
        confidence=np.where(problem.free(0)[pairs[:, 0]], confidence, 1),
        seed_confidence=None,  # the verdict on seeds is the noise handler's
        warnings=judged.warnings or ((TOO_FEW,) if few else ()),
        score_kind="similarity",
        probabilities=probabilities,
    )


def _judged(
    problem: Problem, scores: SparseScores | VectorScores, judgement: Judgement, seed: int
) -> Matching:
    if judgement.beliefs is None:  # the seeds that a handler kept are no fair sample of true pairs
        judgement = Judgement(np.ones(len(problem.seeds), np.float32))
    calibrator = Registry().load("matcher", CALIBRATOR)
    judged: Matching = calibrator(problem, calibrator.Options(), seed).match(scores, judgement)
    return judged


def _speak_for(fields: FieldModel, probabilities: SparseScores) -> bool:
    """Whether the fields tell the likely pairs from the same nodes paired at random."""
    likely = probabilities.select(probabilities.values > 0.5)
    targets = likely.targets, np.random.default_rng(0).permutation(likely.targets)
    own, chance = (fields.log_ratios(likely.sources, one).sum(1) for one in targets)
    return len(own) > 0 and bool((own - chance).sum() > 3 * np.linalg.norm(own - chance))


def _reranked(scores: Scores, probabilities: SparseScores, *free: Mask) -> SparseScores:
    """Pairs by their probability, which has all the evidence, and unlikely ones by score."""
    listed = scores.shortlist(RANKED, *free)
    place = np.argsort(np.argsort(listed.values)) / max(len(listed), 1)
    unlikely = replace(listed, values=(LEAST_RANKING * place).astype(np.float32))
    likely = probabilities.values > LEAST_RANKING
    return probabilities.select(likely).union(unlikely).union(probabilities)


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
