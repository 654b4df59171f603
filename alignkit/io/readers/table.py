"""A table of any origin, and its columns as text and as numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from alignkit.core import scratch
from alignkit.io.readers import limits, numerals
from alignkit.io.readers.reader import InputFile, shown

NUMBER = numerals.NUMBER
#: How many rows decide what a column holds.
SAMPLED = 10_000
#: What stands for a missing attribute. As ids, all but `-` are ordinary.
MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")


@dataclass(eq=False)
class Table:
    """Rows below the header.

    Attributes:
        cells: the columns in order, of any type, then `line`.
        names: the header, if there is one.
    """

    file: InputFile
    cells: pl.DataFrame
    names: list[str] | None

    @classmethod
    def of_frame(cls, file: InputFile, frame: pl.DataFrame, named: bool = True) -> "Table":
        """A frame's rows, which messages count from 1."""
        cells = frame.rename({name: str(at) for at, name in enumerate(frame.columns)})
        line = pl.int_range(1, pl.len() + 1, dtype=pl.UInt32)
        return cls(file, cells.with_columns(line=line), frame.columns if named else None)

    @property
    def width(self) -> int:
        return self.cells.width - 1

    @property
    def lines(self) -> pl.Series:
        return self.cells["line"]

    def title(self, column: int) -> str:
        return self.names[column] if self.names and self.names[column] else f"column {column + 1}"

    def where(self, keep: pl.Series) -> "Table":
        if not self.file.path:
            return Table(self.file, self.cells.filter(keep), self.names)
        starts = range(0, len(keep) or 1, rows := scratch.ROWS)
        kept = (self.cells.slice(at, rows).filter(keep.slice(at, rows)) for at in starts)
        return self if keep.all() else Table(self.file, self.file.gathered(kept), self.names)

    def batches(self) -> Iterator["Table"]:
        for start in range(0, self.cells.height or 1, scratch.ROWS):
            yield Table(self.file, self.cells.slice(start, scratch.ROWS), self.names)

    def head(self, rows: int) -> "Table":
        return Table(self.file, self.cells.head(rows), self.names)

    def raw(self, column: int) -> pl.Series:
        """A column as text, with any spaces around it."""
        values = self.cells.to_series(column)
        if values.dtype.is_float():
            # Spreadsheets and pandas turn whole numbers into floats.
            values = values.fill_nan(None)
            if ((values == values.round()) & (values.abs() < 2**53)).all():
                values = values.cast(pl.Int64)
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            raise self.file.error(
                f"{self.title(column)} holds {values.dtype}, not text or numbers. Choose other "
                f"columns with {self.file.key('columns')}."
            ) from None

    def text(self, column: int) -> pl.Series:
        """A column as trimmed text, null where it is blank."""
        self.check_lengths(column)
        values = self.raw(column).str.strip_chars()
        return values.set(blank, None) if (blank := values == "").any() else values

    def check_lengths(self, column: int) -> None:
        if ((values := self.raw(column)).str.len_bytes() > limits.MAX_FIELD).any():
            values = values.str.strip_chars()
            self.refuse(values.str.len_chars() > limits.MAX_FIELD, values, TOO_LONG)

    def numbers(self, column: int) -> pl.Series:
        """A column as floats, null where it is not a number."""
        numbers = self.cells.to_series(column)
        if numbers.dtype.is_numeric() or numbers.dtype == pl.Boolean:
            return numbers.cast(pl.Float64)
        texts, mark = self.raw(column), self.file.options.decimal
        plain = texts.cast(pl.Float64, strict=False)
        if plain.null_count() == texts.null_count() and mark != "comma":
            for rows in texts.head(4 * SAMPLED), texts:
                pointed = rows.filter(rows.str.contains(".", literal=True)).head(SAMPLED)
                if len(pointed) == SAMPLED:
                    break
            if pointed.is_empty() or numerals.decimal_marks(pointed):
                return plain
        texts = self.text(column)
        return numerals.parse(texts, mark or self._decimal_mark(texts))

    def _decimal_mark(self, texts: pl.Series) -> str:
        """What settles 1.200 and 1,200: the column's other numbers, or else the other columns."""
        ambiguous = texts.str.contains(numerals.AMBIGUOUS).fill_null(False)
        if not ambiguous.any():
            return "point"
        key, separator = self.file.key("decimal"), self.file.facts.get("separator")
        marks = numerals.decimal_marks(texts)
        if not marks and separator and self._has_decimal_commas:
            marks = {"comma"}
        pointed = ambiguous & texts.str.contains(".", literal=True)
        if marks == {"comma"} and pointed.any():
            self.file.warn(
                f"it has decimal commas, so the point in {shown(texts.filter(pointed)[0])} is "
                f"read as grouping thousands. If it does not, set {key}=point."
            )
        if len(marks) == 1:
            return marks.pop()
        # Semicolons are what a spreadsheet writes where the decimal mark is a comma.
        doubtful = ambiguous if marks or separator == "semicolon" else ambiguous & ~pointed
        sign = "point" if pointed.filter(doubtful).head(1).any() else "comma"
        cause = f"may have a decimal or a thousands {sign}. Set {key} to point or comma"
        self.refuse(doubtful, texts, cause)
        return "point"

    @cached_property
    def _has_decimal_commas(self) -> bool:
        sample = self.cells.head(SAMPLED).select(pl.col(pl.String).str.strip_chars())
        columns = (texts.filter(~texts.str.to_lowercase().is_in(MISSING)) for texts in sample)
        return any(
            numerals.decimal_marks(texts) == {"comma"}
            and texts.str.contains(NUMBER).sum() > 0.9 * len(texts)
            for texts in columns
        )

    def refuse(self, wrong: pl.Series, values: pl.Series, cause: str, more: str = "") -> None:
        """Raise for the first wrong row, if there is one."""
        if wrong.any():
            row = wrong.arg_true()[0]
            value = "an empty field" if values[row] is None else shown(values[row])
            others = f" ({wrong.sum():,} rows are like this)" if wrong.sum() > 1 else ""
            raise self.file.error(f"{value} {cause}{others}.{more}", self.lines[row])


TOO_LONG = f"is longer than the limit of {limits.MAX_FIELD:,} characters for a field"
