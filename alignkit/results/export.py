"""Chooses what of a result to export, and hands it to a writer."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Mask
from alignkit.core.errors import InputError, unknown
from alignkit.core.graph import Graph
from alignkit.core.problem import SIDES
from alignkit.core.registry import Registry
from alignkit.io.databases.address import Address, Database, database_at
from alignkit.io.databases.writing import write_tables
from alignkit.io.writers.contract import Writer
from alignkit.io.writers.iris import with_iris
from alignkit.io.writers.placing import place
from alignkit.io.writers.tables import COLUMNS, table_writer
from alignkit.results.merged import writers
from alignkit.results.merged.collection import Collection, graph_names
from alignkit.results.merged.golden import golden_records
from alignkit.results.merged.graph import MergedGraph, fuse_pair
from alignkit.results.merged.schema import corresponding
from alignkit.results.result import Result

log = logging.getLogger("alignkit")
#: The formats of the merged graph, and how the name of what each writes ends.
GRAPH_FORMATS = {"tables": "", "graphml": ".graphml", "rdf": ".nq", "rdf-plain": ".nq"}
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


class Selection(ABC):
    """What is left of a run or a merge after a cut. `prefixes` overrule those of the inputs."""

    folder: Path

    def __init__(self, cut: Cut, prefixes: Mapping[str, str] | None) -> None:
        self.cut, self.prefixes = cut, prefixes or {}

    @abstractmethod
    def matches(self, as_iris: bool) -> tuple[pl.DataFrame, Sequence[Mapping[str, str]]]:
        """The columns that a writer gets, and each side's prefixes."""

    @abstractmethod
    def merged(self) -> MergedGraph: ...

    def declared(self, graph: Graph) -> dict[str, str]:
        return {**graph.prefixes, **self.prefixes}


class RunSelection(Selection):
    def __init__(self, run: Result, cut: Cut, prefixes: Mapping[str, str] | None = None) -> None:
        super().__init__(cut, prefixes)
        self.run, self.folder = run, run.folder or Path()
        trusted = run.seeds.filter(verdict="trusted")["source"].implode()
        confidence, sources = run.matches["confidence"], run.matches["source"]
        self.kept = run.matches.filter(
            cut.keeps(confidence.to_numpy(), sources.is_in(trusted).to_numpy())
        )

    def matches(self, as_iris: bool) -> tuple[pl.DataFrame, Sequence[Mapping[str, str]]]:
        graphs = self.run.problem.graphs
        labelled = self.kept.select(*COLUMNS, *map(_label, SIDES, graphs))
        return labelled, list(map(self.declared, graphs))

    def merged(self) -> MergedGraph:
        run = self.run
        names = graph_names([run.recipe["data"].get(side) or side for side in SIDES])
        names = names if len(set(names)) == 2 else list(SIDES)
        collection = Collection(dict(zip(names, run.problem.graphs, strict=True)))
        merged = fuse_pair(collection, run.pairs(self.kept), self.kept["confidence"].to_numpy())
        return replace(merged, schema=corresponding([(names, run.model)]))


@dataclass(frozen=True)
class Options:
    """What only some formats take. `Alignment.export` describes each."""

    rules: Mapping[str, str] | None = None
    iris_of: str | None = None
    replace: bool = False

    def check(self, format: str, database: Database | None) -> None:
        for given, fits, message in (
            (self.rules, format in ("golden", "database"), "Rules go with --format golden."),
            (self.iris_of, format == "rdf", "--iris-of goes with --format rdf."),
            (self.replace, database, "--replace is for a database's tables. No file is replaced."),
        ):
            if given and not fits:
                raise InputError(message)


def export(
    run: Result,
    format: str,
    path: str | Path | None = None,
    min_confidence: float = 0.0,
    precision: float | None = None,
    prefixes: Mapping[str, str] | None = None,
    options: Options | None = None,
) -> Path:
    """Write a run's chosen matches or what they merge, by default into the run's folder."""
    selection = RunSelection(run, Cut(min_confidence, precision), prefixes)
    written = write(selection, format, path, options or Options())
    log.info("Exported %s of %s matches.", f"{len(selection.kept):,}", f"{len(run.matches):,}")
    return written


