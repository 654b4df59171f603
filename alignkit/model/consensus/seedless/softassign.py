"""Graph matching by softassign (Gold and Rangarajan, 1996), on graphs small enough to be dense.

It seeks the fixed point of

    P = Sinkhorn(exp(BETA W * (A P B' + A' P B) / 2 - PRIOR D)),

with A (n, n) and B (m, m) the adjacency matrices, D (n, m) the distances between descriptors, and
W(u, v) = (strength(u) + strength(v))^(-1/2), which keeps hubs from settling before the rest has a
say. Damping lets the first term grow from 0, so the descriptors lead and the edges take over.
"""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats

BETA, PRIOR, DAMPING = 20.0, 4.0, 0.7
MOST_STEPS, SINKHORN_STEPS = 40, 10
SETTLED = 0.002  # the share of all probability that a step may still move
LEAST_LOG = -30.0  # smaller numbers would turn subnormal, and slow


def softassign(
    source: sp.csr_array, target: sp.csr_array, distances: Floats, directed: bool
) -> Floats:
    """(n, m) a soft matching, in which every node of the smaller graph is matched."""
    if len(distances) > distances.shape[1]:
        return softassign(target, source, np.ascontiguousarray(distances.T), directed).T
    ours, theirs = (1 + ((m**2).sum(0) + (m**2).sum(1)) / 2 for m in (source, target))
    ways = [(source, target), (source.T.tocsr(), target.T.tocsr())][: 1 + directed]
    gain = (1 - DAMPING) * BETA / len(ways) / np.sqrt(ours[:, None] + theirs)
    logits = -PRIOR * distances
    prior, soft = (1 - DAMPING) * logits, _balanced(logits)
    for _ in range(MOST_STEPS):
        logits *= DAMPING
        logits += prior
        for a, b in ways:
            logits += gain * (b @ (a @ soft).T).T
        before, soft = soft, _balanced(logits)
        if np.abs(soft - before).sum() < SETTLED * len(soft):
            break
    return soft


def _balanced(logits: Floats) -> Floats:
    """Rows that sum to 1, and columns that do with the help of m - n indifferent rows.

    The columns' scaling stays in `logits`, for the next step to start from.
    """
    logits -= logits.max(1, keepdims=True)
    kernel = np.exp(np.maximum(logits, LEAST_LOG))
    spare, columns = kernel.shape[1] - len(kernel), np.ones(kernel.shape[1], np.float32)
    for _ in range(SINKHORN_STEPS):
        rows = 1 / (kernel @ columns)
        columns = 1 / (rows @ kernel + spare / columns.sum())
    logits += np.log(columns)
    kernel *= rows[:, None]
    kernel *= columns
    return kernel
