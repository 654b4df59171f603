"""The merged graph: a node for each entity, and every edge and value with its source."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.results.merged.collection import Collection
from alignkit.results.merged.schema import GoldenField


@dataclass(frozen=True, eq=False)
class MergedGraph:
    """Nothing is averaged or chosen: where graphs disagree, each statement stands with its graph.

    Attributes:
        nodes: `entity`, `label` (the commonest among its members) and `members`, their number.
        members: `entity`, `graph`, `node` and `confidence`.
        edges: the entities `source` and `target`, `relation`, `weight`, `directed`, and where the
            edge came from: `graph`, `source_node` and `target_node`.
        values: `entity`, `key`, `value`, and the `graph` and `node` that had the value.
        graphs: the inputs, by name.
        schema: the columns that are known to correspond.
    """

    nodes: pl.DataFrame
    members: pl.DataFrame
    edges: pl.DataFrame
    values: pl.DataFrame
    graphs: dict[str, Graph]
    schema: Sequence[GoldenField] = ()


def fuse(collection: Collection, entity: Ints, confidence: Floats) -> MergedGraph:
    """`entity` and `confidence` are (N,). A confidence of NaN is left blank."""
    members = collection.members(entity, confidence, sort=False)
    nodes = (
        members.with_columns(label=collection.labels)
        .group_by("entity")
        .agg(pl.col("label").drop_nulls().mode().min(), members=pl.len())
    )
    edges, values = [], []
    for start, graph in zip(collection.starts, collection.graphs.values(), strict=False):
        own = members.slice(int(start), graph.size)
        edges.append(_edges(graph, own))
        holders = own[graph.values["node"]].drop("confidence")
        values.append(holders.with_columns(graph.values.select("key", "value")))
    return MergedGraph(
        nodes.sort("entity"),
        members.sort("entity", "graph", "node"),
        pl.concat(edges).sort(pl.all()),
        pl.concat(values).select("entity", "key", "value", "graph", "node").sort(pl.all()),
        collection.graphs,
    )


def numbered(collection: Collection, clusters: Ints) -> Ints:
    """(N,) the clusters renumbered from 0: the largest first, and equal ones by their first id."""
    first = np.full(clusters.max() + 1, collection.size)
    np.minimum.at(first, clusters, collection.ranks)
    number = np.empty(len(first), np.int64)
    number[np.argsort(first - (np.bincount(clusters) << 32))] = np.arange(len(first))
    return number[clusters]


def _edges(graph: Graph, own: pl.DataFrame) -> pl.DataFrame:
    heads, tails = own[graph.heads], own[graph.tails]
    weights = np.full(len(heads), np.nan, np.float32) if graph.weights is None else graph.weights
    columns = {
        "source": heads["entity"],
        "target": tails["entity"],
        "relation": pl.Series(graph.relations or [None], dtype=pl.String).gather(graph.kinds),
        "weight": pl.Series(weights, dtype=pl.Float32).fill_nan(None),
        "directed": np.full(len(heads), graph.directed),
        "graph": heads["graph"],
        "source_node": heads["node"],
        "target_node": tails["node"],
    }
    return pl.DataFrame(columns)
