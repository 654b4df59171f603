"""One-to-one competition among candidate pairs."""

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.competition import compete

KNEE = 20.0  # past these log-odds the odds grow linearly, so that their sums keep their precision


def marginals(rows: Ints, columns: Ints, log_odds: Floats) -> Floats:
    """(P,) each pair's probability, where a node has one partner or none. `rows` ascend."""
    if not len(rows):
        return np.empty(0)
    odds = np.exp(np.minimum(log_odds, KNEE), dtype=float) * (
        1 + np.maximum(log_odds - KNEE, 0) ** 2
    )
    if np.bincount(columns).max() == 1:  # as where a record may join any entity
        return odds / (1 + np.bincount(rows, odds))[rows]
    start = np.r_[0, np.cumsum(np.bincount(rows))]
    by_row = compete(start, columns.astype(np.int32), odds, int(columns.max()) + 1)
    return by_row / np.maximum(np.bincount(columns, by_row), 1)[columns]


def is_best(nodes: Ints, values: Floats) -> Mask:
    """Which pairs have the greatest value of their node. Of equals, the first has."""
    best, first = (
        np.full(nodes.max(initial=-1) + 1, -np.inf),
        np.full(nodes.max(initial=-1) + 1, len(nodes)),
    )
    np.maximum.at(best, nodes, values.astype(float))
    rows = np.flatnonzero(values == best[nodes])
    np.minimum.at(first, nodes[rows], rows)
    return first[nodes] == np.arange(len(nodes))
