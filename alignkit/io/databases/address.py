"""What a path or URL names: a database, and perhaps one of its tables."""

import re
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from alignkit.core.errors import InputError

# Up to the last @, since people forget to escape a password. `Path` leaves one slash of two.
_LOGIN = re.compile(r"(?s)(\b[a-zA-Z][\w+]+://?[^:/]*):(.*)@")
_PARAMETER = re.compile(r"(?is)(?<=[?&\s])((?:ssl)?password)=([^&]*?)(?:&|(?=#[^#&]*$)|$)")
_URL = re.compile(r"(?i)(postgres(?:ql)?|sqlite|duckdb|mysql|mariadb|mssql|oracle)(?:\+\w+)?://?")
_SUFFIXES = {
    **dict.fromkeys((".sqlite", ".sqlite3", ".db", ".db3"), "SQLite"),
    **dict.fromkeys((".duckdb", ".ddb"), "DuckDB"),
}


class Address(str):
    """A path or URL whose text holds no password, so that it can be shown and stored anywhere."""

    passwords: dict[str, str]

    def __new__(cls, given: str | PathLike[str]) -> "Address":
        if isinstance(given, Address):
            return given
        text = fspath(given)
        passwords = {name.lower(): unquote(value) for name, value in _PARAMETER.findall(text)}
        if passwords:
            text = re.sub(r"[?&](?=#|$)", "", _PARAMETER.sub("", text))
        if login := _LOGIN.search(text):
            passwords["password"] = unquote(login[2])
            text = f"{text[: login.end(1)]}@{text[login.end() :]}"
        address = super().__new__(cls, text)
        address.passwords = passwords
        return address

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)  # a job that is sent to a worker takes no password along


@dataclass(frozen=True)
class Database:
    """`engine` is SQLite, DuckDB or PostgreSQL, and `place` a file's path or a server's URL."""

    engine: str
    place: str
    table: str | None = None
    passwords: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def file(self) -> Path | None:
        return None if self.engine == "PostgreSQL" else Path(self.place).expanduser()


def database_at(given: str | PathLike[str]) -> Database | None:
    """The database that `FILE`, `FILE#TABLE`, `URL` or `URL#TABLE` names; None for other files."""
    address = Address(given)
    if url := _URL.match(address):
        rest, _, table = address[url.end() :].partition("#")
        scheme, name = url[1].lower(), unquote(table) or None
        if scheme.startswith("postgres"):
            return Database("PostgreSQL", f"postgresql://{rest}", name, address.passwords)
        if scheme not in ("sqlite", "duckdb"):
            raise InputError(
                f"{address}: only SQLite, DuckDB and PostgreSQL are known. Dump its tables into a "
                "folder of CSV or Parquet files."
            )
        return Database(_SUFFIXES[f".{scheme}"], unquote(rest.removeprefix("/")), name)
    # The names of files and of tables may both hold a #.
    for cut in [*(found.start() for found in re.finditer("#", address)), len(address)]:
        if engine := _engine_of(address[:cut]):
            return Database(engine, address[:cut], address[cut + 1 :] or None)
    return None


def absolute(given: str) -> str:
    """A local input's path, in a form that holds in any working directory."""
    if _URL.match(given) or not (Path(given).exists() or database_at(given)):
        return given
    return str(Path(given).absolute())


def _engine_of(name: str) -> str | None:
    """By a file's suffix, or else by its first bytes. Both engines, and others, use .db."""
    try:
        path = Path(name).expanduser()
        suffix = path.suffix.lower()
        if suffix in _SUFFIXES and not (suffix == ".db" and path.exists()):
            return _SUFFIXES[suffix]
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(16)
    except (OSError, ValueError, RuntimeError):
        return None  # whoever opens it says why
    if start == b"SQLite format 3\0":
        return "SQLite"
    if start[8:12] == b"DUCK" and b"\0" in start:
        return "DuckDB"
    return None if start else _SUFFIXES.get(suffix)
