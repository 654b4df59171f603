"""The features that come from a pair's neighbours, and the odds that they give."""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.model.consensus.kernels.compiling import inner, kernel, over_ranges

ONE, HALF, ZERO = np.float32(1), np.float32(0.5), np.float32(0)
NOTHING = (ZERO, ZERO, ZERO, ZERO)
COUNT, DAMPED, RARE, SURE = range(4)  # the sums of `search`
LOG_FLOOR = np.float32(0.02)
KNEE = 20.0


class Ends(NamedTuple):
    """For each node of one graph, (n,).

    Attributes:
        placed: the expected number of neighbours with a partner, which a true pair could share.
        log_placed: log(1 + placed).
        surely_placed: the same, with each probability cubed.
        log_best: the log of the greatest damped sum among the node's candidates.
        reach, log_degree: as in `Slots`.
    """

    placed: Floats
    log_placed: Floats
    surely_placed: Floats
    log_best: Floats
    reach: Floats
    log_degree: Floats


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
def describe(sums: Any, lost: Any, source: Ends, u: int, target: Ends, v: int) -> NeighbourFeatures:
    """The features of (u, v), with the part `lost`, a tuple, of its `sums` (4,) left out.

    Callers pass the same types, `u` and `v` as int64, since each further signature is compiled.
    """
    count, damped = max(sums[COUNT] - lost[COUNT], ZERO), max(sums[DAMPED] - lost[DAMPED], ZERO)
    rare, sure = max(sums[RARE] - lost[RARE], ZERO), max(sums[SURE] - lost[SURE], ZERO)
    ours = max(source.placed[u] - lost[COUNT], count)
    theirs = max(target.placed[v] - lost[COUNT], count)
    surely_shared = sums[COUNT] * sums[SURE] / (sums[DAMPED] + np.float32(1e-6))
    scale = ONE / np.sqrt(source.reach[u] * target.reach[v])
    gap = source.log_degree[u] - target.log_degree[v]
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
        source_surely_missing=np.sqrt(
            max(source.surely_placed[u] - surely_shared, ZERO) + HALF * HALF
        )
        - HALF,
        target_surely_missing=np.sqrt(
            max(target.surely_placed[v] - surely_shared, ZERO) + HALF * HALF
        )
        - HALF,
        placed_gap=np.float32(3) * abs(source.log_placed[u] - target.log_placed[v]),
        source_best=source.log_best[u],
        target_best=target.log_best[v],
        log_rare=HALF * np.log(rare + HALF * LOG_FLOOR) + ONE,
        source_degree=source.log_degree[u],
        target_degree=target.log_degree[v],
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
        u, v = np.int64(sources[row]), np.int64(targets[row])
        values = describe(sums[row], NOTHING, source, u, target, v)
        for column in range(WIDTH):
            out[row, column] = values[column]


@kernel
def _logits(features: Any, extras: Any, weights: Any, logits: Any, odds: Any) -> None:
    for row in range(len(features)):
        total = ZERO
        for column in range(WIDTH):
            total += features[row, column] * weights[column]
        for column in range(extras.shape[1]):
            total += extras[row, column] * weights[WIDTH + column]
        logits[row], odds[row] = total, bounded_odds(np.float64(total))


def features(sources: Ints, targets: Ints, sums: Floats, ends: tuple[Ends, Ends]) -> Floats:
    """(P, WIDTH) for P pairs."""
    out = np.empty((len(sources), WIDTH), np.float32)
    _features(out, sources, targets, sums, *ends)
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
