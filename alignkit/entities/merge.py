"""A merge as users hold it."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from alignkit.entities.explain import explain
from alignkit.entities.export import MergeSelection
from alignkit.entities.result import MergeResult
from alignkit.entities.review import write_sheet
from alignkit.entities.scoring import evaluate
from alignkit.io.readers.queries import read_queries
from alignkit.results.export import Cut, Options, write
from alignkit.results.merged.writers import to_networkx


class Merge(MergeResult):
    """What `merge` returns. Its table `entities` has a row for every node of every graph."""

    def __repr__(self) -> str:
        return f"Merge({str(self.folder)!r})"

    def explain(self, node: str, other: str | None = None) -> Any:
        """A node's entity and links, and the evidence for one link. GRAPH:ID also names a node."""
        return explain(self, node, other)

    def review(self, budget: int, path: str | Path | None = None) -> Path:
        """Write a sheet of the pairs whose answers would help most."""
        return write_sheet(self, budget, path)

    def evaluate(self, test: Any, **reading: Any) -> dict[str, Any]:
        """Score the entities against a file or frame of right ones."""
        return evaluate(self, test, reading)

    def export(
        self,
        format: str,
        path: str | Path | None = None,
        min_confidence: float = 0.0,
        *,
        precision: float | None = None,
        prefixes: Mapping[str, str] | None = None,
        rules: Mapping[str, str] | None = None,
        iris_of: str | None = None,
        replace: bool = False,
    ) -> Path:
        """As `Run.export`. The matches are the pairs of nodes that share an entity."""
        selection = MergeSelection(self, Cut(min_confidence, precision), prefixes)
        return write(selection, format, path, Options(rules, iris_of, replace))

    def lookup(self, queries: Any, *, graph: str | None = None, top: int = 5) -> pl.DataFrame:
        """As `Run.lookup`, for records with the columns of `graph`. A candidate is an entity."""
        return self.scorer.query(read_queries(queries), graph, top)

    @cached_property
    def scorer(self) -> Any:
        """What answers `lookup`, with its index."""
        from alignkit.runs.lookup import Lookup  # Numba is slow to import

        if self.model is not None or len(self.info["graphs"]) != 2:
            return Lookup(self)
        run = self.pair(*self.collection.names)  # whose model is all that two graphs need
        lent = {"model": run.model, "comparator_state": run.comparator_state}
        return Lookup(Merge(**vars(self) | lent))

    def to_networkx(self, min_confidence: float = 0.0, *, precision: float | None = None) -> Any:
        """The merged graph as a multigraph with a node for each entity."""
        return to_networkx(MergeSelection(self, Cut(min_confidence, precision)).merged())
