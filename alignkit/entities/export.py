"""What a merge exports: one graph, or the pairs of nodes that share an entity."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.entities.result import MergeResult
from alignkit.io import curies
from alignkit.results.export import Cut, Selection
from alignkit.results.merged.collection import Collection
from alignkit.results.merged.graph import MergedGraph, fuse
from alignkit.results.merged.schema import GoldenField, corresponding
from alignkit.review.evaluation.entities import pairs_within


class MergeSelection(Selection):
    """A node whose membership does not make the cut becomes an entity of its own."""

    def __init__(
        self, merge: MergeResult, cut: Cut, prefixes: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(cut, prefixes)
        self.merge, self.folder = merge, merge.folder
        self.entity, self.confidence = _surer(merge, cut)

    def matches(self, as_iris: bool) -> tuple[pl.DataFrame, Sequence[Mapping[str, str]]]:
        collection, entity, confidence = self.merge.collection, self.entity, self.confidence
        pairs = pairs_within(entity)
        # Two members alone have one link between them. Among more, each may be wrong on its own.
        alone = np.bincount(entity)[entity[pairs[:, 0]]] == 2
        sure = np.where(alone, confidence[pairs].min(1), confidence[pairs].prod(1)).round(6)
        declared = list(map(self.declared, collection.graphs.values()))
        ids = _iris(collection, declared) if as_iris else collection.ids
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
            .filter(sure >= self.cut.min_confidence)
            .sort("confidence", "source", "target", descending=[True, False, False])
            .unique(["source", "target"], keep="first", maintain_order=True)
        )
        known = {name: iri for own in declared for name, iri in own.items()}
        return matches, [known, known]

    def merged(self) -> MergedGraph:
        merge = self.merge
        if stored := merge.info.get("schema"):
            schema = [GoldenField(field["name"], field["columns"]) for field in stored]
        else:
            pairs = [(one, other) for one, other in merge.info["pairs"] if one != other]
            schema = corresponding((pair, merge.pair(*pair).model) for pair in pairs)
        return replace(fuse(merge.collection, self.entity, self.confidence), schema=schema)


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
