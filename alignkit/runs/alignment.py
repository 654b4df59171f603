"""A result as users hold it: an `Alignment` in memory, or a `Run` that is read from its folder."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.core.errors import InputError, unknown
from alignkit.core.pairs import among
from alignkit.core.problem import SIDES, Truth
from alignkit.core.registry import Registry
from alignkit.results.folder import check_usable, claimed
from alignkit.results.opening import StoredResult, check_finished
from alignkit.results.result import Result
from alignkit.runs.recipe.resolve import STANDBY
from alignkit.search import VectorScores

Side = Literal["source", "target"]


class Alignment(Result):
    """What `solve` returns: the tables `matches`, `seeds`, `candidates` and `unmatched`, and more.

    Attributes:
        encoded: the encoder's vectors; None if the recipe has no encoder.
    """

    encoded: VectorScores | None

    def __init__(self, **parts: Any) -> None:
        unscored = {"truth": Truth(), "metrics": {}, "ranks": np.empty((2, 2, 0))}
        vars(self).update(unscored | parts)

    def __repr__(self) -> str:
        return f"Alignment({len(self.matches):,} matches)"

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

    def evaluate(self, test: Any) -> dict[str, Any]:
        """Score the result against a file or frame of right pairs."""
        from alignkit.review.evaluation.evaluate import evaluate

        return evaluate(self, test)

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
        """Write the matches, the merged graph or golden records into a file or a database.

        Args:
            precision: write as many matches as keep this estimated precision.
            prefixes: the IRIs of compact ids, over what the inputs declared.
            rules: for golden records, a rule by field, as in `{"email": "newest:updated"}`.
            iris_of: for `rdf`, the graph whose IRIs the entities take.
            replace: whether a database's tables of the same names may go.

        Returns:
            The file, or the name of a database on a server.
        """
        from alignkit.results.export import Options, export

        options = Options(rules, iris_of, replace)
        return export(self, format, path, min_confidence, precision, prefixes, options)

    def to_networkx(self, min_confidence: float = 0.0, *, precision: float | None = None) -> Any:
        """The merged graph as a multigraph with a node for each entity."""
        from alignkit.results.export import Cut, RunSelection
        from alignkit.results.merged.writers import to_networkx

        return to_networkx(RunSelection(self, Cut(min_confidence, precision)).merged())

    def lookup(self, queries: Any, *, graph: str | None = None, top: int = 5) -> pl.DataFrame:
        """The `top` targets for each new record: `query`, `candidate`, `confidence`, and fields.

        Args:
            queries: a mapping, a list of them, a frame or a file, with the source's columns.
            graph: on a merge, the graph whose columns they have.
        """
        from alignkit.io.readers.queries import read_queries

        return self.scorer.query(read_queries(queries), graph, top)

    @cached_property
    def scorer(self) -> Any:
        """What answers `lookup`, with its index."""
        from alignkit.runs.lookup import Lookup

        return Lookup(self)

    def save(self, folder: str | Path) -> "Run":
        """Write a run folder, with its report. It must be new or empty."""
        from alignkit.runs.saving import write_results

        check_usable(out := Path(folder), resume=False)
        with claimed(out, out.name, False, self.recipe, self.info["input_hashes"]):
            write_results(out, self, self.encoded)
        return open_run(out)


class Run(StoredResult, Alignment):
    """The result of `train` or `align`. Each part is read from `folder` when first used."""

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"


def open_run(folder: str | Path) -> Run:
    """Open the folder of a finished run."""
    check_finished(run := Run(Path(folder)))
    return run


def _number(side: str) -> int:
    if side not in SIDES:
        raise unknown("side", str(side), SIDES)
    return SIDES.index(side)
