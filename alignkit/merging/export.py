"""Exports a merge: as one graph, or as the pairs of nodes that share an entity."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.evaluation.entities import pairs_within
from alignkit.fusion.merged import fuse
from alignkit.fusion.writers import GRAPH_FORMATS
from alignkit.merging.result import MergeResult
from alignkit.results.export import Cut, write_graph, write_matches


def export(
    merge: MergeResult,
    format: str,
    path: str | Path | None,
    min_confidence: float,
    precision: float | None,
    prefixes: Mapping[str, str] | None,
) -> Path:
    """A node whose membership does not make the cut becomes an entity of its own."""
    cut, collection = Cut(min_confidence, precision), merge.collection
    entity, confidence = _surer(merge, cut)
    path = merge.folder if path is None else Path(path)
    if format in GRAPH_FORMATS:
        return write_graph(fuse(collection, entity, confidence), format, path, cut, prefixes)
    pairs = pairs_within(entity)
    # Two members alone have one link between them. Among more, each may be wrong on its own.
    alone = np.bincount(entity)[entity[pairs[:, 0]]] == 2
    sure = np.where(alone, confidence[pairs].min(1), confidence[pairs].prod(1)).round(6)
    ends = {"source": collection.ids[pairs[:, 0]], "target": collection.ids[pairs[:, 1]]}
    matches = pl.DataFrame(ends | {"confidence": sure})
    matches = matches.sort("confidence", "source", "target", descending=[True, False, False])
    labels = collection.labels.to_frame("text").with_row_index("node").drop_nulls()
    declared = {n: iri for graph in collection.graphs.values() for n, iri in graph.prefixes.items()}
    none = pairs[:0, 0]
    everything = Graph(collection.ids.to_list(), none, none, none, labels=labels, prefixes=declared)
    return write_matches(matches, (everything, everything), format, path, cut, prefixes)


def _surer(merge: MergeResult, cut: Cut) -> tuple[Ints, Floats]:
    """(N,) the entities after the cut, and the confidences; NaN for a node that it left alone."""
    entity, confidence = merge.entity.copy(), merge.confidence.copy()
    members = np.flatnonzero(np.bincount(entity)[entity] > 1)
    dropped = members[~cut.keeps(confidence[members], confidence[members] == 1)]
    entity[dropped] = merge.info["next_entity"] + np.arange(len(dropped))
    confidence[members[np.bincount(entity)[entity[members]] == 1]] = np.nan
    return entity, confidence
