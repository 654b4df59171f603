"""Hands what was selected of a result to the writer of a format."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from alignkit.core.errors import InputError, unknown
from alignkit.core.registry import Registry
from alignkit.io.databases.address import Address, Database, database_at
from alignkit.io.databases.writing import write_tables
from alignkit.io.writers.contract import Writer
from alignkit.io.writers.iris import with_iris
from alignkit.io.writers.placing import place
from alignkit.io.writers.tables import COLUMNS, table_writer
from alignkit.results.merged import writers
from alignkit.results.merged.golden import golden_records
from alignkit.results.merged.graph import MergedGraph
from alignkit.results.selection import Selection

log = logging.getLogger("alignkit")
#: The formats of the merged graph, and how the name of what each writes ends.
GRAPH_FORMATS = {"tables": "", "graphml": ".graphml", "rdf": ".nq", "rdf-plain": ".nq"}


@dataclass(frozen=True)
class Options:
    """What only some formats take. `Result.export` describes each."""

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


def write(
    selection: Selection, format: str, home: Path | None, out: str | Path | None, options: Options
) -> Path:
    """`out` is a file, a database, or a folder in which the file is then named after the cut.

    By default it is the result's own folder, `home`.
    """
    path = _write(selection, format, home or Path(), out, options)
    each, what = (1, "memberships") if selection.is_merge else (2, "matches")
    log.info(f"Exported {selection.kept // each:,} of {selection.offered // each:,} {what}.")
    return path


def _write(
    selection: Selection, format: str, home: Path, out: str | Path | None, options: Options
) -> Path:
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
        path = home if out is None else Path(out)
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

    formats: dict[str, Callable[[MergedGraph, Path], None]] = {
        "tables": writers.write_tables,
        "graphml": writers.write_graphml,
        "rdf": partial(rdf.write_whole, iris_of=options.iris_of),
        "rdf-plain": rdf.write_plain,
    }
    formats[format](selection.merged(), path)


def _writer_of(format: str) -> type[Writer]:
    registry = Registry()
    if format not in registry.names("writer") and not registry.failures:
        valid = [*registry.names("writer"), *GRAPH_FORMATS, "golden", "database"]
        raise unknown("writer", format, valid)
    writer: type[Writer] = registry.load("writer", format)
    return writer
