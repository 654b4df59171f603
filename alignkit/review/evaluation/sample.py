"""The precision of a result from a random sample of its pairs, with no use of its model."""

from bisect import bisect_left
from typing import Any

from alignkit.arrays import Mask
from alignkit.io.readers.columns import plain
from alignkit.io.readers.reader import InputFile

TAIL = 0.025  # on each side of a 95% interval


def sample_precision(right: int, answered: int, pairs: int) -> dict[str, Any]:
    """`right` of `answered` were right, which were drawn from `pairs` without replacement.

    The interval is Clopper and Pearson's for a finite population. It holds every share K / pairs
    at which P(X >= right) and P(X <= right) both exceed 2.5%, for X ~ Hypergeometric(pairs, K,
    answered). So it covers the truth at least 95% of the time, whatever that is.
    """
    from scipy.stats import hypergeom

    counts = range(pairs + 1)
    low = bisect_left(
        counts, True, key=lambda k: hypergeom.sf(right - 1, pairs, k, answered) > TAIL
    )
    past = bisect_left(counts, True, key=lambda k: hypergeom.cdf(right, pairs, k, answered) <= TAIL)
    return {
        "precision": right / answered,
        "precision_interval": [low / pairs, (past - 1) / pairs],
        "right": right,
        "answered": answered,
        "pairs": pairs,
    }


def as_sample(file: InputFile, yes: Mask, no: Mask, listed: int) -> dict[str, Any]:
    """The metrics for a test file that only passes verdicts on some claimed pairs; else none.

    Such a file says nothing of recall, nor of the claims that it leaves out.

    Args:
        yes, no: (K,) the claimed pairs that the file calls right, and wrong.
        listed: how many pairs it has a verdict on.
    """
    is_sheet = no.any() or plain(file.facts.get("columns", {}).get("match", "")) == "answer"
    answered = int((yes | no).sum())
    if not is_sheet or not 0 < answered == listed < len(yes):
        return {}
    file.warnings = [warning for warning in file.warnings if "as non-matches" not in warning]
    file.warn(
        f"it judges {answered:,} of the {len(yes):,} claimed pairs and no other, so it gives a "
        "precision and no recall. The interval holds if they were drawn at random."
    )
    return {"matches": sample_precision(int((yes & ~no).sum()), answered, len(yes))}
