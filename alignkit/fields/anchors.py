"""The likely pairs from which the columns of databases are found to correspond."""

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.core.pairs import distinct
from alignkit.fields.competition import is_best
from alignkit.fields.correspondence import MOST_ANCHORS
from alignkit.io.readers.related import TYPE_KEY
from alignkit.search import SparseScores


def of_each_table(
    graphs: list[Graph], found: list[SparseScores], known: Ints, anchors: Ints
) -> Ints:
    """The `known` pairs and each table's best, so that a large or tidy one crowds out no other.

    Nodes are numbered through the graphs. Graphs without tables keep their `anchors`.
    """
    starts = np.cumsum([0, *(graph.size for graph in graphs)]).tolist()
    tables = pl.concat(
        graph.literals.filter(key=TYPE_KEY).select(pl.col("node") + start, table="value")
        for graph, start in zip(graphs, starts, strict=False)
    )
    if tables["table"].n_unique() < 2 or not found:
        return anchors
    near = found[0]
    best = near.select(is_best(near.sources, near.values) & is_best(near.targets, near.values))
    ends = np.sort(np.c_[best.sources, best.targets]).astype(np.int32)
    pairs = pl.DataFrame({"node": ends[:, 0], "other": ends[:, 1], "score": best.values})
    pairs = pairs.join(tables, "node", maintain_order="left")
    better = pairs.filter(pl.col("score") >= pl.col("score").median().over("table"))
    drawn = better.filter(pl.int_range(pl.len()).shuffle(0).over("table") < MOST_ANCHORS)
    return distinct(np.r_[np.sort(known), drawn.select("node", "other").to_numpy()])
