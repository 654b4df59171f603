"""Reads the inputs of a run, from files or from Python objects."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.forks import refuse_fork
from alignkit.core.graph import Graph, canonical
from alignkit.core.pairs import among
from alignkit.core.problem import Inputs, Problem, Seeds, Truth
from alignkit.core.registry import Registry
from alignkit.io.databases.address import Address
from alignkit.io.readers.columns import ATTRIBUTES, EDGES, NODES, Vocabulary
from alignkit.io.readers.databases import database_reader
from alignkit.io.readers.files import open_file, reader_for
from alignkit.io.readers.ids import check_ids
from alignkit.io.readers.large import Size, filled_on_disk, glance
from alignkit.io.readers.nodes import with_attributes, with_node_table
from alignkit.io.readers.nonmatches import non_matching_nodes, settle_non_matches
from alignkit.io.readers.objects import ObjectReader
from alignkit.io.readers.options import GRAPH_ROLES, PAIR_ROLES, DataOptions, is_frame
from alignkit.io.readers.outside import SCORES, look_like_scores, scores_of_table
from alignkit.io.readers.pairs import SCHEMA
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.records import asks_for_records, graph_of_records, holds_records, no_nodes
from alignkit.io.readers.resolve import no_pairs_error, resolve
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import TableReader, graph_of, is_whole_graph
from alignkit.search import SparseScores

_NO_PAIRS = pl.DataFrame(schema={**SCHEMA, "u": pl.UInt32, "v": pl.UInt32})


def load_inputs(data: DataOptions, objects: Mapping[str, object], registry: Registry) -> Inputs:
    """Read a user's graphs and pairs. `objects` has what Python passed for a path, by role."""
    return Loader(data, objects, registry).inputs()


def read_pair_ids(
    given: object, role: str, registry: Registry, data: DataOptions | None = None
) -> pl.DataFrame:
    """The `source`, `target`, `confidence` and `line` of a file or object, with no graphs."""
    return Loader(data or DataOptions(), {role: given}, registry).pair_ids(role)


def read_pairs_for(
    problem: Problem, given: object, role: str, registry: Registry, data: DataOptions | None = None
) -> tuple[Ints, list[str]]:
    """The distinct (P, 2) node pairs of a file or object, and warnings about it."""
    loader = Loader(data or DataOptions(), {role: given}, registry)
    loader.graphs = {"source": problem.source, "target": problem.target}
    return _node_pairs(loader.pairs(role)), loader.files[role].warnings


