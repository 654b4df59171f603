"""Reads one table of a database, a whole database, or a folder of tables."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import polars as pl

from alignkit.core.errors import unknown
from alignkit.core.graph import Graph
from alignkit.core.registry import Registry
from alignkit.io.databases.address import Database, database_at
from alignkit.io.databases.connections import Connection, connected
from alignkit.io.databases.values import readable
from alignkit.io.readers import compression
from alignkit.io.readers.columns import EDGES, NODES, Vocabulary, recognised
from alignkit.io.readers.files import open_file, reader_for
from alignkit.io.readers.keys import Related, is_surrogate
from alignkit.io.readers.options import GRAPH_ROLES, Reading
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.related import graph_of_related
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import TableReader

_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")


def database_reader(path: str, role: str, options: Reading, registry: Registry) -> Reader | None:
    """None for a file that another reader takes, as a plugin for its suffix does."""
    if database := database_at(path):
        if options.format or Path(path).suffix[1:].lower() in registry.names("reader"):
            return DatabaseTableReader(database) if database.table or not database.file else None
        whole = database.table is None and role in GRAPH_ROLES
        return DatabaseReader(database) if whole else DatabaseTableReader(database)
    if role in GRAPH_ROLES and (files := table_files(path)):
        return FolderReader(files, registry)
    return None


def table_files(folder: str | PathLike[str]) -> list[Path]:
    """The tables in a folder; none for anything else."""
    try:
        paths = sorted(Path(folder).expanduser().iterdir())
    except (OSError, ValueError, RuntimeError):
        return []
    return [
        path
        for path in paths
        if _unpacked(path).suffix.lower() in _TABLE_SUFFIXES and not path.name.startswith(".")
    ]


class DatabaseTableReader(TableReader):
    """A table or view, which may be anything that a CSV file may."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def table(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        return self.rows(file, vocabulary)  # no row of a database is a total

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        with connected(self.database) as connection:
            name, schema = self._located(file, connection)
            key = connection.primary_key(name, schema)
            frame = _rows(file, connection.rows(name, schema), key)
        file.facts |= {"format": self.database.engine, "table": self.database.table}
        edges = {"source", "target"} <= recognised(frame.columns, EDGES).keys()
        edges = file.options.rows == "edges" or (edges and not file.options.rows)
        if vocabulary in (EDGES, NODES) and len(key) == 1 and not (edges or file.options.columns):
            file.options = file.options.model_copy(update={"rows": "records"})
            if "id" not in map(str.lower, frame.columns):
                ids, file.facts["ids"] = frame[key[0]], key[0]
                if is_surrogate(ids.name, ids):
                    frame.drop_in_place(ids.name)
                frame = frame.with_columns(id=ids)
        return Table.of_frame(file, frame)

    def _located(self, file: InputFile, connection: Connection) -> tuple[str, str | None]:
        """The table's name and schema."""
        wanted, names = self.database.table, connection.tables() + connection.views()
        if wanted is None:
            raise file.error(f"data.{file.role} takes one table. Add #TABLE: {', '.join(names)}.")
        if wanted in names:
            return wanted, None
        schema, dot, name = wanted.partition(".")
        has_schemas = dot and self.database.engine != "SQLite"
        if has_schemas and name in connection.tables(schema) + connection.views(schema):
            return name, schema
        raise file.error(str(unknown("table", wanted, names)))


class DatabaseReader(Reader):
    """All the tables of the default schema, without its views."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def graph(self, file: InputFile) -> Graph:
        file.facts["format"], tables = self.database.engine, {}
        with connected(self.database) as connection:
            views = connection.views() if file.options.tables else []
            for name in _chosen(file, connection.tables() + views):
                part = InputFile(f"{file.name}#{name}", file.role, options=file.options)
                key, references = connection.primary_key(name), connection.foreign_keys(name)
                table = Table.of_frame(part, _rows(part, connection.rows(name), key))
                tables[name] = Related(name, table, key, references)
        return graph_of_related(file, tables)


class FolderReader(Reader):
    """Each file is a table, named as the file is without its suffixes."""

    def __init__(self, files: list[Path], registry: Registry) -> None:
        self.files, self.registry = files, registry

    def graph(self, file: InputFile) -> Graph:
        file.facts["format"], tables = "a folder of tables", {}
        options = file.options.model_copy(update={"header": True, "columns": None})
        chosen = _chosen(file, (_unpacked(path).stem for path in self.files))
        if any(re.match(r"part[-.]\d+", name) for name in chosen):
            raise file.error("its files are parts of one table. Join them into one file.")
        for path in self.files:
            if (name := _unpacked(path).stem) in tables:
                raise file.error(f"two of its files are the table {name}. Remove one.")
            if name in chosen:
                reader = reader_for(part := open_file(path, file.role, options), self.registry)
                assert isinstance(reader, TableReader)
                tables[name] = Related(name, reader.table(part, NODES))
                part.content = b""
        return graph_of_related(file, tables)


def _chosen(file: InputFile, names: Iterable[str]) -> list[str]:
    present = sorted(names)
    for name in file.options.tables or ():
        if name not in present:
            raise file.error(f"{file.key('tables')}: {unknown('table', name, present)}")
    return [name for name in present if name in (file.options.tables or present)]


def _rows(file: InputFile, rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """In a fixed order, which SQL does not promise, so that equal tables give equal runs."""
    frame = readable(rows)
    if binary := [name for name in rows.columns if name not in frame.columns]:
        if set(binary) & set(key):
            raise file.error(f"its key {', '.join(key)} holds long bytes. Read a view without it.")
        file.note("columns of bytes, left out", len(binary), warn=False, example=binary[0])
    order = [pl.nth(frame.columns.index(name)) for name in key]
    return frame.sort(order or pl.all()) if frame.width else frame


def _unpacked(path: Path) -> Path:
    return Path(re.sub(compression.SUFFIX, "", path.name))
