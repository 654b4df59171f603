"""Tells the comment lines of delimited text from rows whose id begins with # or %."""

import re
from collections.abc import Iterable

import polars as pl

from alignkit.io.readers.formats.header import COMMENT
from alignkit.io.readers.table import Table


def quoted_hashes(pieces: Iterable[bytes]) -> list[int]:
    """The lines that begin with a quote and then a comment sign."""
    lines, line = [], 1
    for content in pieces:
        lines += [line] * content.startswith((b'"#', b'"%'))
        start = 0
        for found in re.finditer(rb'\n"[#%]', content):
            line += content.count(b"\n", start, found.end())
            start = found.end()
            lines.append(line)
        line += content.count(b"\n", start)
    return lines


def without_comments(table: Table, quoted: list[int]) -> Table:
    """Drop blank and comment lines. `#9 Dream`, with a second field after it, is an id."""
    cells, file = table.cells, table.file
    first, second = cells.to_series(0), cells.to_series(min(1, table.width - 1))
    # Everything that matters here sorts before `&`, and few ids do.
    if (first.fill_null("") >= "&").all():
        return table
    comment = first.str.contains(COMMENT) | (first.str.starts_with("#") & second.is_null())
    comment = comment.fill_null(False)
    like_a_row = comment & second.is_not_null()
    if table.width > 1 and file.facts["separator"] != "space" and like_a_row.any():
        # `# 1` is an id if it is quoted, or if it also stands where no comment could.
        elsewhere = pl.concat(c.filter(~comment) for c in cells.get_columns()[:-1][1:3]).implode()
        is_id = table.lines.is_in(quoted) | first.is_in(elsewhere) | _is_our_own(table)
        comment &= ~(like_a_row & is_id)
        what = "lines taken for comments that could be rows (quote the id if they are)"
        file.note(what, table.lines.filter(comment & like_a_row))
    file.note("comment lines", table.lines.filter(comment), warn=False)
    blank = pl.all_horizontal(pl.exclude("line").fill_null("").str.strip_chars() == "")
    filled = pl.concat(batch.cells.select(~blank) for batch in table.batches()).to_series()
    return table.where(~comment & filled)


def _is_our_own(table: Table) -> bool:
    """A run's tables and review sheets have neither quotes nor comments."""
    names = set(table.names or [])
    tabbed = table.file.facts["separator"] == "tab" and bool(names & {"confidence", "rank"})
    return {"source", "target"} <= names and (tabbed or "answer" in names)