class Loader:
    """Reads each input once, by role, and keeps the record of how in `files`.

    `first` is the side, as `canonical` takes it, of the source.
    """

    def __init__(
        self, data: DataOptions, objects: Mapping[str, object], registry: Registry, first: int = 0
    ) -> None:
        refuse_fork()
        self.data, self.objects, self.registry = data, objects, registry
        self.files: dict[str, InputFile] = {}
        self.graphs: dict[str, Graph] = {}
        self._pairs: dict[str, pl.DataFrame] = {}
        self._scores: SparseScores | None = None
        self._hashes: dict[str, Future[str]] = {}
        self._background = ThreadPoolExecutor(1)
        self._sides = {role: side for side, role in enumerate(GRAPH_ROLES, first)}
        self._large: dict[str, tuple[InputFile, Size | None]] = {}

    def large_sizes(self) -> list[Size]:
        """Those of the graphs that are large tables of records, judged by their first rows."""
        return [size for role in GRAPH_ROLES if (size := self._glanced(role)[1])]

    def given(self, role: str) -> object:
        found = self.objects.get(role)
        return getattr(self.data, role, None) if found is None else found

    def inputs(self) -> Inputs:
        for role in GRAPH_ROLES:
            if self.given(role) is None:
                raise InputError(f"There is no {role} graph. Set data.{role}, or data.dataset.")
        source, target = map(self.graph, GRAPH_ROLES)
        seeds, trusted, test, validation = map(self.pairs, PAIR_ROLES)
        table = pl.concat([trusted.with_columns(trusted=True), seeds.with_columns(trusted=False)])
        table = table.unique(["u", "v"], keep="first").sort("u", "v")
        table, forbidden = settle_non_matches(self.files, table, source, target)
        source, target = map(self._with_seed_prefixes, (source, target))
        test = test.sort("u", "v")
        pairs, known = _node_pairs(table), _node_pairs(test)
        seen = among(known, pairs)
        if seen.any():
            what = "test pairs that are also seeds, left out of the scores"
            self.files["test"].note(what, test["line"].filter(seen).sort())
        monitored = _node_pairs(validation.sort("u", "v"))
        if (reused := among(monitored, np.r_[pairs, known])).any():
            what = "validation pairs that are also seeds or test pairs, left out"
            self.files["validation"].note(what, validation.sort("u", "v")["line"].filter(reused))
        prior = table["confidence"].cast(pl.Float32).to_numpy(writable=True)
        listed = Seeds(pairs, table["trusted"].to_numpy(), prior)
        problem = Problem(source, target, listed, forbidden, outside=self.scores())
        return Inputs(
            replace(problem, validation=monitored[~reused]),
            Truth(test=known[~seen], known=known, wrong=self.non_matches("test")),
            hashes={role: digest.result() for role, digest in self._hashes.items()},
            dropped={role: file.notes for role, file in self.files.items()},
            warnings=[warning for file in self.files.values() for warning in file.warnings],
        )

    def graph(self, role: str) -> Graph:
        if role in self.graphs:
            return self.graphs[role]
        file, reader = self._open(role)
        graph = self._read_graph(file, reader)
        self._done(file, graph)
        if not isinstance(reader, TableReader):  # which checks them with their lines
            check_ids(file, graph.ids)
        if self.given(nodes := f"{role}_nodes") is not None:
            graph = with_node_table(graph, self.table(nodes, NODES))
        if self.given(attributes := f"{role}_attributes") is not None:
            graph = with_attributes(graph, self.table(attributes, ATTRIBUTES))
        if not graph.size:
            raise file.error(f"it holds no nodes. Check the file, and {file.key('format')}.")
        if self.data.directed is not None and not graph.relations:
            graph = graph.changed(directed=self.data.directed)
        self.graphs[role] = _tidy(file, graph, self._sides[role])
        return self.graphs[role]

    def _read_graph(self, file: InputFile, reader: Reader) -> Graph:
        if isinstance(reader, ObjectReader):
            if not is_frame(reader.given):
                return reader.graph(file)
        elif not isinstance(reader, TableReader) or type(reader).graph is not TableReader.graph:
            return reader.graph(file)
        table = reader.table(file, NODES if asks_for_records(file.options) else EDGES)
        records = asks_for_records(file.options)  # which a database's primary key also says
        if records or (not is_whole_graph(table) and holds_records(table)):
            on_disk = partial(filled_on_disk, self._sides[file.role])
            return graph_of_records(table, on_disk if file.path else None)
        if table.cells.is_empty() and self.given(f"{file.role}_nodes") is not None:
            return no_nodes()
        return graph_of(table)

    def scores(self) -> SparseScores | None:
        if self._scores is None and self.given("scores") is not None:
            table = self.table("scores", SCORES)
            self._scores = scores_of_table(table, *map(self.graph, GRAPH_ROLES))
        return self._scores

    def _seed_ids(self) -> pl.DataFrame:
        """The seeds; none if the file turns out to list a search's hits with their scores."""
        try:
            return self.pair_ids("seeds")
        except InputError as refusal:
            if self.given("scores") is not None:
                raise
            try:
                scores = scores_of_table(self.table("seeds", SCORES), *map(self.graph, GRAPH_ROLES))
            except InputError:
                raise refusal from None
            if not look_like_scores(scores):
                raise
        self._scores = scores
        self.files["seeds"].warn(
            "its numbers are no confidences and its nodes have several pairs each, so it was read "
            "as similarity scores, as data.scores would be, and not as seeds."
        )
        return SCHEMA.to_frame()

    def table(self, role: str, vocabulary: Vocabulary) -> Table:
        file, reader = self._open(role)
        if not isinstance(reader, TableReader | ObjectReader):
            raise file.error(f"data.{role} takes a table: delimited text, xlsx, Parquet or JSONL.")
        table = reader.table(file, vocabulary)
        self._done(file, table.cells)
        return table

    def pair_ids(self, role: str) -> pl.DataFrame:
        file, reader = self._open(role)
        pairs = reader.pairs(file)
        absent = {name: None for name in SCHEMA if name not in pairs.columns}
        pairs = pairs.with_columns(**absent).select(SCHEMA.names()).cast(SCHEMA)
        self._done(file, pl.concat([pairs, file.non_matches], how="diagonal"))
        return pairs.with_columns(pl.col("either_way").fill_null(False))

    def non_matches(self, role: str) -> Ints:
        """(W, 2) the pairs that a role's file marks as wrong, once it has been read."""
        return non_matching_nodes(self.files.get(role), *map(self.graph, GRAPH_ROLES))

    def pairs(self, role: str) -> pl.DataFrame:
        """The pairs of a role, with node numbers `u` and `v`; none if the role was not given."""
        given = self.given(role)
        if role not in self._pairs and given is not None:
            ids = self._seed_ids() if role == "seeds" else self.pair_ids(role)
            if ids.height:
                self._pairs[role] = resolve(self.files[role], ids, *map(self.graph, GRAPH_ROLES))
            elif role == "seeds" and self._scores is not None:
                self._pairs[role] = _NO_PAIRS
            elif role in PAIR_ROLES and not isinstance(given, list | tuple):
                file = self.files[role]
                if role == "test" or file.non_matches.is_empty():
                    raise no_pairs_error(file)
        return self._pairs.get(role, _NO_PAIRS)

    def _with_seed_prefixes(self, graph: Graph) -> Graph:
        """Often only the seeds, in SSSOM, say what a graph's compact ids stand for."""
        files = (self.files[role] for role in ("seeds", "trusted") if role in self.files)
        declared = {prefix: iri for file in files for prefix, iri in file.prefixes.items()}
        return graph.changed(prefixes=declared | graph.prefixes) if declared else graph

    def _open(self, role: str) -> tuple[InputFile, Reader]:
        given, options = self.given(role), self.data.reading(role)
        if not isinstance(given, str | PathLike):
            self.files[role] = InputFile(
                f"the {role} {type(given).__name__}", role, options=options
            )
            return self.files[role], ObjectReader(given)
        address = Address(given)
        if reader := database_reader(address, role, options, self.registry):
            self.files[role] = InputFile(str(address), role, options=options)
            return self.files[role], reader
        if (file := self._glanced(role)[0]).path:
            self._hashes[role] = self._background.submit(_file_digest, file.path)
        else:
            file = open_file(address, role, options)
            self._hashes[role] = self._background.submit(_digest, file.content)
        self.files[role] = file
        return file, reader_for(file, self.registry)

    def _glanced(self, role: str) -> tuple[InputFile, Size | None]:
        if role not in self._large:
            given, size = self.given(role), None
            name = str(Address(given)) if isinstance(given, str | PathLike) else ""
            file = InputFile(name, role, options=self.data.reading(role))
            alone = all(self.given(f"{role}_{more}") is None for more in ("nodes", "attributes"))
            if role in GRAPH_ROLES and name and alone:
                size = glance(file, self.registry)
            self._large[role] = file, size
        return self._large[role]

    def _done(self, file: InputFile, result: Graph | pl.DataFrame) -> None:
        """Free the bytes. An object or database has none, and is known by what it gave."""
        file.content = b""
        if file.metadata:
            self._hashes[f"{file.role}_metadata"] = self._background.submit(_digest, file.metadata)
        if file.role not in self._hashes:
            parts = _hashed_parts(result) if isinstance(result, Graph) else [result]
            self._hashes[file.role] = self._background.submit(_digest, *parts)


