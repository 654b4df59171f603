"""Pairs of random graphs with power-law degrees, of any size, for tests and benchmarks."""

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.io.datasets.protocol import Dataset

EXPONENT = 2.5


def power_law_pair(
    nodes: int,
    edges: int,
    *,
    relations: int = 0,
    keep: float = 0.8,
    overlap: float = 1.0,
    target_share: float = 1.0,
    hub: int = 0,
    seed: int = 0,
) -> Dataset:
    """Two partial views of one Chung-Lu graph. Pass the result to `split` for seeds.

    Args:
        nodes, edges: the source's size. A few edges are lost as repeats, and rare nodes get none.
        relations: how many kinds of directed edge; 0 for a plain network.
        keep: the chance that an edge between two nodes of a view is in that view.
        overlap: the share of the smaller graph's nodes that have a partner.
        target_share: the target's number of nodes, over the source's.
        hub: the neighbours added to one node that both views have.
    """
    rng = np.random.default_rng(seed)
    sizes = nodes, round(nodes * target_share)
    shared = round(min(sizes) * overlap)
    total = sum(sizes) - shared
    # Nodes below `shared` are in both views; the source's own come next, then the target's.
    members = np.arange(nodes), np.r_[:shared, nodes:total]
    count = round(edges / keep * (total / nodes) ** 2)
    heads, tails = rng.permutation(total)[_power_law(rng, total, (2, count))]
    kinds = _power_law(rng, max(relations, 1), count)
    neighbours = 1 + rng.choice(total - 1, min(total - 1, round(hub / keep * total / nodes)), False)
    heads, tails = np.r_[heads, neighbours], np.r_[tails, 0 * neighbours]
    kinds = np.r_[kinds, 0 * neighbours]

    graphs = []
    for prefix, own in zip("st", members, strict=True):
        number = np.full(total, -1, np.int32)
        number[own] = np.arange(len(own))
        seen = (number[heads] >= 0) & (number[tails] >= 0) & (rng.random(len(heads)) < keep)
        ids = (prefix + pl.Series(rng.permutation(len(own))).cast(pl.String)).to_list()
        names = [f"{prefix}r{kind}" for kind in rng.permutation(relations)]
        ends = number[heads[seen]], number[tails[seen]]
        graphs.append(Graph(ids, *ends, kinds[seen], names, directed=relations > 0))
    return Dataset(graphs[0], graphs[1], np.c_[:shared, :shared])


def _power_law(rng: np.random.Generator, size: int, shape: int | tuple[int, int]) -> Ints:
    """Draw i below `size` with a chance that falls as (i + 1) ** (-1 / (EXPONENT - 1))."""
    power = 1 - 1 / (EXPONENT - 1)
    draws = rng.uniform(1, (size + 1) ** power, shape) ** (1 / power) - 1
    return np.minimum(draws.astype(np.int32), size - 1)
