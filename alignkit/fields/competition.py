"""One-to-one competition among candidate pairs, by belief propagation."""

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.kernels import compiled

SWEEPS = 6  # run to convergence, it would turn a near tie between twins into a certainty
LARGEST = 200.0


def marginals(rows: Ints, columns: Ints, log_odds: Floats) -> Floats:
    """(P,) each pair's probability, where a node has one partner or, at odds 1, none."""
    odds = np.exp(np.minimum(log_odds, LARGEST), dtype=np.float64)
    column_free = np.ones(len(odds))
    for _ in range(SWEEPS):
        row_free = 1 / (1 + others(rows, odds * column_free))
        column_free = 1 / (1 + others(columns, odds * row_free))
    claims = odds * column_free
    by_row = claims / (1 + claims + others(rows, claims))
    return by_row / np.maximum(np.bincount(columns, by_row), 1)[columns]


def is_best(nodes: Ints, values: Floats) -> Mask:
    """Which pairs have the greatest value of their node. Of equals, the first has."""
    best = np.full(nodes.max(initial=-1) + 1, -1)
    _argmax(nodes, values.astype(np.float64, copy=False), best)
    return best[nodes] == np.arange(len(nodes))


def others(nodes: Ints, values: Floats) -> Floats:
    """For each pair, the sum over its node's other pairs.

    The greatest is summed apart, since subtracting it from the total would leave only rounding.
    """
    size = nodes.max(initial=-1) + 1
    best, out = np.full(size, -1), np.empty(len(values))
    _argmax(nodes, values, best)
    _others(nodes, values, best, np.zeros(size), out)
    return out


@compiled()
def _argmax(nodes: Ints, values: Floats, best: Ints) -> None:
    for pair in range(len(nodes)):
        if best[nodes[pair]] < 0 or values[pair] > values[best[nodes[pair]]]:
            best[nodes[pair]] = pair


@compiled()
def _others(nodes: Ints, values: Floats, best: Ints, rest: Floats, out: Floats) -> None:
    for pair in range(len(nodes)):
        if best[nodes[pair]] != pair:
            rest[nodes[pair]] += values[pair]
    for pair in range(len(nodes)):
        node = nodes[pair]
        out[pair] = rest[node]
        if best[node] != pair:
            out[pair] += values[best[node]] - values[pair]
