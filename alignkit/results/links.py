"""The pairwise runs' probabilities, and what they say together about two groups of nodes.

Two groups A and B are one entity with log-odds

    logit(p*) + sum over their other pairs (u, v) of w(u, v) / min(|A|, |B|),
    w(u, v) = log[r p + (1 - r)(1 - p)] - log[s p + (1 - s)(1 - p)],

where p* is the best link between them and p is the link of u and v, or 0. r is how often the run
of u's and v's graphs finds a true pair, and s = REPEAT r is how often it repeats another run's
mistake. So a link that two runs agree on gains, and a missing link counts against the groups only
as far as that run usually finds its pairs. The divisor allows for the members of a group being
alike, so that their links are not independent.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from alignkit.arrays import Floats, Ints

REPEAT = 0.85
SURE = 0.9  # two such links in a row show a true pair, on which a third run's recall is measured
FAINT = 0.01  # weaker links are not kept


@dataclass(frozen=True, eq=False)
class Links:
    """L distinct pairs of nodes, numbered through all graphs.

    Attributes:
        pairs: (L, 2), the lower number first.
        probability: (L,) from the run of the two nodes' graphs.
        owner: (N,) each node's graph.
    """

    pairs: Ints
    probability: Floats
    owner: Ints

    @cached_property
    def matrix(self) -> sp.csr_array:
        """(N, N), symmetric."""
        half = sp.csr_array((self.probability, tuple(self.pairs.T)), (len(self.owner),) * 2)
        return half + half.T

    @cached_property
    def recall(self) -> Floats:
        """(K, K) each run's mean probability for the pairs that a third node surely links."""
        count = self.owner.max() + 1
        sure = (self.matrix > SURE).astype(np.float32)
        implied = sp.triu(sure @ sure, 1, "csr").astype(bool)
        totals = []
        for pairs in implied.multiply(self.matrix).tocoo(), implied.tocoo():
            cells = self.owner[pairs.row] * count + self.owner[pairs.col]
            total = np.bincount(cells, pairs.data, count**2).reshape(count, count)
            totals.append(total + np.triu(total, 1).T)
        return (totals[0] + 1) / (totals[1] + 2)

    def shared_among_duplicates(self) -> "Links":
        """A one-to-one run divides a node's probability among duplicates. This adds it up."""
        inner = self.owner[self.pairs[:, 0]] == self.owner[self.pairs[:, 1]]
        if not inner.any():
            return self
        within, across = (
            Links(self.pairs[rows], self.probability[rows], self.owner).matrix
            for rows in (inner, ~inner)
        )
        pooled = across + across @ within
        found = sp.triu(pooled.maximum(pooled.T) + within)
        kept = found.data >= FAINT
        pairs = np.c_[found.row, found.col].astype(np.int64)
        return Links(pairs[kept], found.data[kept].clip(max=1), self.owner)

    def joint(self, rows: Ints, groups: Ints, one: Ints, other: Ints) -> Floats:
        """(G,) the probability that each of G pairs of groups is one entity.

        Args:
            rows, groups: (R,) the links between them, and the pair of groups that each joins.
            one, other: (G, K) how many nodes of each graph the two groups have.
        """
        found = self.probability[rows].astype(float).clip(1e-9, 1 - 1e-9)
        recall = self.recall[tuple(self.owner[self.pairs[rows]].T)]
        weight = _weight(found, recall)
        total = ((one @ _weight(0.0, self.recall)) * other).sum(1)
        total += np.bincount(groups, weight - _weight(0.0, recall), len(one))
        best = np.empty(len(one), np.int64)
        rising = np.argsort(found, kind="stable")
        best[groups[rising]] = rising  # the last of a group's links stays
        smaller = np.minimum(one.sum(1), other.sum(1))
        return expit(logit(found[best]) + (total - weight[best]) / smaller)


def _weight(found: Floats | float, recall: Floats) -> Floats:
    right, wrong = (rate * found + (1 - rate) * (1 - found) for rate in (recall, REPEAT * recall))
    return np.log(right / wrong)
