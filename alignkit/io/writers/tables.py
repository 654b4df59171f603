"""The formats that hold any text as an id."""

import logging
from datetime import datetime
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
        ids = pl.concat([matches["source"], matches["target"]])
        if len(formulas := ids.filter(ids.str.contains(r"^\s*[=+\-@]"))):
            logging.getLogger("alignkit").warning(
                "A spreadsheet would read the id %r as a formula: for one, export xlsx.",
                formulas[0],
            )
        matches.select(COLUMNS).write_csv(path, quote_style="non_numeric")


class ParquetWriter(Writer):
    """A Parquet table."""

    suffix = ".parquet"

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        content = BytesIO()  # Polars would report a full disk as its own error, not an OSError
        matches.select(COLUMNS).write_parquet(content)
        path.write_bytes(content.getbuffer())


class XlsxWriter(Writer):
    """An Excel workbook in which ids and labels are text, never numbers, dates or formulas."""

    suffix = ".xlsx"

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        from xlsxwriter import Workbook

        _require_room(matches)
        table = matches.select(c for c in matches if c.name in COLUMNS or c.is_not_null().any())
        content = BytesIO()
        with Workbook(content, {"in_memory": True}) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})  # equal matches, equal bytes
            sheet, text = book.add_worksheet("matches"), book.add_format({"num_format": "@"})
            sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, table.height, table.width - 1)
            for place, column in enumerate(table):
                sheet.set_column(place, place, 14 if column.name == "confidence" else 45)
                for row, value in enumerate(column, start=1):
                    if isinstance(value, float):
                        sheet.write_number(row, place, value)
                    elif value and value.startswith("<r>"):
                        # XlsxWriter takes such a string for its own markup, unless it is in parts.
                        sheet.write_rich_string(row, place, value[0], text, value[1:], text)
                    elif value:
                        sheet.write_string(row, place, value, text)
        path.write_bytes(content.getbuffer())


def _require_room(matches: pl.DataFrame) -> None:
    if len(matches) > XLSX_ROWS:
        raise InputError(
            f"A worksheet holds {XLSX_ROWS:,} matches, not {len(matches):,}. Raise "
            "--min-confidence, or export as csv or parquet."
        )
    ids = pl.concat([matches["source"], matches["target"]])
    if len(long := ids.filter(ids.str.len_chars() > XLSX_CHARACTERS)):
        raise InputError(
            f"A cell holds {XLSX_CHARACTERS:,} characters, fewer than the id that begins "
            f"{long[0][:60]!r}. Export as csv or parquet."
        )
