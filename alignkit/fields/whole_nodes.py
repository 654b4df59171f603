"""`Problem.similarities`: four similarities of whole nodes, for plugins to weigh."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import polars as pl

from alignkit.core.graph import Graph
from alignkit.search import Similarity


def build(
    source: Graph, target: Graph, names: Literal["text", "semantic"], meaning: Any = None
) -> dict[str, Similarity]:
    """Similarities in [0, 1], each under its key if both graphs have something to compare.

    The keys are `names`, `meaning` (with `semantic`), `literals` and `features`.
    `meaning` has the options of that comparator.
    """
    # Numba is slow to import, and most runs never ask for these.
    from alignkit.fields.columns import labels_and_values
    from alignkit.fields.comparators.meaning import Meaning
    from alignkit.fields.comparators.records import Features, Literals
    from alignkit.fields.comparators.spelling import Names
    from alignkit.fields.contract import Field
    from alignkit.fields.derived import shared_features

    shape = source.size, target.size
    labels = Field(
        "names", "name", shape, labels_and_values(source)[0], labels_and_values(target)[0], True
    )
    ours, theirs = (
        graph.literals.with_columns(text=pl.col("value")).sort("node") for graph in (source, target)
    )
    features = shared_features([source, target])
    vectors = (features[0], features[1]) if features else None
    records = Field("literals", "record", shape, ours, theirs, vectors=vectors)
    found = {
        "names": Names(None).compare(labels),
        "meaning": Meaning(meaning).compare(labels) if names == "semantic" else None,
        "literals": Literals(None).compare(replace(records, vectors=None)),
        "features": Features(None).compare(records) if records.vectors else None,
    }
    return {key: similarity for key, similarity in found.items() if similarity is not None}


class OnDemand(Mapping[str, Similarity]):
    """What `build` returns, built at the first look."""

    def __init__(
        self, source: Graph, target: Graph, names: Literal["text", "semantic"], meaning: Any = None
    ) -> None:
        self.source, self.target, self.names, self.meaning = source, target, names, meaning

    @cached_property
    def _built(self) -> dict[str, Similarity]:
        return build(self.source, self.target, self.names, self.meaning)

    def __getitem__(self, key: str) -> Similarity:
        return self._built[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._built)

    def __len__(self) -> int:
        return len(self._built)