def write(selection: Selection, format: str, out: str | Path | None, options: Options) -> Path:
    """`out` is a file, a folder in which the file is then named after the cut, or a database."""
    database = None if out is None else database_at(out)
    if format == "database" and not database:
        raise InputError("Name the database with --out: a .sqlite or .duckdb file, or a URL.")
    if database and format not in ("database", "golden"):
        if database.table or not database.file or database.file.exists():
            raise InputError(f"{Address(str(out))} is a database. Use --format database or golden.")
        database = None
    options.check(format, database)
    if database:
        tables = _tables(selection, format, database.table, options.rules or {})
        write_tables(database, tables, options.replace)
        log.info("Wrote the tables %s.", ", ".join(tables))
        return database.file or Path(database.place.partition("?")[0].rpartition("/")[2])

    def named(name: str, suffix: str) -> Path:
        path = selection.folder if out is None else Path(out)
        return path / f"{name}{selection.cut}{suffix}" if path.is_dir() else path

    if format == "golden":
        writer = table_writer(path := named("golden", ".csv"))
        records, provenance = golden_records(selection.merged(), options.rules or {})
        beside = path.with_suffix(f".provenance{path.suffix}")
        place({path: partial(writer, records), beside: partial(writer, provenance)})
        log.info("%s says where each value came from.", beside)
    elif format in GRAPH_FORMATS:
        path = named("merged", GRAPH_FORMATS[format])
        place({path: partial(_write_graph, selection, format, options)})
    else:
        plugin = _writer_of(format)()
        matches, declared = selection.matches(plugin.needs_iris)
        labels = pl.col("source_label", "target_label")
        matches = matches.with_columns(labels.str.replace_all(r"[\s\p{Cc}]+", " "))
        if plugin.needs_iris:
            matches, plugin.prefixes = with_iris(matches, declared, format)
        place({(path := named("matches", plugin.suffix)): partial(plugin.write, matches)})
    return path


def _tables(
    selection: Selection, format: str, name: str | None, rules: Mapping[str, str]
) -> dict[str, pl.DataFrame]:
    """All four tables for a database, or those that `name` or the format asks for."""
    tables = {}
    if format == "database":
        tables[name or "matches"] = selection.matches(as_iris=False)[0].select(COLUMNS)
        if name and not rules:
            return tables
        if name:
            raise InputError("Rules go with --format golden.")
    merged = selection.merged()
    if format == "database":
        tables["entities"] = merged.members.cast({"entity": pl.Int64, "confidence": pl.Float64})
    name = name or "golden"
    tables[name], tables[f"{name}_provenance"] = golden_records(merged, rules)
    return tables


def _write_graph(selection: Selection, format: str, options: Options, path: Path) -> None:
    from alignkit.results.merged import rdf

    merged = selection.merged()
    graphs = {n: replace(g, prefixes=selection.declared(g)) for n, g in merged.graphs.items()}
    formats: dict[str, Callable[[MergedGraph, Path], None]] = {
        "tables": writers.write_tables,
        "graphml": writers.write_graphml,
        "rdf": partial(rdf.write_whole, iris_of=options.iris_of),
        "rdf-plain": rdf.write_plain,
    }
    formats[format](replace(merged, graphs=graphs), path)


def _writer_of(format: str) -> type[Writer]:
    registry = Registry()
    if format not in registry.names("writer") and not registry.failures:
        valid = [*registry.names("writer"), *GRAPH_FORMATS, "golden", "database"]
        raise unknown("writer", format, valid)
    writer: type[Writer] = registry.load("writer", format)
    return writer


def _label(column: str, graph: Graph) -> pl.Expr:
    """Each node's main label."""
    main = graph.labels.unique("node", keep="first")
    ids, texts = pl.Series(graph.ids, dtype=pl.String).gather(main["node"]), main["text"]
    label = pl.col(column).replace_strict(ids, texts, default=None, return_dtype=pl.String)
    return label.alias(f"{column}_label")
