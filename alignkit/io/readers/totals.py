"""Leaves out the row of totals that a spreadsheet has below its table."""

import math
import re

import polars as pl

from alignkit.io.readers import numerals
from alignkit.io.readers.reader import shown
from alignkit.io.readers.table import NUMBER, Table

_TOTAL = (
    r"(?i)((grand|sub)[ -]?)?(totals?|sum|totale|totaal|summe|gesamt|somme|suma?|合计|合計)\s*:?"
)
_LAST_ROWS = 3


def without_totals(table: Table) -> Table:
    """A node may be called Total, so the word is not enough: the row must look like a sum."""
    height = table.cells.height
    texts = [at for at, dtype in enumerate(table.cells.dtypes[:-1]) if not dtype.is_nested()]
    for row in range(max(1, height - _LAST_ROWS), height):
        values = table.cells.row(row)
        cells = {at: str(values[at]).strip() for at in texts if values[at] is not None}
        words = [cell for cell in cells.values() if re.fullmatch(_TOTAL, cell)]
        amounts = {at: cell for at, cell in cells.items() if re.match(NUMBER, cell)}
        blank = [at for at in texts if not cells.get(at)]
        if not (words and amounts) or len(words) + len(amounts) + len(blank) < len(texts):
            continue
        above, line = table.head(row), table.lines[row]
        lacks_a_field = any(not above.text(at).has_nulls() for at in blank)
        if lacks_a_field or any(_adds_up(above.text(at), cell) for at, cell in amounts.items()):
            table.file.note("rows of totals, left out", [line], example=words[0])
            return without_totals(table.where(table.lines != line))
        table.file.warn(
            f"line {line} is read as data, since its numbers are not the sums of their columns. "
            f"If {shown(words[0])} is no node, delete that row."
        )
    return table


def _adds_up(column: pl.Series, total: str) -> bool:
    texts = pl.concat([column, pl.Series([total])])
    readings = (numerals.parse(texts, mark) for mark in ("point", "comma"))
    # The cells may be shown rounded.
    return any(
        numbers[:-1].count() and math.isclose(numbers[:-1].sum(), numbers[-1] or 0, rel_tol=0.01)
        for numbers in readings
    )
