"""Lets pairs compete for their nodes, by belief propagation over partial one-to-one matchings."""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.threads import in_slices

SWEEPS = 8  # run to convergence, belief propagation would turn a near tie into a certainty
PARTS, LEAST_PART = 8, 2**13  # not one for each core, so that sums are rounded alike everywhere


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

    def sweep(part: slice) -> None:
        (own := bids[part.start // step])[:] = 0
        _sweep(start[part.start : part.stop + 1], targets, odds, demand, own, marginals)

    for _ in range(SWEEPS):
        in_slices(sweep, size, step)
        bids.sum(0, out=demand)
    return marginals


@compiled(fastmath=True, error_model="numpy", _nrt=False)
def _sweep(start: Any, targets: Any, odds: Any, demand: Any, bids: Any, out: Marginals) -> None:
    for u in range(len(start) - 1):
        rows = range(np.uint64(start[u]), np.uint64(start[u + 1]))
        total = 1.0
        for row in rows:
            others = demand[np.uint32(targets[row])] - odds[row] * out.source_free[row]
            out.target_free[row] = 1 / (1 + max(others, 0.0))
            out.claims[row] = odds[row] * out.target_free[row]
            total += out.claims[row]
        for row in rows:
            out.source_free[row] = 1 / max(total - out.claims[row], 1.0)
            out.probability[row] = out.claims[row] / total
            bids[np.uint32(targets[row])] += odds[row] * out.source_free[row]
