"""A result as users hold it: an `Alignment` in memory, or a `Run` that is read from its folder."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.core.errors import InputError, unknown
from alignkit.core.pairs import among
from alignkit.core.problem import SIDES
from alignkit.core.registry import Registry
from alignkit.results.folder import check_usable, claimed
from alignkit.results.result import Result
from alignkit.runs.recipe.resolve import STANDBY
from alignkit.search import VectorScores

Side = Literal["source", "target"]


class Alignment(Result):
    """What `solve` returns: the tables `matches`, `seeds`, `candidates`, `unmatched` and more."""

    @cached_property
    def embeddings(self) -> VectorScores:
        """Vectors by node number: the encoder's, or else labels spread from the kept seeds."""
        if self.encoded is not None:
            return self.encoded
        rejected = among(
            self.problem.seeds.pairs, self.pairs(self.seeds.filter(verdict="rejected"))
        )
        encoder = Registry().load("encoder", STANDBY["encoder"])
        built = encoder(self.problem, encoder.Options(), self.recipe["seed"])
        vectors: VectorScores = built.encode((~rejected).astype(np.float32))
        return vectors

    def ids(self, side: Side) -> list[str]:
        """A graph's ids in the order of its input, such as 0, 1, 2 for PyG and SciPy."""
        graph = self.problem.graphs[_number(side)]
        order = range(graph.size) if graph.input_order is None else graph.input_order.tolist()
        return [graph.ids[node] for node in order]

    def vectors(self, side: Side, ids: Iterable[object] | None = None) -> Floats:
        """(len(ids), d) the embeddings of some nodes; by default of `self.ids(side)`."""
        wanted = pl.Series(self.ids(side) if ids is None else map(str, ids), dtype=pl.String)
        nodes = self.nodes(_number(side), wanted)
        if (nodes < 0).any():
            raise InputError(f"{wanted[int(nodes.argmin())]!r} is not a node of the {side} graph.")
        vectors: Floats = getattr(self.embeddings, side)
        return vectors[nodes]

    def explain(self, source: str, target: str | None = None) -> Any:
        """The candidates of a source node and the evidence for one of them."""
        from alignkit.review.explain import explain

        return explain(self, source, target)

    def review(self, budget: int, path: str | Path | None = None) -> Any:
        """Write a sheet of the pairs whose answers would help most."""
        from alignkit.review.sheet import write_sheet

        return write_sheet(self, budget, path)

    def evaluate(self, test: Any, **reading: Any) -> dict[str, Any]:
        """Score the result against a file or frame of right pairs."""
        from alignkit.review.evaluation.evaluate import evaluate

        return evaluate(self, test, **reading)

    @cached_property
    def scorer(self) -> Any:
        """What answers `lookup`, with its index."""
        from alignkit.runs.lookup import Lookup

        return Lookup(self)

    def save(self, folder: str | Path) -> "Run":
        """Write a run folder, with its report. It must be new or empty."""
        from alignkit.runs.saving import write_run

        check_usable(out := Path(folder), resume=False)
        with claimed(out, out.name, False, self.recipe, self.info["input_hashes"]):
            write_run(out, self)
        return Run.open(out)


class Run(Alignment):
    """The result of `train` or `align`. Each part is read from `folder` when first used."""

    folder: Path


open_run = Run.open


def _number(side: str) -> int:
    if side not in SIDES:
        raise unknown("side", str(side), SIDES)
    return SIDES.index(side)
