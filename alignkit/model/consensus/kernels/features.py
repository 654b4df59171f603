"""The features that come from a pair's neighbours, and the odds that they give."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.compute.prefetching import prefetch
from alignkit.model.consensus.kernels.compiling import inner, kernel

ONE, HALF, ZERO = np.float32(1), np.float32(0.5), np.float32(0)
NOTHING = (ZERO, ZERO, ZERO, ZERO)
COUNT, DAMPED, RARE, SURE = range(4)  # the sums of `search`
LOG_FLOOR = np.float32(0.02)
KNEE = 20.0
CERTAIN = 1e12  # the greatest odds

#: What the features need of a node, side by side so that it takes one fetch.
END = np.dtype(
    [
        ("placed", np.float32),  # the expected number of neighbours with a partner
        ("log_placed", np.float32),  # log(1 + placed)
        ("surely_placed", np.float32),  # as `placed`, with each probability cubed
        ("log_best", np.float32),  # the log of the greatest damped sum among its candidates
        ("reach", np.float32),  # these two as in `Slots`
        ("log_degree", np.float32),
    ]
)
Ends = NDArray[Any]  # (n,) of END


class NeighbourFeatures(NamedTuple):
    """The first columns of every design matrix. `FEATURES` has their weights, by these names."""

    constant: Any
    damped: Any
    rare: Any
    sure: Any
    count: Any  # type: ignore[assignment]
    log_damped: Any
    cosine: Any
    source_share: Any
    target_share: Any
    source_missing: Any
    target_missing: Any
    source_surely_missing: Any
    target_surely_missing: Any
    placed_gap: Any
    source_best: Any
    target_best: Any
    log_rare: Any
    source_degree: Any
    target_degree: Any
    degree_gap: Any


WIDTH = len(NeighbourFeatures._fields)


@inner
def describe(sums: Any, lost: Any, source: Any, target: Any) -> NeighbourFeatures:
    """The features of two ends, with the part `lost`, a tuple, of their `sums` (4,) left out."""
    count, damped = max(sums[COUNT] - lost[COUNT], ZERO), max(sums[DAMPED] - lost[DAMPED], ZERO)
    rare, sure = max(sums[RARE] - lost[RARE], ZERO), max(sums[SURE] - lost[SURE], ZERO)
    ours = max(source.placed - lost[COUNT], count)
    theirs = max(target.placed - lost[COUNT], count)
    surely_shared = sums[COUNT] * sums[SURE] / (sums[DAMPED] + np.float32(1e-6))
    scale = ONE / np.sqrt(source.reach * target.reach)
    gap = source.log_degree - target.log_degree
    # Square roots, since neighbours that know each other are not independent evidence.
    return NeighbourFeatures(
        constant=ONE,
        damped=np.sqrt(damped * scale),
        rare=np.sqrt(rare),
        sure=np.sqrt(sure * scale),
        count=np.sqrt(count),
        log_damped=np.log(damped + LOG_FLOOR),
        cosine=damped * scale * scale,
        source_share=count / (ours + HALF),
        target_share=count / (theirs + HALF),
        source_missing=np.sqrt(ours - count + ONE) - ONE,
        target_missing=np.sqrt(theirs - count + ONE) - ONE,
        source_surely_missing=np.sqrt(max(source.surely_placed - surely_shared, ZERO) + HALF * HALF)
        - HALF,
        target_surely_missing=np.sqrt(max(target.surely_placed - surely_shared, ZERO) + HALF * HALF)
        - HALF,
        placed_gap=np.float32(3) * abs(source.log_placed - target.log_placed),
        source_best=source.log_best,
        target_best=target.log_best,
        log_rare=HALF * np.log(rare + HALF * LOG_FLOOR) + ONE,
        source_degree=source.log_degree,
        target_degree=target.log_degree,
        degree_gap=gap * gap,
    )


@inner
def weigh(features: NeighbourFeatures, weights: Any) -> Any:
    total = ZERO
    for column in range(WIDTH):
        total += features[column] * weights[column]
    return total


@inner
def bounded_odds(logit: float) -> float:
    """exp(logit), growing only linearly past a knee so that sums of odds keep their precision."""
    return np.exp(min(max(logit, -60.0), KNEE)) * (1 + max(logit - KNEE, 0.0))


@kernel
def _features(out: Any, sources: Any, targets: Any, sums: Any, source: Ends, target: Ends) -> None:
    for row in range(len(out)):
        prefetch(target, targets[min(row + 16, len(out) - 1)])
        values = describe(sums[row], NOTHING, source[sources[row]], target[targets[row]])
        for column in range(WIDTH):
            out[row, column] = values[column]


@kernel
def _logits(features: Any, extras: Any, weights: Any, logits: Any) -> None:
    for row in range(len(features)):
        total = ZERO
        for column in range(WIDTH):
            total += features[row, column] * weights[column]
        for column in range(extras.shape[1]):
            total += extras[row, column] * weights[WIDTH + column]
        logits[row] = total


@kernel
def _odds(logits: Any, odds: Any) -> None:
    for row in range(len(logits)):
        odds[row] = min(bounded_odds(np.float64(logits[row])), CERTAIN)


def features(sources: Ints, targets: Ints, sums: Floats, ends: tuple[Ends, Ends]) -> Floats:
    """(P, WIDTH) for P pairs."""
    out = np.empty((len(sources), WIDTH), np.float32)
    _features(out, sources, targets, sums, *ends)
    return out


def logits_of(
    sources: Ints,
    targets: Ints,
    sums: Floats,
    extras: Floats,
    ends: tuple[Ends, Ends],
    weights: Floats,
) -> Floats:
    """(P,) where `weights` covers the WIDTH features and then the columns of `extras` (P, X)."""
    logits = np.empty(len(sources), np.float32)
    for first in range(0, len(sources), 2**12):  # a block stays in the cache
        rows = slice(first, first + 2**12)
        block = features(sources[rows], targets[rows], sums[rows], ends)
        _logits(block, extras[rows], weights, logits[rows])
    return logits


def odds_of(logits: Floats) -> Floats:
    odds = np.empty(len(logits), np.float32)
    _odds(logits, odds)
    return odds
