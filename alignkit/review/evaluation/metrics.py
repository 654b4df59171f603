"""Ranks, precision, recall and calibration against known pairs."""

from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Truth
from alignkit.search import Scores

CUTOFFS = (1, 5, 10, 30)
PROTOCOLS = ("all_nodes", "test_nodes")
#: What each group of precision, recall and F1 judges.
MEANINGS = {
    "matches_complete": "all matches against all known pairs",
    "matches": "only where a test pair names a partner",
    "equal_names": "what equal names alone would score",
    "seeds": "the verdicts on untrusted seeds",
    "memberships": "only where a partner is known",
    "memberships_complete": "all, as if the known entities were complete",
}
DIRECTIONS = ("source_to_target", "target_to_source")


def rank_test_pairs(problem: Problem, scores: Scores, test: Ints) -> Floats:
    """(protocol, direction, T) the rank of each test pair's true partner.

    `all_nodes` ranks against every node in no trusted pair, `test_nodes` against the test pairs'.
    """
    ranks = []
    for side, oriented, pairs in (
        (1, scores, test),
        (0, scores.transposed(), test[:, ::-1].copy()),
    ):
        tested = np.zeros(problem.shape[side], bool)
        tested[test[:, side]] = True
        ranks.append(oriented.ranks(pairs, [problem.free(side), tested]))
    return np.stack(ranks, axis=1)


def ranking_metrics(ranks: Floats) -> dict[str, Any]:
    """Hits@k and MRR for each protocol: the mean of both directions, and each direction."""

    def summarise(values: Floats) -> dict[str, float]:
        hits = {f"hits@{k}": float(np.mean(values <= k)) for k in CUTOFFS}
        return hits | {"mrr": float(np.mean(1 / values))}

    return {
        protocol: summarise(both) | dict(zip(DIRECTIONS, map(summarise, both), strict=True))
        for protocol, both in zip(PROTOCOLS, ranks, strict=True)
    }


def precision_recall(right: int, claimed: int, wanted: int) -> dict[str, float]:
    return {
        "precision": right / max(claimed, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(claimed + wanted, 1),
    }


def calibration_error(confidence: Floats, right: Mask, bins: int = 10) -> float:
    """ECE: the gap between confidence and accuracy in equal bins, weighted by their sizes."""
    chosen = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(chosen, confidence - right)).sum() / max(len(right), 1))


def match_metrics(
    matches: Ints, confidence: Floats, truth: Truth, denied: Mask | bool = False
) -> dict[str, Any]:
    """`matches` judges the test pairs' sources alone, since most references are incomplete.

    It also judges the `denied` (K,), which are known to be wrong. `matches_complete`
    takes the known pairs to be all there are, as OAEI does.
    """
    right = among(matches, truth.test)
    judged = np.isin(matches[:, 0], truth.test[:, 0]) | denied
    known = int(among(matches, truth.known).sum())
    return {
        "matches": precision_recall(int(right.sum()), int(judged.sum()), len(truth.test))
        | {"ece": calibration_error(confidence[judged], right[judged])},
        "matches_complete": precision_recall(known, len(matches), len(truth.known)),
    }


def seed_metrics(problem: Problem, kept: Mask, truth: Truth) -> dict[str, Any]:
    """How well the kept seeds are the right ones, among the untrusted whose truth is known."""
    pairs = problem.seeds.pairs
    right = among(pairs, truth.known)
    decidable = np.isin(pairs[:, 0], truth.known[:, 0]) | np.isin(pairs[:, 1], truth.known[:, 1])
    judged = decidable & ~problem.seeds.trusted
    # A test file that holds no seed can show that some are wrong but never that one is right.
    if not judged.any() or not right.any():
        return {}
    counts = (int((mask & judged).sum()) for mask in (kept & right, kept, right))
    return {"seeds": precision_recall(*counts)}


def evaluate(
    problem: Problem,
    truth: Truth,
    ranks: Floats,
    matches: Ints,
    confidence: Floats,
    kept: Mask,
    denied: Mask | bool = False,
) -> dict[str, Any]:
    """The content of metrics.json. `ranks` is from `rank_test_pairs`, and `kept` is (M,)."""
    metrics = seed_metrics(problem, kept, truth)
    if len(truth.test):
        metrics = (
            ranking_metrics(ranks) | match_metrics(matches, confidence, truth, denied) | metrics
        )
    return metrics
