"""Which relations of the two graphs correspond, and what to call them."""

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.review.neighbours import partners
from alignkit.review.records import local_name


def relation_name(relation: str) -> str:
    """A relation for people to read. A bare number would look like a count."""
    name = local_name(relation)
    return f"relation #{name}" if name.isdecimal() else name


def corresponding_relations(problem: Problem, matches: Ints) -> pl.DataFrame:
    """Pairs of relations that join the same matched nodes, those with most `edges` first.

    `source_share` and `target_share` divide `edges` by the edges of each relation whose ends are
    both matched. `inverse` says that the two relations point in opposite directions.
    """
    source, target = problem.source, problem.target
    forward, backward = partners(problem, matches)

    def edges(graph: Graph, heads: Ints, tails: Ints, side: str) -> pl.DataFrame:
        rows = (heads >= 0) & (tails >= 0) & bool(source.relations and target.relations)
        heads, tails = heads[rows].astype(np.int64), tails[rows].astype(np.int64)
        ends = np.minimum(heads, tails) << 32 | np.maximum(heads, tails)
        kinds = graph.kinds[rows]
        total = np.bincount(kinds)[kinds]
        return pl.DataFrame({"ends": ends, side: kinds, "up": heads < tails, "total": total})

    itself = np.where(backward >= 0, np.arange(target.size), -1)
    left = edges(source, forward[source.heads], forward[source.tails], "source")
    right = edges(target, itself[target.heads], itself[target.tails], "target")
    table = (
        left.join(right, on="ends")
        .group_by("source", "target", inverse=pl.col("up") != pl.col("up_right"))
        .agg(
            edges=pl.len(),
            source_share=pl.len() / pl.first("total"),
            target_share=pl.len() / pl.first("total_right"),
        )
        # Less than this on both sides is chance, such as a birthplace that is also a deathplace.
        .filter(pl.max_horizontal("source_share", "target_share") >= 0.3)
        .sort("edges", "source", "target", "inverse", descending=[True, False, False, False])
    )
    return table.with_columns(
        source=pl.Series(source.relations, dtype=pl.String).gather(table["source"]),
        target=pl.Series(target.relations, dtype=pl.String).gather(table["target"]),
    )
