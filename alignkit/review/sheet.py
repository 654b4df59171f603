"""Write the sheet that a reviewer fills in."""

import io
import logging
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import AlignkitError, InputError
from alignkit.io.writers.tables import XLSX_CHARACTERS, XLSX_ROWS
from alignkit.results.result import Result
from alignkit.review.index import ResultIndex
from alignkit.review.questions import questions_with_reasons
from alignkit.review.records import VALUES, neighbour_names, records, with_fields

log = logging.getLogger("alignkit")

# What a spreadsheet may take for a formula, a quotation, a date or a number that it rewrites.
FORMULA = r"""^\s*[=+@"-]"""
REWRITTEN = rf"{FORMULA}|^(0\d+|\d{{12,}}|[\d.,/:-]*([.,/:-]|\d[eE])\d+)$"
WIDEST_COLUMN = 45  # characters


def write_sheet(run: Result, budget: int, path: str | Path | None = None) -> Path:
    """Write the `budget` most useful questions to a new .tsv or .xlsx file, and return its path."""

    def questions() -> pl.DataFrame:
        index = ResultIndex(run)
        pairs, reasons = questions_with_reasons(index, budget)
        return rows_of_sheet(index, pairs).with_columns(
            asked_as=pl.Series(reasons, dtype=pl.String)
        )

    return save_sheet(questions, budget, run.folder, path)


def rows_of_sheet(index: ResultIndex, pairs: Ints) -> pl.DataFrame:
    """What the run made of each pair, and all that is needed to judge it."""
    graphs, values = index.problem.graphs, []
    asked = [np.isin(np.arange(graph.size), pairs[:, side]) for side, graph in enumerate(graphs)]
    titles, tables = records(index.run, asked)
    title = pl.lit(pl.Series(titles, dtype=pl.String)).gather(pl.col("field"))
    for side, (graph, table) in enumerate(zip(graphs, tables, strict=True)):
        near = neighbour_names(graph, asked[side], index.names[side].fill_null(index.ids[side]))
        values.append(pl.concat([table.with_columns(field=title).cast(VALUES), near]))
    return with_fields(index.describe(pairs), pairs, values)


def save_sheet(
    questions: Callable[[], pl.DataFrame],
    budget: int,
    folder: Path | None,
    path: str | Path | None,
    stem: str = "review",
) -> Path:
    """`questions` is called once the path is known to be a sheet's.

    By default that is the first free name of STEM.tsv, STEM-2.tsv, ... in the run folder.
    """
    if budget < 1:
        raise InputError(f"The budget is the number of questions, at least 1, not {budget}.")
    if path is None:
        names = ((folder or Path()) / f"{stem}{f'-{i}' if i > 1 else ''}.tsv" for i in count(1))
        path = next(name for name in names if not name.exists())
    path = Path(path)
    writer = {".tsv": _tsv, ".xlsx": _xlsx}.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"A review sheet is a .tsv or an .xlsx file, which {path} is not.")
    # A sheet shows three digits, which must not round a probability up to 1 or down to 0.
    table = questions().with_columns(pl.col("confidence").clip(0.001, 0.999))
    if len(table) < budget:
        log.warning(f"The run has only {len(table):,} open questions.")
    _create(path, writer(table.insert_column(2, pl.lit(None, pl.String).alias("answer"))))
    return path


def _create(path: Path, content: bytes) -> None:
    try:
        file = path.open("xb")
    except FileExistsError as error:
        raise InputError(f"{path} exists and may hold answers. Choose another name.") from error
    except OSError as error:
        raise InputError(
            f"Cannot create {path}: {error.strerror}. Choose another --out."
        ) from error
    try:
        with file:
            file.write(content)
    except OSError as error:
        path.unlink()
        raise AlignkitError(f"Cannot write {path}: {error.strerror}.") from error


def _tsv(table: pl.DataFrame) -> bytes:
    ids = pl.concat([table["source"], table["target"]])
    if len(at_risk := ids.filter(ids.str.contains(REWRITTEN))):
        log.warning(
            f"A spreadsheet would change ids such as {at_risk[0]!r} in a .tsv file. "
            "To review in one, ask for an .xlsx sheet with --out."
        )
    texts = pl.col(pl.String).exclude("source", "target").str.replace_all(r"\s", " ")
    table = table.with_columns(texts.str.replace(FORMULA, "'$0"))
    return table.write_csv(separator="\t", quote_style="never", float_precision=3).encode()


def _xlsx(table: pl.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    ids = pl.concat([table["source"], table["target"]])
    if len(table) > XLSX_ROWS or (ids.str.len_chars() > XLSX_CHARACTERS).any():
        raise InputError(
            f"An .xlsx holds {XLSX_ROWS:,} rows and ids of {XLSX_CHARACTERS:,} characters. "
            "Use .tsv."
        )
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("review")
        text, decimal = (book.add_format({"num_format": code}) for code in ("@", "0.000"))
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True, "bottom": 1}))
        for place, column in enumerate(table):
            is_text = column.dtype == pl.String
            style = text if is_text else decimal if column.dtype.is_float() else None
            longest = column.cast(pl.String).str.len_chars().fill_null(0).to_numpy().max(initial=0)
            width = min(max(int(longest) * is_text, len(column.name), 8) + 2, WIDEST_COLUMN)
            sheet.set_column(place, place, width, style)
            write = sheet.write_string if is_text else sheet.write_number
            for row, cell in enumerate(column, 1):
                if cell is not None:
                    write(row, place, cell, style)
        choices = {"validate": "list", "source": ["yes", "no"], "show_error": False}
        sheet.data_validation(1, 2, max(1, len(table)), 2, choices)
        sheet.freeze_panes(1, 3)
    return content.getvalue()
