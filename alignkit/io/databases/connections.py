"""One transaction with a database. SQLAlchemy reflects the keys, except DuckDB's."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import polars as pl

from alignkit.core.errors import InputError
from alignkit.io.databases.address import Database
from alignkit.io.databases.values import column_of

CONNECT_SECONDS = 10
_TYPES = {pl.String: "TEXT", pl.Int64: "BIGINT", pl.Float64: "FLOAT8", pl.Boolean: "BOOLEAN"}


class ForeignKey(NamedTuple):
    """The `columns` of one table hold the values that another `table` has in `referred`."""

    columns: list[str]
    table: str
    referred: list[str]


class Connection(ABC):
    """`driver` is the DB-API connection. A `schema` of None is the default one."""

    driver: Any

    @abstractmethod
    def tables(self, schema: str | None = None) -> list[str]: ...

    @abstractmethod
    def views(self, schema: str | None = None) -> list[str]: ...

    @abstractmethod
    def primary_key(self, table: str, schema: str | None = None) -> list[str]: ...

    @abstractmethod
    def foreign_keys(self, table: str) -> list[ForeignKey]: ...

    @abstractmethod
    def rows(self, table: str, schema: str | None = None) -> pl.DataFrame: ...

    @abstractmethod
    def _insert(self, target: str, frame: pl.DataFrame) -> None: ...

    def create(self, table: str, frame: pl.DataFrame) -> None:
        columns = (f"{quoted(c.name)} {_TYPES[type(c.dtype)]}" for c in frame)
        self.driver.execute(f"CREATE TABLE {quoted(table)} ({', '.join(columns)})")
        self._insert(quoted(table), frame)

    def drop(self, table: str) -> None:
        self.driver.execute(f"DROP TABLE {quoted(table)}")


def connected(database: Database, writing: bool = False) -> AbstractContextManager[Connection]:
    """Reading sees one state of the database and cannot change it. Writing commits at the end."""
    if database.file and not writing and not database.file.is_file():
        raise InputError(f"{database.place}: no such file or directory. Check the path.")
    opening = {"SQLite": _sqlite, "DuckDB": _duckdb, "PostgreSQL": _postgresql}[database.engine]
    return opening(database, writing)


def quoted(*names: str | None) -> str:
    """A name as the SQL standard delimits it, which all three engines follow."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names if name is not None)


class _Reflected(Connection):
    def __init__(self, connection: Any) -> None:
        from sqlalchemy import inspect

        self.catalogue = inspect(connection)
        self.driver = connection.connection.driver_connection

    def tables(self, schema: str | None = None) -> list[str]:
        return self.catalogue.get_table_names(schema)

    def views(self, schema: str | None = None) -> list[str]:
        return self.catalogue.get_view_names(schema)

    def primary_key(self, table: str, schema: str | None = None) -> list[str]:
        return self.catalogue.get_pk_constraint(table, schema)["constrained_columns"]

    def foreign_keys(self, table: str) -> list[ForeignKey]:
        return [
            ForeignKey(key["constrained_columns"], key["referred_table"], key["referred_columns"])
            for key in self.catalogue.get_foreign_keys(table)
            if key["referred_schema"] is None
        ]

    def rows(self, table: str, schema: str | None = None) -> pl.DataFrame:
        cursor = self.driver.execute(f"SELECT * FROM {quoted(schema, table)}")
        names = [column[0] for column in cursor.description]
        columns = list(zip(*cursor.fetchall(), strict=True)) or [()] * len(names)
        return pl.DataFrame(list(map(column_of, names, columns)))


class _SQLite(_Reflected):
    def tables(self, schema: str | None = None) -> list[str]:
        """Without the tables of a search index, which repeat the rows of another."""
        indexes = self._of_kind("virtual") + self._of_kind("shadow")
        return [name for name in super().tables(schema) if name not in indexes]

    def views(self, schema: str | None = None) -> list[str]:
        return super().views(schema) + self._of_kind("virtual")

    def _of_kind(self, kind: str) -> list[str]:
        return [row[1] for row in self.driver.execute("PRAGMA table_list") if row[2] == kind]

    def _insert(self, target: str, frame: pl.DataFrame) -> None:
        places = ", ".join("?" * frame.width)
        self.driver.executemany(f"INSERT INTO {target} VALUES ({places})", frame.iter_rows())


