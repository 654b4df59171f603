"""A merge as users hold it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alignkit.entities.explain import explain
from alignkit.entities.export import MergeSelection
from alignkit.entities.result import MergeResult
from alignkit.entities.review import write_sheet
from alignkit.entities.scoring import evaluate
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

    def to_networkx(self, min_confidence: float = 0.0, *, precision: float | None = None) -> Any:
        """The merged graph as a multigraph with a node for each entity."""
        return to_networkx(MergeSelection(self, Cut(min_confidence, precision)).merged())
