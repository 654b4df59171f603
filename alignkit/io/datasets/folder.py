"""The tab-separated files of a benchmark folder, with errors that name the line."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"The data set needs {path}, which cannot be read: {error.strerror}. Restore that file."
        ) from error


@dataclass(frozen=True)
class Table:
    """A file's rows, as text, with the column `line`."""

    path: Path
    rows: pl.DataFrame

    def refuse(self, bad: pl.Series, complaint: str, column: str) -> None:
        """Stop at the first bad row, and quote one of its fields."""
        if bad.any():
            row = self.rows.filter(bad).row(0, named=True)
            raise InputError(
                f"{self.path}, line {row['line']}: {row[column][:200]!r} {complaint}. "
                "Correct or remove that line."
            )

    def distinct(self, column: str) -> "Table":
        self.refuse(~self.rows[column].is_first_distinct(), "is listed twice", column)
        return self

    def numbers(self, column: str, keys: pl.Series) -> Ints:
        """Each field's place among `keys`, which are named after the file that lists them."""
        numbers = self.rows[column].cast(pl.Enum(keys), strict=False).to_physical()
        self.refuse(numbers.is_null(), f"is not in {keys.name}", column)
        return numbers.cast(pl.Int64).to_numpy()


class Folder:
    """Reads files by name, and keeps the hash of each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.hashes: dict[str, str] = {}

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def table(self, name: str, *columns: str, free_text: bool = False) -> Table:
        """Read a file. With `free_text` it may be empty, and its last field may hold anything."""
        path = self.path / name
        content = read_bytes(path)
        self.hashes[name] = hashlib.sha256(content).hexdigest()
        try:
            lines = content.decode("utf-8-sig").split("\n")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from error

        text = pl.col("text")
        fields = text.str.splitn("\t", len(columns)).struct.rename_fields(columns).struct.unnest()
        rows = (
            pl.DataFrame({"text": pl.Series(lines).str.strip_chars_end("\r")})
            .with_row_index("line", offset=1)
            .filter(text.str.strip_chars() != "")
            .with_columns(fields)
        )
        table = Table(path, rows)
        if rows.is_empty() and not free_text:
            raise InputError(f"{path} is empty. Restore that file.")
        last = rows[columns[-1]]
        bad = last.is_null()
        if not free_text:
            bad |= last.str.contains("\t") | rows["text"].str.contains(r"^\t|\t\t|\t$")
        table.refuse(bad, f"should be {', '.join(columns)}, separated by tabs", "text")
        return table
