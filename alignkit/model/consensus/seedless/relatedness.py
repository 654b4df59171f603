"""Tests a guessed matching on edges that it has not seen.

Any search conserves the edges that it is shown, and in graphs of one family it also conserves
unseen ones, by laying clusters on clusters. So each hidden edge gets a control: a pair of nodes
that is no edge, but looks as much like one from within its own graph. Only a true correspondence
lets the other graph tell the two apart.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import bdtrc

from alignkit.arrays import Floats, Ints, Mask

CALIPER = 0.25  # the most by which a control's likeness to an edge may differ from the edge's
SIGNIFICANCE = 1e-3
LEAST_EFFECT = 0.2


def controls(
    seen: sp.csr_array, edges: sp.csr_array, hidden: Ints, rng: np.random.Generator
) -> Ints:
    """(H,) for each `hidden` edge (u, v), a node that is like v to u but not linked to it; or -1.

    Args:
        seen, edges: (n, n) symmetric and of ones, without and with the hidden edges.
    """
    (u, v), rows, degree = hidden.T, np.arange(len(hidden)), seen.sum(1) + 1
    common = (seen[u] @ seen).toarray()
    three_steps = (seen @ (common / degree).T).T
    traits: list[Floats] = [
        np.log1p(common),
        3 * common / np.sqrt(degree[u, None] * degree),
        np.log1p(three_steps) / 2,
        np.broadcast_to(np.log(degree) / 2, common.shape),
    ]
    gap = np.sqrt(sum((trait - trait[rows, v, None]) ** 2 for trait in traits))
    gap[edges[u].toarray() > 0] = gap[rows, u] = np.inf
    best = (gap + 1e-3 * rng.random(gap.shape)).argmin(1)
    return np.where(gap[rows, best] <= CALIPER, best, -1)


def related(edge_conserved: Mask, control_conserved: Mask) -> bool:
    """McNemar's test, and an effect larger than imperfect controls give."""
    wins = int((edge_conserved & ~control_conserved).sum())
    losses = int((control_conserved & ~edge_conserved).sum())
    chance = bdtrc(wins - 1, wins + losses, 0.5) if wins else 1.0
    return bool(chance < SIGNIFICANCE and wins - losses >= LEAST_EFFECT * len(edge_conserved))
