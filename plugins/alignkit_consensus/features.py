"""The features of a pair. Its log-odds against "no match" are their weighted sum."""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit_consensus.parallel import kernel, over_ranges

#: The weights before any fitting, in the order in which `describe` writes the features.
DEFAULTS = {
    "constant": -2.5,
    "damped": 3.7,
    "rare": 2.3,
    "sure": 2.3,
    "count": 1.0,
    "source_missing": -1.7,
    "target_missing": -0.5,
    "source_share": 1.8,
    "target_share": 1.6,
    "source_degree": 0.5,
    "target_degree": 0.3,
    "degree_gap": -0.3,
    "log_damped": 0.3,
    "cosine": 1.2,
}
WIDTH = len(DEFAULTS)
ONE, HALF, ZERO = np.float32(1), np.float32(0.5), np.float32(0)
KNEE = 20.0


class Ends(NamedTuple):
    """For each node of one graph, (n,).

    Attributes:
        placed: the expected number of neighbours with a partner, which a true pair could share.
        reach, log_degree: as in `Slots`.
    """

    placed: Floats
    reach: Floats
    log_degree: Floats


@kernel
def describe(out: Any, sums: Any, lost: Any, source: Ends, u: int, target: Ends, v: int) -> None:
    """Write the features of (u, v), with the part `lost` (4,) of its `sums` (4,) left out."""
    count, damped = max(sums[0] - lost[0], ZERO), max(sums[1] - lost[1], ZERO)
    ours = max(source.placed[u] - lost[0], count)
    theirs = max(target.placed[v] - lost[0], count)
    scale = ONE / np.sqrt(source.reach[u] * target.reach[v])
    gap = source.log_degree[u] - target.log_degree[v]
    # Square roots, since neighbours that know each other are not independent witnesses.
    out[0] = ONE
    out[1] = np.sqrt(damped * scale)
    out[2] = np.sqrt(max(sums[2] - lost[2], ZERO))
    out[3] = np.sqrt(max(sums[3] - lost[3], ZERO) * scale)
    out[4] = np.sqrt(count)
    out[5] = np.sqrt(ours - count + ONE) - ONE
    out[6] = np.sqrt(theirs - count + ONE) - ONE
    out[7] = count / (ours + HALF)
    out[8] = count / (theirs + HALF)
    out[9] = source.log_degree[u]
    out[10] = target.log_degree[v]
    out[11] = gap * gap
    out[12] = np.log(damped + np.float32(0.02))
    out[13] = damped * scale * scale


@kernel
def weigh(features: Any, weights: Any) -> Any:
    total = ZERO
    for column in range(len(features)):
        total += features[column] * weights[column]
    return total


@kernel
def bounded_odds(logit: float) -> float:
    """exp(logit), growing only linearly past a knee so that sums of odds keep their precision."""
    return np.exp(min(max(logit, -60.0), KNEE)) * (1 + max(logit - KNEE, 0.0))


@kernel
def _features(
    out: Any, sources: Any, targets: Any, sums: Any, nothing: Any, source: Ends, target: Ends
) -> None:
    for row in range(len(out)):
        describe(out[row], sums[row], nothing, source, sources[row], target, targets[row])


@kernel
def _logits(features: Any, extras: Any, weights: Any, logits: Any, odds: Any) -> None:
    for row in range(len(features)):
        logits[row] = weigh(features[row], weights) + weigh(extras[row], weights[WIDTH:])
        odds[row] = bounded_odds(np.float64(logits[row]))


def features(sources: Ints, targets: Ints, sums: Floats, ends: tuple[Ends, Ends]) -> Floats:
    """(P, WIDTH) for P pairs."""
    out = np.empty((len(sources), WIDTH), np.float32)
    _features(out, sources, targets, sums, np.zeros(4, np.float32), *ends)
    return out


def logits_and_odds(
    sources: Ints,
    targets: Ints,
    sums: Floats,
    extras: Floats,
    ends: tuple[Ends, Ends],
    weights: Floats,
) -> tuple[Floats, Floats]:
    """(P,) each. `weights` covers the WIDTH features and then the columns of `extras` (P, X)."""
    logits, odds = np.empty(len(sources), np.float32), np.empty(len(sources))

    def work(low: int, high: int) -> None:
        for first in range(low, high, 2**14):  # a block stays in the cache
            rows = slice(first, min(first + 2**14, high))
            block = features(sources[rows], targets[rows], sums[rows], ends)
            _logits(block, extras[rows], weights, logits[rows], odds[rows])

    over_ranges(work, len(sources), 2**14)
    return logits, odds