class _PostgreSQL(_Reflected):
    def tables(self, schema: str | None = None) -> list[str]:
        """Without partitions, whose rows their parent has as well."""
        parts = self.driver.execute("SELECT relname FROM pg_class WHERE relispartition").fetchall()
        return [name for name in super().tables(schema) if (name,) not in parts]

    def views(self, schema: str | None = None) -> list[str]:
        return super().views(schema) + self.catalogue.get_materialized_view_names(schema)

    def _insert(self, target: str, frame: pl.DataFrame) -> None:
        with self.driver.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)


class _DuckDB(Connection):
    _HERE = "database_name = current_database() AND schema_name = coalesce(?, current_schema())"

    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def tables(self, schema: str | None = None) -> list[str]:
        query = f"SELECT table_name FROM duckdb_tables() WHERE {self._HERE}"
        return [name for (name,) in self.driver.execute(query, [schema]).fetchall()]

    def views(self, schema: str | None = None) -> list[str]:
        query = f"SELECT view_name FROM duckdb_views() WHERE {self._HERE} AND NOT internal"
        return [name for (name,) in self.driver.execute(query, [schema]).fetchall()]

    def primary_key(self, table: str, schema: str | None = None) -> list[str]:
        keys = self._keys("PRIMARY KEY", table, schema)
        return keys[0].columns if keys else []

    def foreign_keys(self, table: str) -> list[ForeignKey]:
        return self._keys("FOREIGN KEY", table, None)

    def _keys(self, kind: str, table: str, schema: str | None) -> list[ForeignKey]:
        query = (
            "SELECT constraint_column_names, referenced_table, referenced_column_names FROM "
            f"duckdb_constraints() WHERE {self._HERE} AND table_name = ? AND constraint_type = ?"
        )
        found = self.driver.execute(query, [schema, table, kind]).fetchall()
        return [ForeignKey(*row) for row in found]

    def rows(self, table: str, schema: str | None = None) -> pl.DataFrame:
        rows = self.driver.sql(f"SELECT * FROM {quoted(schema, table)}")
        # Polars takes neither from Arrow.
        unknown = [any(t in str(dtype) for t in ("INTERVAL", "UNION")) for dtype in rows.types]
        columns = [
            f"{name}::VARCHAR AS {name}" if as_text else name
            for name, as_text in zip(map(quoted, rows.columns), unknown, strict=True)
        ]
        return rows.select(", ".join(columns)).pl()

    def _insert(self, target: str, frame: pl.DataFrame) -> None:
        self.driver.register("alignkit_rows", frame.to_arrow())
        self.driver.execute(f"INSERT INTO {target} SELECT * FROM alignkit_rows")


@contextmanager
def _sqlite(database: Database, writing: bool) -> Iterator[Connection]:
    import sqlalchemy as sa

    assert database.file
    uri = f"{database.file.absolute().as_uri()}?mode={'rwc' if writing else 'ro'}"
    engine = sa.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=sa.NullPool
    )
    with _explained(database, sqlite3.Error, sa.exc.SQLAlchemyError), engine.begin() as connection:
        # Python's driver would begin none for CREATE, DROP or SELECT.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
        yield _SQLite(connection)


@contextmanager
def _postgresql(database: Database, writing: bool) -> Iterator[Connection]:
    import sqlalchemy as sa

    psycopg = _driver("psycopg", "postgresql", database)
    patience = {} if "connect_timeout=" in database.place else {"connect_timeout": CONNECT_SECONDS}
    engine = sa.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(database.place, **patience, **database.passwords),
        poolclass=sa.NullPool,
        isolation_level="REPEATABLE READ",
        execution_options={"postgresql_readonly": not writing},
    )
    with _explained(database, psycopg.Error, sa.exc.SQLAlchemyError), engine.begin() as connection:
        yield _PostgreSQL(connection)


@contextmanager
def _duckdb(database: Database, writing: bool) -> Iterator[Connection]:
    duckdb = _driver("duckdb", "duckdb", database)
    assert database.file
    # A view could otherwise read any file or URL.
    config = {"enable_external_access": False, "autoinstall_known_extensions": False}
    with (
        _explained(database, duckdb.Error),
        duckdb.connect(str(database.file.absolute()), not writing, config) as driver,
    ):
        driver.begin()
        yield _DuckDB(driver)
        driver.commit()


def _driver(module: str, extra: str, database: Database) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'{database.place}: {database.engine} needs its driver. Run pip install ".[{extra}]" '
            "in a clone of alignkit."
        ) from None


@contextmanager
def _explained(database: Database, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
        fix = (
            "that the file is whole, that you may open it, and that no other program holds it"
            if database.file
            else "the URL, the password and this user's rights"
        )
        raise InputError(f"{database.place}: {cause}. Check {fix}.") from None
