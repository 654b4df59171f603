"""Tables in binary formats: Excel workbooks and Parquet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from alignkit.core import scratch
from alignkit.core.errors import unknown
from alignkit.io.readers import limits
from alignkit.io.readers.columns import Vocabulary
from alignkit.io.readers.compression import check_archive, check_growth
from alignkit.io.readers.formats.header import SAMPLE_ROWS, find_layout
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import TableReader

BATCH_ROWS = 2**18
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})[^<>]*(?<!/)>""")


class ParquetReader(TableReader):
    """Edge lists, triples, node tables and pairs in Parquet."""

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        with scan_parquet(file) as (scan, height):
            step = BATCH_ROWS if file.path else height + 1
            batches = (scan.slice(at, step).collect() for at in range(0, height or 1, step))
            return Table.of_frame(file, file.gathered(batches))


@contextmanager
def scan_parquet(file: InputFile) -> Iterator[tuple[pl.LazyFrame, int]]:
    """The rows, and their number."""
    try:
        with file.path.open("rb") if file.path else io.BytesIO(file.content) as stream:
            size, scan = stream.seek(0, 2), scratch.scanned(stream)
            height = scan.select(pl.len()).collect().item()
            check_growth(file, size, height * len(scan.collect_schema()))
            yield scan.drop("__index_level_0__", strict=False), height  # pandas' row numbers
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise file.error(f"this is not a whole Parquet file ({error}). Copy it again.") from None


class ExcelReader(TableReader):
    """Edge lists, triples, node tables and pairs in one sheet of an Excel workbook."""

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        import fastexcel

        try:
            _check_size(file)
            book = fastexcel.read_excel(file.content)
            wanted = file.options.sheet
            if wanted is not None and wanted not in book.sheet_names:
                raise file.error(
                    f"{file.key('sheet')}: {unknown('sheet', wanted, book.sheet_names)}"
                )
            sheets = {
                name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
                for name in ([wanted] if wanted else book.sheet_names)
            }
            filled = [name for name, sheet in sheets.items() if sheet.width and sheet.height]
            # Hidden sheets, and those with one column of notes, come last.
            filled.sort(
                key=lambda name: (sheets[name].visible != "visible", sheets[name].width < 2)
            )
            if not filled:
                raise file.error("the workbook is empty. Export it again.")
            frame = sheets[filled[0]].to_polars()
        except (
            fastexcel.FastExcelError,
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            ValueError,
            RuntimeError,
        ) as error:
            cause = str(error).partition("\n")[0]
            raise file.error(
                f"this is not a whole xlsx workbook ({cause}). Save it again, with no password."
            ) from None
        file.facts["sheet"] = filled[0]
        if len(filled) > 1:
            file.warn(
                f"the sheet {shown(filled[0])} is read, and not {shown(filled[1])}. Choose with "
                f"{file.key('sheet')}."
            )
        cells = Table.of_frame(file, frame.cast(pl.String)).cells
        cells = cells.filter(pl.any_horizontal(pl.exclude("line").str.strip_chars() != ""))
        rows = [
            (line, [(cell or "").strip() for cell in row])
            for *row, line in cells.head(SAMPLE_ROWS).iter_rows()
        ]
        layout = find_layout(file, rows, vocabulary)
        below = cells.filter(pl.col("line") >= layout.line + bool(layout.names))
        return Table(file, below, layout.names)


def _check_size(file: InputFile) -> None:
    """The library lays a sheet out densely, so one far cell could take all memory."""
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        check_archive(file, archive)
        cells = 0
        for part in archive.infolist():
            places = _FILLED_CELL.findall(archive.read(part))
            if places:
                last = max({letters.upper() for letters, _ in places}, key=lambda s: (len(s), s))
                columns = sum(26**at * (c - 64) for at, c in enumerate(reversed(last[:9])))
                cells += columns * max(int(row) for _, row in places)
    if cells > limits.MAX_SHEET_CELLS:
        raise file.error(
            f"its sheets span more than the limit of {limits.MAX_SHEET_CELLS:,} cells. Delete "
            "stray cells far from the table, or save it as CSV."
        )
