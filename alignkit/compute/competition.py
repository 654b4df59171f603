"""Lets pairs compete for their nodes, by belief propagation over partial one-to-one matchings.

In a sweep each source bids for its targets, given the demand for them in the last one. Bids are
whole numbers, so their sums do not depend on how the sources are divided into parts.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch
from alignkit.compute.threads import in_slices, workers

SWEEPS = 8  # run to convergence, belief propagation would turn a near tie into a certainty
#: Each bidder, which is a thread or a worker, has an array as long as the targets.
MOST_BIDDERS, LEAST_SOURCES = 8, 2**13
BID_BITS, FULL = 60, 2**62 - 1  # demand stops at four of the greatest bids
AHEAD = 32  # how many pairs early a target is asked for


class Contest(NamedTuple):
    """The pairs of some sources: the i-th one's are rows `start[i]` to `start[i + 1]`.

    Attributes:
        odds: (P,) in 32 bits. No match has odds 1.
        source_free: (P,) as in `Marginals`, from the last sweep. Zeros at first.
    """

    start: Ints
    targets: Ints
    odds: Floats
    source_free: Floats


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


def compete(start: Ints, targets: Ints, odds: Floats, target_count: int) -> Floats:
    """(P,) the marginals. Source u's pairs are rows `start[u]` to `start[u + 1]`."""
    odds, size = odds.astype(np.float32, copy=False), len(start) - 1
    most, step = float(odds.max(initial=0)), max(-(-size // bidders(size, workers())), 1)
    free, probability = np.zeros(len(odds), np.float32), np.empty(len(odds))
    demand = total([], target_count)

    def sweep(last: bool, sources: slice) -> Ints:
        rows, bids = slice(start[sources.start], start[sources.stop]), np.zeros_like(demand)
        own = start[sources.start : sources.stop + 1] - rows.start
        contest = Contest(own, targets[rows], odds[rows], free[rows])
        if last:
            probability[rows] = settle(contest, demand, most).probability
        else:
            free[rows] = bid(contest, demand, most, bids)
        return bids

    for done in range(1, SWEEPS + 1):
        demand = total(in_slices(partial(sweep, done == SWEEPS), size, step), target_count)
    return probability


def bidders(sources: int, threads: int) -> int:
    return max(min(threads, MOST_BIDDERS, sources // LEAST_SOURCES), 1)


def bid(contest: Contest, demand: Ints, most: float, bids: Ints) -> Floats:
    """Add to the targets' `bids`, and return `source_free`. No odds anywhere are above `most`."""
    free, claims = np.empty(len(contest.odds), np.float32), _room(contest)
    _bid(contest, demand, _unit(most), claims, free, bids)
    return free


def total(bids: Iterable[Ints], target_count: int) -> Ints:
    """The demand for each target, from all bidders."""
    demand = np.zeros(target_count, np.int64)
    for own in bids:
        np.minimum(np.add(demand, own, out=demand), FULL, out=demand)
    return demand


def settle(contest: Contest, demand: Ints, most: float) -> Marginals:
    """The last sweep."""
    size = len(contest.odds)
    out = Marginals._make([*(np.empty(size, np.float32) for _ in range(3)), np.empty(size)])
    _settle(contest, demand, _unit(most), _room(contest), out)
    return out


def _unit(most: float) -> float:
    """The bid for odds of 1. As a power of two, it lets a bid be worked out again exactly."""
    return 2.0 ** (BID_BITS - int(most).bit_length())


def _room(contest: Contest) -> Floats:
    return np.empty(np.diff(contest.start).max(initial=0))


@compiled(error_model="numpy", _nrt=False, inline="always")
def _amount(odds: Any, free: Any, unit: float) -> Any:
    return np.int64(np.float64(odds) * np.float64(free) * unit + 0.5)


@compiled(error_model="numpy", _nrt=False, inline="always")
def _target_free(contest: Contest, row: Any, demand: Any, unit: float) -> Any:
    own = _amount(contest.odds[row], contest.source_free[row], unit)
    return unit / (unit + (demand[np.uint32(contest.targets[row])] - own))


@compiled(error_model="numpy", _nrt=False)
def _bid(contest: Any, demand: Any, unit: float, claims: Any, free: Any, bids: Any) -> None:
    start, targets, odds, _ = contest
    for u in range(len(start) - 1):
        first, end, whole = np.uint64(start[u]), np.uint64(start[u + 1]), 1.0
        for row in range(first, end):
            later = targets[min(np.int64(row) + AHEAD, len(targets) - 1)]
            prefetch(demand, later)
            prefetch(bids, later)
            claims[row - first] = odds[row] * _target_free(contest, row, demand, unit)
            whole += claims[row - first]
        for row in range(first, end):
            free[row], v = 1 / max(whole - claims[row - first], 1.0), np.uint32(targets[row])
            bids[v] = min(bids[v] + _amount(odds[row], free[row], unit), FULL)


@compiled(error_model="numpy", _nrt=False)
def _settle(contest: Any, demand: Any, unit: float, claims: Any, out: Marginals) -> None:
    start, targets, odds, _ = contest
    for u in range(len(start) - 1):
        first, end, whole = np.uint64(start[u]), np.uint64(start[u + 1]), 1.0
        for row in range(first, end):
            prefetch(demand, targets[min(np.int64(row) + AHEAD, len(targets) - 1)])
            out.target_free[row] = free = _target_free(contest, row, demand, unit)
            claims[row - first] = odds[row] * free
            whole += claims[row - first]
        for row in range(first, end):
            out.claims[row] = claim = claims[row - first]
            out.source_free[row], out.probability[row] = 1 / max(whole - claim, 1.0), claim / whole
