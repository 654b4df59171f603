"""Lets pairs compete for their nodes, by belief propagation over partial one-to-one matchings."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch
from alignkit.compute.threads import in_slices

SWEEPS = 8  # run to convergence, belief propagation would turn a near tie into a certainty
PARTS, LEAST_PART = 8, 2**13  # not one for each core, so that sums are rounded alike everywhere
AHEAD = 32  # how many pairs early a target is asked for


class Marginals(NamedTuple):
    """For P pairs, (P,).

    Attributes:
        source_free, target_free: the chance that no other pair takes that node.
        claims: the odds times `target_free`; a source's partner is drawn in proportion to these,
            with 1 for no match.
        probability: the marginal of the pair.
    """

    source_free: Floats
    target_free: Floats
    claims: Floats
    probability: Floats


def compete(start: Ints, targets: Ints, odds: Floats, target_count: int) -> Marginals:
    """Source u's pairs are rows `start[u]` to `start[u + 1]`. No match has odds 1."""
    marginals = Marginals(np.zeros(len(odds)), *(np.empty(len(odds)) for _ in range(3)))
    demand = np.zeros(target_count)

    size = len(start) - 1
    step = max(LEAST_PART, -(-size // PARTS))
    bids = np.empty((-(-size // step), target_count))

    def sweep(last: bool, part: slice) -> None:
        (own := bids[part.start // step])[:] = 0
        _sweep(start[part.start : part.stop + 1], targets, odds, demand, own, last, marginals)

    for done in range(1, SWEEPS + 1):
        in_slices(partial(sweep, done == SWEEPS), size, step)
        bids.sum(0, out=demand)
    return marginals


@compiled(fastmath=True, error_model="numpy", _nrt=False)
def _sweep(
    start: Any, targets: Any, odds: Any, demand: Any, bids: Any, last: bool, out: Marginals
) -> None:
    """Only `source_free` is handed on, so before the `last` sweep claims reuse the first rows."""
    for u in range(len(start) - 1):
        rows = range(np.uint64(start[u]), np.uint64(start[u + 1]))
        total, back = 1.0, np.uint64(0 if last else start[u] - start[0])
        for row in rows:
            later = targets[min(np.int64(row) + AHEAD, len(targets) - 1)]
            prefetch(demand, later)
            prefetch(bids, later)
            others = demand[np.uint32(targets[row])] - odds[row] * out.source_free[row]
            out.target_free[row - back] = free = 1 / (1 + max(others, 0.0))
            out.claims[row - back] = odds[row] * free
            total += out.claims[row - back]
        for row in rows:
            out.source_free[row] = 1 / max(total - out.claims[row - back], 1.0)
            bids[np.uint32(targets[row])] += odds[row] * out.source_free[row]
            if last:
                out.probability[row] = out.claims[row] / total
