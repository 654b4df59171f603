"""Lets pairs compete for their nodes, by belief propagation over partial one-to-one matchings."""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit_consensus.parallel import kernel, over_ranges

# Run to convergence, belief propagation would turn a near tie between twins into a certainty.
SWEEPS = 8


class Outcome(NamedTuple):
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


def compete(start: Ints, targets: Ints, odds: Floats, target_count: int) -> Outcome:
    """Source u's pairs are rows `start[u]` to `start[u + 1]`. No match has odds 1."""
    outcome = Outcome(np.zeros(len(odds)), *(np.empty(len(odds)) for _ in range(3)))
    demand = np.zeros(target_count)

    def sweep(low: int, high: int) -> Floats:
        bids = np.zeros(target_count)
        _sweep(start[low : high + 1], targets, odds, demand, bids, outcome)
        return bids

    for _ in range(SWEEPS):
        demand = np.sum(over_ranges(sweep, len(start) - 1, 2**13), axis=0)
    return outcome


@kernel
def _sweep(start: Any, targets: Any, odds: Any, demand: Any, bids: Any, out: Outcome) -> None:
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
