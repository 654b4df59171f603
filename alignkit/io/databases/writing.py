"""Writes tables into a database: all of them, or none."""

from collections.abc import Mapping

import polars as pl

from alignkit.core.atomic import writing
from alignkit.core.errors import InputError
from alignkit.io.databases.address import Database
from alignkit.io.databases.connections import connected

POSTGRESQL_NAME_BYTES = 63  # it cuts a longer name short, with no error


def write_tables(database: Database, tables: Mapping[str, pl.DataFrame], replace: bool) -> None:
    """Create the tables, and a file that is not there yet. Only `replace` lets an old table go."""
    file = database.file
    if file is None:
        for name in (name for table, frame in tables.items() for name in (table, *frame.columns)):
            if len(name.encode()) > POSTGRESQL_NAME_BYTES:
                raise InputError(
                    f"PostgreSQL's names have up to {POSTGRESQL_NAME_BYTES} bytes, and {name!r} "
                    "has more. Shorten it, or export to a file."
                )
    elif new := not file.exists():
        with writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
    spelled = str.lower if file else str  # only PostgreSQL tells "a" from "A"
    try:
        with connected(database, writing=True) as connection:
            wanted = set(map(spelled, tables))
            for name in (name for name in connection.tables() if spelled(name) in wanted):
                if not replace:
                    raise InputError(
                        f"{database.place} already has a table {name!r}, so nothing was written. "
                        "Add --replace, or name another table with #NAME."
                    )
                connection.drop(name)
            for name, frame in tables.items():
                connection.create(name, frame)
    except BaseException:
        if file and new:
            file.unlink(missing_ok=True)
        raise
