"""What is left of a result after a cut, as matches or as a merged graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.errors import InputError
from alignkit.core.pairs import pairs_within
from alignkit.io import curies
from alignkit.results.merged.collection import Collection
from alignkit.results.merged.graph import MergedGraph, fuse, numbered
from alignkit.results.merged.schema import GoldenField

_ROUNDING = 1e-9  # so that 0.95 and 0.85 have a mean of 0.9


@dataclass(frozen=True)
class Cut:
    """Which matches to export: those that are sure enough, and as many as keep a precision."""

    min_confidence: float = 0.0
    precision: float | None = None

    def __post_init__(self) -> None:
        limits = {"least confidence": self.min_confidence, "precision": self.precision or 0}
        for what, value in limits.items():
            if not 0 <= value <= 1:
                raise InputError(f"The {what} must be from 0 to 1, not {value:g}.")

    def __str__(self) -> str:
        least = f"-{self.min_confidence:g}" if self.min_confidence else ""
        return least + (f"-precision-{self.precision:g}" if self.precision else "")

    def keeps(self, confidence: Floats, trusted: Mask) -> Mask:
        """The trusted, and the longest list of the surest others with that mean confidence.

        The trusted stay out of the mean, as in the summary, or they would pay for wrong matches.
        """
        order, kept = np.argsort(-confidence, kind="stable"), trusted.copy()
        surplus = ((confidence - (self.precision or 0)) * ~trusted)[order].cumsum()
        kept[order[surplus >= -_ROUNDING]] = True
        return kept & (confidence >= self.min_confidence)


class Selection:
    """A node whose membership does not make the cut becomes an entity of its own.

    Args:
        entity, confidence: (N,) before the cut.
        unused: a merge's first entity id that was never used. Two graphs' ids are not kept.
        prefixes: these overrule those of the inputs.
        schema: gives the columns that are known to correspond.
    """

    def __init__(
        self,
        collection: Collection,
        entity: Ints,
        confidence: Floats,
        unused: int | None,
        cut: Cut,
        prefixes: Mapping[str, str],
        schema: Callable[[], Sequence[GoldenField]],
    ) -> None:
        self.collection, self.cut, self.schema = collection, cut, schema
        self.is_merge = unused is not None
        self.declared = [{**graph.prefixes, **prefixes} for graph in collection.graphs.values()]
        self.entity, self.confidence = entity.copy(), confidence.copy()
        members = np.flatnonzero(np.bincount(entity)[entity] > 1)
        members = members[np.argsort(entity[members], kind="stable")]  # ties keep entities whole
        dropped = members[~cut.keeps(confidence[members], confidence[members] == 1)]
        self.entity[dropped] = (unused or collection.size) + np.arange(len(dropped))
        alone = np.bincount(self.entity)[self.entity[members]] == 1
        self.confidence[members[alone]] = np.nan
        self.offered, self.kept = len(members), int((~alone).sum())

    def matches(self, as_iris: bool) -> tuple[pl.DataFrame, Sequence[Mapping[str, str]]]:
        """The columns that a writer gets, and each side's prefixes."""
        collection, entity, confidence = self.collection, self.entity, self.confidence
        pairs = pairs_within(entity)
        # Two members alone have one link between them. Among more, each may be wrong on its own.
        alone = np.bincount(entity)[entity[pairs[:, 0]]] == 2
        sure = np.where(alone, confidence[pairs].min(1), confidence[pairs].prod(1)).round(6)
        ids, declared = collection.nodes["node"], self.declared
        if self.is_merge:  # either side may be of any graph
            ids = self._iris() if as_iris else collection.ids
            declared = [{name: iri for own in declared for name, iri in own.items()}] * 2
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
        return matches, declared

    def merged(self) -> MergedGraph:
        collection, entity = self.collection, self.entity
        if not self.is_merge:
            entity = numbered(collection, entity)
        graphs = {
            name: graph.changed(prefixes=own)
            for (name, graph), own in zip(collection.graphs.items(), self.declared, strict=True)
        }
        merged = fuse(collection, entity, self.confidence)
        return replace(merged, graphs=graphs, schema=self.schema())

    def _iris(self) -> pl.Series:
        """(N,) ids expanded by their own graph's prefixes. GRAPH:ID would pass for a compact id."""
        return pl.concat(
            curies.expand(graph.id_column, own)
            for graph, own in zip(self.collection.graphs.values(), self.declared, strict=True)
        )
