"""A merge as users hold it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from alignkit.core.registry import Registry
from alignkit.entities.explain import explain
from alignkit.entities.knowledge import Knowledge
from alignkit.entities.pairwise import run_on_demand
from alignkit.entities.review import write_sheet
from alignkit.entities.scoring import evaluate
from alignkit.results.result import Result
from alignkit.runs.alignment import Run
from alignkit.runs.recipe import load_recipe


class Merge(Result):
    """What `merge` returns. Its table `entities` has a row for every node of every graph."""

    is_merge = True
    folder: Path

    def explain(self, node: str, other: str | None = None) -> Any:
        """A node's entity and links, and the evidence for one link. GRAPH:ID also names a node."""
        return explain(self, node, other)

    def review(self, budget: int, path: str | Path | None = None) -> Path:
        """Write a sheet of the pairs whose answers would help most."""
        return write_sheet(self, budget, path)

    def evaluate(self, test: Any, **reading: Any) -> dict[str, Any]:
        """Score the entities against a file or frame of right ones."""
        return evaluate(self, test, reading)

    def pair(self, source: str, target: str) -> Run:
        """The run of two graphs, whose source is the one that comes first in the alphabet.

        Tables are merged without such runs, so theirs is made now, and kept in the merge's folder.
        """
        folder = self._pair_folder(source, target)
        if not (folder / "run.json").is_file() and self.info["format_version"] > 2:
            single = np.array([not graph["duplicates"] for graph in self.info["graphs"]])
            stored: dict[str, Any] = {n: v for n, v in self.known.items() if n != "given"}
            names = min(source, target), max(source, target)
            recipe = load_recipe(self.recipe, (), Registry())
            run_on_demand(folder, names, self.collection, Knowledge(single, **stored), recipe)
        return Run.open(folder)

    @cached_property
    def scorer(self) -> Any:
        """What answers `lookup`, with its index."""
        from alignkit.runs.lookup import Lookup  # Numba is slow to import

        if self.model is not None or len(self.info["graphs"]) != 2:
            return Lookup(self)
        run = self.pair(*self.collection.names)  # whose model is all that two graphs need
        lent = {"model": run.model, "comparator_state": run.comparator_state}
        return Lookup(Merge(**vars(self) | lent))
