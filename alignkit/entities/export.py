"""Exports a merge: as one graph, or as the pairs of nodes that share an entity."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.entities.result import MergeResult
from alignkit.io import curies
from alignkit.results.export import Cut, write_graph, write_matches, writer_of
from alignkit.results.merged.collection import Collection
from alignkit.results.merged.graph import fuse
from alignkit.results.merged.writers import GRAPH_FORMATS
from alignkit.review.evaluation.entities import pairs_within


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
    declared = [{**graph.prefixes, **(prefixes or {})} for graph in collection.graphs.values()]
    ids = _iris(collection, declared) if writer_of(format).needs_iris else collection.ids
    sources, targets = pairs.T
    columns = {
        "source": ids[sources],
        "target": ids[targets],
        "confidence": sure,
        "source_label": collection.labels[sources],
        "target_label": collection.labels[targets],
    }
    matches = (
        pl.DataFrame(columns)
        .filter(sure >= min_confidence)
        .sort("confidence", "source", "target", descending=[True, False, False])
        .unique(["source", "target"], keep="first", maintain_order=True)
    )
    known = {name: iri for own in declared for name, iri in own.items()}
    return write_matches(matches, [known, known], format, path, cut)


def _iris(collection: Collection, declared: list[dict[str, str]]) -> pl.Series:
    """(N,) ids expanded by their own graph's prefixes. GRAPH:ID would pass for a compact id."""
    return pl.concat(
        curies.expand(pl.Series(graph.ids, dtype=pl.String), own)
        for graph, own in zip(collection.graphs.values(), declared, strict=True)
    )


def _surer(merge: MergeResult, cut: Cut) -> tuple[Ints, Floats]:
    """(N,) the entities after the cut, and the confidences; NaN for a node that it left alone."""
    entity, confidence = merge.entity.copy(), merge.confidence.copy()
    members = np.flatnonzero(np.bincount(entity)[entity] > 1)
    dropped = members[~cut.keeps(confidence[members], confidence[members] == 1)]
    entity[dropped] = merge.info["next_entity"] + np.arange(len(dropped))
    confidence[members[np.bincount(entity)[entity[members]] == 1]] = np.nan
    return entity, confidence