def _hashed_parts(graph: Graph) -> list[object]:
    """A fixed list, so that a stored run knows its inputs again after `Graph` gains a field."""
    edges = graph.heads, graph.tails, graph.kinds, graph.relations, graph.weights, graph.directed
    return [graph.ids, *edges, graph.labels, graph.literals, graph.features, graph.feature_names]


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pl.DataFrame):
            part = part.write_ndjson()
        if isinstance(part, np.ndarray):
            part = part.tobytes()
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _tidy(file: InputFile, graph: Graph, side: int) -> Graph:
    """The canonical graph, with a count of the edges that it leaves out."""
    if graph.weights is not None and not (positive := graph.weights > 0).all():
        if not (graph.weights >= 0).all():
            raise file.error("an edge's weight is negative or not a number. Weights start at 0.")
        file.note("edges of weight 0, left out", int((~positive).sum()))
        edges = {
            part: getattr(graph, part)[positive] for part in ("heads", "tails", "kinds", "weights")
        }
        graph = replace(graph, **edges)
    if graph.weights is not None and graph.weights.max(initial=0) > np.finfo(np.float32).max:
        raise file.error("an edge's weight is infinite. Give it a finite one.")
    loops = int(np.count_nonzero(graph.heads == graph.tails))
    tidy = graph if graph.on_disk else canonical(graph, side)
    file.note("self loops, left out", loops, warn=False)
    file.note("duplicate edges, merged", len(graph.heads) - loops - len(tidy.heads), warn=False)
    file.facts |= graph_facts(tidy)
    return tidy


def graph_facts(graph: Graph) -> dict[str, int]:
    extras = {
        "relations": len(graph.relations),
        "labels": graph.height("labels"),
        "literals": graph.height("literals"),
        "features": len(graph.feature_names),
    }
    return {
        "nodes": graph.size,
        "edges": len(graph.heads),
        "directed": graph.directed,
        "weighted": graph.weights is not None,
    } | {name: count for name, count in extras.items() if count}


def _node_pairs(pairs: pl.DataFrame) -> Ints:
    return np.ascontiguousarray(pairs.select("u", "v").to_numpy(), np.int64)
