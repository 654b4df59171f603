"""Joins linked nodes into consistent entities, and says how sure each membership is."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import grouped
from alignkit.fields.agglomeration import Barriers, components
from alignkit.model.verdict import rounded
from alignkit.results.links import Links


def cluster(links: Links, trusted: Ints, barriers: Barriers) -> tuple[Ints, Floats]:
    """(N,) each node's cluster, and the confidence that it belongs there.

    Clusters that are each other's likeliest partner join, round by round, while that is more
    likely right than wrong.

    Args:
        trusted: (T, 2) pairs that must share a cluster.
    """
    size = len(links.owner)
    clusters, ceiling = components(size, trusted), np.ones(size)
    rows = np.arange(len(links.pairs))
    while True:
        counts = _counts(clusters, links.owner)
        ends = np.sort(clusters[links.pairs[rows]], axis=1)
        is_open = (ends[:, 0] != ends[:, 1]) & ~barriers.between(clusters, ends)
        rows = rows[is_open]  # a link that is closed stays closed
        ends, groups = grouped(ends[is_open])
        chance = links.joint(rows, groups, counts[ends[:, 0]], counts[ends[:, 1]])
        chosen = _mutual_best(ends, chance, size)
        if not len(chosen):
            break
        # Members vouch for each other, which says nothing of the bridge between two groups.
        sizes = counts.sum(1)[ends[chosen]]
        limit = np.ones(size)
        at_risk = (sizes <= sizes[:, ::-1]) & (sizes > 1)
        limit[ends[chosen]] = np.where(at_risk, chance[chosen, None], 1)
        ceiling = np.minimum(ceiling, limit[clusters])
        renamed = np.arange(size)
        renamed[ends[chosen, 1]] = ends[chosen, 0]
        clusters = renamed[clusters]
    confidence = rounded(np.minimum(_confidence(links, clusters), ceiling))
    confidence[trusted] = 1
    return clusters, confidence


def affinities(links: Links, clusters: Ints) -> tuple[Ints, Ints, Floats]:
    """Nodes, the clusters that they have links to, and the probability of belonging to each.

    A node is left out of its own cluster while it is judged.
    """
    both = np.r_[links.pairs, links.pairs[:, ::-1]]
    ends, groups = grouped(np.c_[both[:, 0], clusters[both[:, 1]]])
    nodes, linked = ends.T
    own = np.eye(links.owner.max() + 1, dtype=np.int32)[links.owner[nodes]]
    others = _counts(clusters, links.owner)[linked] - own * (clusters[nodes] == linked)[:, None]
    rows = np.tile(np.arange(len(links.pairs)), 2)
    return nodes, linked, links.joint(rows, groups, own, others)


def _confidence(links: Links, clusters: Ints) -> Floats:
    """For a node that stands alone, the probability that none of its candidates is right."""
    nodes, linked, chance = affinities(links, clusters)
    at_home, size = clusters[nodes] == linked, len(clusters)
    elsewhere = np.bincount(nodes[~at_home], chance[~at_home], size)
    is_alone = np.bincount(clusters)[clusters] == 1
    home = np.bincount(nodes[at_home], chance[at_home], size)
    return np.where(is_alone, (1 - elsewhere).clip(0), home)


def _mutual_best(ends: Ints, chance: Floats, size: int) -> Ints:
    """The rows above one half that are the best of both their clusters."""
    order = np.flatnonzero(chance > 0.5)
    order = order[np.argsort(-chance[order], kind="stable")]
    place, best = np.arange(len(order)), np.full(size, len(order))
    np.minimum.at(best, ends[order], place[:, None])
    return order[(best[ends[order]] == place[:, None]).all(1)]


def _counts(clusters: Ints, owner: Ints) -> Ints:
    """(N, K) how many nodes of each graph each cluster has."""
    counts = np.zeros((len(clusters), owner.max() + 1), np.int32)
    np.add.at(counts, (clusters, owner), 1)
    return counts
