"""A merge as users hold it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alignkit.entities.explain import explain
from alignkit.entities.export import export
from alignkit.entities.result import MergeResult
from alignkit.entities.review import write_sheet
from alignkit.entities.scoring import evaluate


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
    ) -> Path:
        """Write the merged graph, or the pairs of nodes that share an entity."""
        return export(self, format, path, min_confidence, precision, prefixes)
