"""What a run found and how far to believe it, with no use of test pairs."""

import math
from typing import Any

import numpy as np
from scipy.special import expit, logit

from alignkit.arrays import Floats
from alignkit.core.problem import Problem
from alignkit.model.matching import Matching
from alignkit.model.verdict import Verdict

STANDARD_ERRORS = 1.96  # for a 95% interval
WIDE_INTERVAL = 0.2
RECALL_TOLERANCE = 0.15
LOOSE_CALIBRATION = 0.5  # a standard error, in log-odds


def summarise(problem: Problem, matching: Matching, verdict: Verdict) -> dict[str, Any]:
    trusted, matched = problem.seeds.trusted, len(verdict.matches)
    found = verdict.confidence[trusted.sum() :]
    doubted = 1 - verdict.seed_confidence[~trusted]
    right, recall, at_most, overlap = float(verdict.confidence.sum()), None, None, None
    if matching.true_pairs is not None:
        true_pairs = min(max(matching.true_pairs, right), *problem.shape)
        recall = right / true_pairs if true_pairs else None
        overlap = true_pairs / min(problem.shape)
        # The recall is lowest if every node of the smaller graph has a partner.
        if matching.true_pairs_is_floor and recall and recall * (1 - overlap) > RECALL_TOLERANCE:
            recall, at_most = None, recall
    return {
        "matches": matched,
        "unmatched_sources": problem.source.size - matched,
        "unmatched_targets": problem.target.size - matched,
        "estimated_precision": float(found.mean()) if len(found) else None,
        "estimated_precision_interval": precision_interval(found, matching.calibration_error),
        "estimated_recall": recall,
        "recall_at_most": at_most,
        "estimated_overlap": overlap,
        "seeds_trusted": int(trusted.sum()),
        "seeds_kept": int((verdict.kept & ~trusted).sum()),
        "seeds_rejected": int((~verdict.kept).sum()),
        "estimated_wrong_seeds": float(doubted.mean()) if len(doubted) else None,
    }


def precision_interval(confidence: Floats, calibration_error: float) -> list[float] | None:
    """Allows for chance among the matches, and for all their log-odds being off together."""
    if not len(confidence):
        return None
    mean, ends = confidence.mean(), []
    chance = STANDARD_ERRORS * np.sqrt(confidence @ (1 - confidence)) / len(confidence)
    for sign in (-1, 1):
        shifted = expit(logit(confidence) + sign * STANDARD_ERRORS * calibration_error).mean()
        ends.append(float(np.clip(mean + sign * np.hypot(shifted - mean, chance), 0, 1)))
    return ends


def cautions(summary: dict[str, Any], problem: Problem, matching: Matching) -> list[str]:
    """A warning where the calibration is too loose to rely on, or to claim any match."""
    known = "" if problem.overlap else " If you know the overlap, state it, as in overlap=0.8."
    only_seeds = summary["matches"] <= summary["seeds_trusted"] + summary["seeds_kept"]
    unexplained = summary["matches"] < min(problem.shape) and not matching.warnings
    if only_seeds and unexplained and matching.calibration_error > LOOSE_CALIBRATION:
        return [
            "No match is claimed beyond the seeds, which are too few to show how sure one would "
            f"be. The best guesses are in candidates.tsv. More seeds would help.{known}"
        ]
    low, high = summary["estimated_precision_interval"] or (0, 0)
    if high - low <= WIDE_INTERVAL:
        return []
    return [
        f"The confidences are rough: the precision could be anywhere from {percent(low)} to "
        f"{percent(high)}. More seeds or a review would narrow that.{known}"
    ]


def percent(share: float) -> str:
    """An estimate for people to read, which is never rounded up to 100%."""
    if share < 0.99:
        return f"{share:.0%}"
    return f"{min(math.floor(share * 1000), 999) / 10:g}%"
