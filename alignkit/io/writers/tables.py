"""The formats that hold any text as an id."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial
from io import BytesIO
from pathlib import Path

import polars as pl

from alignkit.core.errors import InputError
from alignkit.io.writers.contract import Writer

COLUMNS = ("source", "target", "confidence")
XLSX_ROWS, XLSX_CHARACTERS = 1_048_575, 32_767


class CsvWriter(Writer):
    """Comma-separated text, with every id as it is. For a spreadsheet, use xlsx."""

    suffix = ".csv"

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        write_csv(matches.select(COLUMNS), path)


class ParquetWriter(Writer):
    """A Parquet table."""

    suffix = ".parquet"

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        write_parquet(matches.select(COLUMNS), path)


class XlsxWriter(Writer):
    """An Excel workbook in which ids and labels are text, never numbers, dates or formulas."""

    suffix = ".xlsx"

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        labels = pl.exclude(COLUMNS).str.slice(0, XLSX_CHARACTERS)
        table = matches.select(c for c in matches if c.name in COLUMNS or c.is_not_null().any())
        write_xlsx(table.with_columns(labels), path, "matches")


def table_writer(path: Path) -> Callable[[pl.DataFrame, Path], None]:
    """What writes any table in the format that a file's suffix names."""
    writers: dict[str, Callable[[pl.DataFrame, Path], None]] = {
        ".csv": write_csv,
        ".tsv": partial(write_csv, separator="\t"),
        ".parquet": write_parquet,
        ".xlsx": write_xlsx,
    }
    if (suffix := path.suffix.lower()) not in writers:
        raise InputError(f"{path} names no format of tables. End it with {', '.join(writers)}.")
    return writers[suffix]


def write_csv(table: pl.DataFrame, path: Path, separator: str = ",") -> None:
    texts = _texts(table)
    if len(formulas := texts.filter(texts.str.contains(r"^\s*[=+\-@]"))):
        logging.getLogger("alignkit").warning(
            "%s: a spreadsheet would read %r as a formula. For one, write xlsx.",
            *(path.name, formulas[0]),
        )
    table.write_csv(path, separator=separator, quote_style="non_numeric")


def write_parquet(table: pl.DataFrame, path: Path) -> None:
    content = BytesIO()  # Polars would report a full disk as its own error, not an OSError
    table.write_parquet(content)
    path.write_bytes(content.getbuffer())


def write_xlsx(table: pl.DataFrame, path: Path, title: str = "records") -> None:
    from xlsxwriter import Workbook

    _require_room(table, title)
    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # equal tables, equal bytes
        sheet = book.add_worksheet(title)
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        for place, column in enumerate(table):
            sheet.set_column(place, place, 45 if column.dtype == pl.String else 14)
            for row, value in enumerate([column.name, *column]):
                style = text if row else bold
                if not isinstance(value, str):
                    sheet.write(row, place, value)
                elif value.startswith("<r>"):
                    # XlsxWriter takes such a string for its own markup, unless it is in parts.
                    sheet.write_rich_string(row, place, value[0], style, value[1:], style)
                elif value:
                    sheet.write_string(row, place, value, style)
    path.write_bytes(content.getbuffer())


def _texts(table: pl.DataFrame) -> pl.Series:
    return pl.concat([pl.Series(table.columns), *table.select(pl.col(pl.String))])


def _require_room(table: pl.DataFrame, rows: str) -> None:
    if len(table) > XLSX_ROWS:
        raise InputError(
            f"A worksheet holds {XLSX_ROWS:,} {rows}, not {len(table):,}. Export as csv or parquet"
            f"{', or raise --min-confidence' * (rows == 'matches')}."
        )
    texts = _texts(table)
    if len(long := texts.filter(texts.str.len_chars() > XLSX_CHARACTERS)):
        raise InputError(
            f"A cell holds {XLSX_CHARACTERS:,} characters, fewer than the text that begins "
            f"{long[0][:60]!r}. Export as csv or parquet."
        )
