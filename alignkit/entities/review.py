"""The questions whose answers would help a merge most.

An answer settles every pair between the two groups that its link joins or would join. So a link
that is right with probability p is worth p (1 - p) times the number of those pairs.
"""

from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Mask
from alignkit.core.pairs import among, rows_of
from alignkit.entities.clustering import affinities
from alignkit.entities.result import MergeResult
from alignkit.review.sheet import save_sheet

POOL = 50  # times the budget: the links that compete, since each entity gets only one question


def write_sheet(merge: MergeResult, budget: int, path: str | Path | None) -> Path:
    return save_sheet(lambda: questions(merge, budget), budget, merge.folder, path)


def questions(merge: MergeResult, budget: int) -> pl.DataFrame:
    collection, links, clusters = merge.collection, merge.links, merge.clusters
    pairs, ends = links.pairs, clusters[links.pairs]
    joined = ends[:, 0] == ends[:, 1]
    nodes, linked, affinity = affinities(links, clusters)
    both = [
        affinity[rows_of(np.c_[pairs[:, end], ends[:, 1 - end]], np.c_[nodes, linked])]
        for end in (0, 1)
    ]
    chance = np.where(joined, merge.confidence[pairs].min(1), np.minimum(*both))
    sizes = np.bincount(clusters)[ends]
    worth = chance * (1 - chance) * np.where(joined, sizes[:, 0] - 1, sizes.prod(1))
    worth[among(pairs, np.r_[merge.known["trusted"], merge.known["forbidden"]])] = 0
    worth[_contradicts_trusted(merge)] = 0

    chosen: list[int] = []
    asked: set[int] = set()
    for row in np.lexsort((-links.probability, -worth))[: POOL * budget].tolist():
        if worth[row] > 0 and len(chosen) < budget and asked.isdisjoint(ends[row].tolist()):
            chosen.append(row)
            asked.update(ends[row].tolist())
    sources, targets = pairs[chosen].T
    return pl.DataFrame(
        {
            "source": collection.ids[sources],
            "target": collection.ids[targets],
            "source_name": collection.labels[sources],
            "target_name": collection.labels[targets],
            "source_graph": collection.nodes["graph"][sources],
            "target_graph": collection.nodes["graph"][targets],
            "verdict": pl.Series(["candidate", "match"]).gather(joined[chosen].astype(int)),
            "confidence": chance[chosen],
        }
    )


def _contradicts_trusted(merge: MergeResult) -> Mask:
    """(L,) the links to which a yes would be refused."""
    owner, size = merge.collection.owner, merge.collection.size
    single = np.array([not graph["duplicates"] for graph in merge.info["graphs"]])
    held = np.zeros((size, len(single)), bool)
    held[np.arange(size), owner] = True
    held[merge.known["trusted"], owner[merge.known["trusted"][:, ::-1]]] = True
    one, other = merge.links.pairs.T
    return (held[one] & held[other] & single).any(1)
