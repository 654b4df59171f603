"""A table of any origin, and its columns as text and as numbers."""

from dataclasses import dataclass

import polars as pl

from alignkit.io.readers import limits
from alignkit.io.readers.reader import InputFile, shown

NUMBER = r"^[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?$"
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
        return Table(self.file, self.cells.filter(keep), self.names)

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
        values = self.raw(column).str.strip_chars()
        self.refuse(values.str.len_chars() > limits.MAX_FIELD, values, TOO_LONG)
        return values.set(values == "", None)

    def is_number(self, values: pl.Series) -> pl.Series:
        """Which of some texts are numbers, as this table writes them."""
        return values.str.contains(NUMBER)

    def numbers(self, column: int) -> pl.Series:
        """A column as floats, null where it is not a number."""
        numbers = self.cells.to_series(column)
        if not (numbers.dtype.is_numeric() or numbers.dtype == pl.Boolean):
            numbers = self.raw(column)
        if (plain := numbers.cast(pl.Float64, strict=False)).null_count() == numbers.null_count():
            return plain
        values = self.text(column)
        commas = values.str.contains(",", literal=True)
        grouped = values.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
        if commas.sum() == grouped.sum():
            self.refuse(grouped, values, "may have a decimal or a thousands comma. Use a point")
        return values.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)

    def refuse(self, wrong: pl.Series, values: pl.Series, cause: str) -> None:
        """Raise for the first wrong row, if there is one."""
        if wrong.any():
            row = wrong.arg_true()[0]
            value = "an empty field" if values[row] is None else shown(values[row])
            others = f" ({wrong.sum():,} rows are like this)" if wrong.sum() > 1 else ""
            raise self.file.error(f"{value} {cause}{others}.", self.lines[row])


TOO_LONG = f"is longer than the limit of {limits.MAX_FIELD:,} characters for a field"
