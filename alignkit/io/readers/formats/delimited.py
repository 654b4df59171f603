"""Delimited text. Python's csv module looks at the first lines, and Polars parses the file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from alignkit.core.errors import InputError
from alignkit.io.readers.columns import NODES, Vocabulary, recognised
from alignkit.io.readers.formats.comments import quoted_hashes, without_comments
from alignkit.io.readers.formats.header import (
    COMMENT,
    SAMPLE_ROWS,
    Layout,
    Row,
    find_layout,
    names_columns,
)
from alignkit.io.readers.formats.phrases import is_list
from alignkit.io.readers.options import GRAPH_ROLES
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.sssom import is_sssom, read_prefixes
from alignkit.io.readers.table import NUMBER, SAMPLED, TOO_LONG, Table
from alignkit.io.readers.tabular import TableReader

#: In the order of preference: a tab file's ids may hold any of the others.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_NO_SEPARATOR = "\x1f"
_SAMPLE_BYTES = 1 << 20
_SNIFFED = 25
# Spaces at the ends of a line or before another space, outside quotes.
_PADDING = rb'(?m)("[^"\n]*")|^ +| +$| +(?= )'


@dataclass(frozen=True)
class _Text:
    """A file's content, in `pieces` of whole lines, and how it is laid out."""

    pieces: Callable[[], Iterable[bytes]]
    separator: str
    quoted: bool
    layout: Layout
    quoted_hashes: list[int]

    @property
    def lines_above(self) -> int:
        """How many lines come before the first row of data."""
        names = self.layout.names
        return self.layout.line + (sum(name.count("\n") for name in names) if names else -1)

    def batches(self, header: bytes) -> Iterator[tuple[int, bytes]]:
        """Whole rows of data below a `header`, each time after the number of lines above them."""
        above = skipped = self.lines_above
        pieces, content = iter(self.pieces()), header
        for piece in pieces:
            above, start = above + content.count(b"\n") - 1, 0
            while skipped and start < len(piece):
                start, skipped = piece.find(b"\n", start) + 1 or len(piece), skipped - 1
            held: list[Any] = [header, memoryview(piece)[start:]]
            quotes = piece.count(b'"', start) if self.quoted else 0
            while quotes % 2 and (piece := next(pieces, b"")):  # a field goes on in the next line
                held.append(piece)
                quotes += piece.count(b'"')
            yield above, (content := b"".join(held))


class DelimitedReader(TableReader):
    """Edge lists, triples, node tables and pairs in delimited text, SSSOM included."""

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        text = _examine(file, vocabulary)
        # One spare column takes the separator that some lines end with, and shows long lines.
        header = text.separator.join(map(str, range(text.layout.width + 1))).encode() + b"\n"
        cells = file.gathered(_parse(file, text, *batch) for batch in text.batches(header))
        return without_comments(Table(file, cells, text.layout.names), text.quoted_hashes)


def _examine(file: InputFile, vocabulary: Vocabulary) -> _Text:
    whole = [] if file.path else [file.utf8()]
    content = whole[0] if whole else _start(file.pieces())
    file.facts["format"] = "delimited text"
    lines = _content_lines(file, content)
    name = file.options.separator or _header_separator(file, lines[:3], vocabulary)
    name = name or ("none" if _is_one_column(file, lines) else _sniff(lines[:_SNIFFED]))
    lines = lines[:_SNIFFED]
    separator, file.facts["separator"] = SEPARATORS.get(name, _NO_SEPARATOR), name
    sssom = any(is_sssom(line.split(separator)) for line in lines)
    if sssom:
        file.prefixes = read_prefixes(file, content)
    padded = name == "space" and any(map(_padded, whole or file.pieces()))
    spaced = name in ("comma", "semicolon") and lines and all(f"{separator} " in x for x in lines)

    def tidied(piece: bytes) -> bytes:
        if padded:
            return re.sub(_PADDING, rb"\1", piece.replace(b"\t", b" "))
        if spaced:
            return piece.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
        return piece

    def pieces() -> Iterable[bytes]:
        return whole or map(tidied, file.pieces())

    content = tidied(content)
    whole = [content] * len(whole)
    quoted = any(_has_quoting(piece, lines, separator, sssom) for piece in pieces())
    sample = _comments(content) + (file.options.skip or 0) + SAMPLE_ROWS
    rows = list(islice(_rows(file, pieces(), separator, quoted), sample))
    hashes = quoted_hashes(pieces()) if quoted else []
    return _Text(pieces, separator, quoted, find_layout(file, rows, vocabulary, hashes), hashes)


def _start(pieces: Iterator[bytes]) -> bytes:
    content = b""
    while len(content) < _SAMPLE_BYTES and (piece := next(pieces, b"")):
        content += piece
    return content


def _comments(content: bytes) -> int:
    """How many lines at the top begin with a comment sign."""
    preamble = re.match(rb"([#%].*\n)*+", content[:_SAMPLE_BYTES])
    return preamble[0].count(b"\n") if preamble else 0


def _content_lines(file: InputFile, content: bytes) -> list[str]:
    head = islice(io.BytesIO(content[:_SAMPLE_BYTES]), file.options.skip, None)
    filled = (line.decode(errors="ignore").rstrip("\n") for line in head if line.strip())
    lines = list(islice(filled, _comments(content) + SAMPLED))
    return [line for line in lines if not line.startswith(("#", "%"))] or lines[-_SNIFFED:]


def _is_one_column(file: InputFile, lines: list[str]) -> bool:
    """Whether a graph's file is a list of names, whose spaces and commas separate nothing."""
    options = file.options
    if file.role not in GRAPH_ROLES or options.rows == "edges" or options.columns or not lines:
        return False
    bare = [re.sub(r'"[^"\t]*"', "x", line) for line in lines[:SAMPLE_ROWS]]
    separated = sum(bool(re.search(r"[\t;,|]", line)) for line in bare)
    return is_list(lines, spaced=2 * separated < len(bare))


def _header_separator(file: InputFile, lines: list[str], vocabulary: Vocabulary) -> str | None:
    """The separator between known column names, which outweighs whatever the ids hold."""
    for line in lines:
        for name in ("tab", "semicolon", "comma", "pipe"):
            cells = line[:2000].split(SEPARATORS[name])
            declared = line.strip('"') == f"sep={SEPARATORS[name]}"  # as Excel reads it
            of_records = {"id", "label"} <= recognised(cells, NODES).keys()
            if (
                declared
                or of_records
                or (len(cells) > 1 and names_columns(file, cells, vocabulary))
            ):
                return name
    return None


def _sniff(lines: list[str]) -> str:
    """The separator of most lines. Asked line by line, the sniffer is not thrown by a title."""
    sniffer, votes = csv.Sniffer(), Counter[str]()
    sniffer.preferred = list(SEPARATORS.values())
    lines = [re.sub(r'"[^"\t]*"|["\']', "x", line[:2000].strip(" ")) for line in lines]
    for line in lines:
        if set(line) & set(sniffer.preferred):
            votes[sniffer.sniff(line, "".join(sniffer.preferred)).delimiter] += 1
    # Cells may hold lists with semicolons, but a header does not.
    rows = [line for line in lines if "," in line and line.strip(",")]
    even = len({row.count(",") for row in rows}) == 1 and 2 * len(rows) > len(lines)
    if even and any(";" not in row for row in rows[:3]):
        votes[","] += votes.pop(";", 0)
    if 2 * votes[" "] < len(lines):  # a list of names, some of two words
        del votes[" "]
    return max(SEPARATORS, key=lambda name: votes[SEPARATORS[name]])


def _padded(content: bytes) -> bool:
    if content.startswith(b" ") or content.endswith(b" ") or b"\t" in content:
        return True
    gaps = np.frombuffer(b"   \n\n ", np.uint16)
    twos = (np.frombuffer(content, np.uint16, (len(content) - at) // 2, at) for at in (0, 1))
    return any((two == gap).any() for two in twos for gap in gaps)


def _has_quoting(content: bytes, lines: list[str], separator: str, sssom: bool) -> bool:
    if b'"' not in content:
        return False
    if separator == "\t" and not sssom:
        # In a tab file a quote is part of the id, unless all text is quoted, as R writes it.
        fields = [field for line in lines for field in line.split("\t") if field]
        text = [field for field in fields if not re.match(NUMBER, field)]
        return bool(text) and all(re.fullmatch(r'".*"', field) for field in text)
    return content.startswith(b'"') or b'\n"' in content or f'{separator}"'.encode() in content


def _rows(file: InputFile, pieces: Iterable[bytes], separator: str, quoted: bool) -> Iterator[Row]:
    text = (line.decode() for piece in pieces for line in io.BytesIO(piece))
    # A quote in a comment opens no field.
    lines = (line.replace('"', "") if re.match(COMMENT, line) else line for line in text)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise (
            file.error(f"a field {TOO_LONG}, or a quote is not closed.", line)
            if "limit" in str(error)
            else _bad_quote(file, line)
        ) from None


def _bad_quote(file: InputFile, line: int | None) -> InputError:
    return file.error(
        'a quote is not closed, or stands inside a field. Write such a field as "5"" disk", or '
        "save the file with tabs, where quotes are ordinary characters.",
        line,
    )


def _parse(file: InputFile, text: _Text, above: int, content: bytes) -> pl.DataFrame:
    """One of the text's batches, with the rows' line numbers."""
    separator, quoted, layout = text.separator, text.quoted, text.layout
    try:
        cells = pl.read_csv(
            content,
            separator=separator,
            quote_char='"' if quoted else None,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        rows = _rows(file, text.pieces(), separator, quoted)
        stray = (line for line, row in rows if line > text.lines_above and '"' in "".join(row))
        raise _bad_quote(file, next(stray, None)) from None
    line = pl.int_range(above + 1, pl.len() + above + 1, dtype=pl.UInt32)
    if quoted and content.count(b"\n", 0, -1) > cells.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks
    names, cells = cells.columns, cells.with_columns(line=line)
    spare = pl.col(names[-1])
    if cells[names[-1]].count():
        long = cells.filter(
            spare.str.strip_chars() != "", ~pl.first().fill_null("").str.contains(COMMENT)
        )
        if file.role.endswith("attributes"):  # OpenEA's values hold tabs
            file.note("values cut short at a separator", long["line"])
        elif long.height:
            raise file.error(
                f"this line has more than the {layout.width} fields of line {layout.line}. Mend "
                f"it, or set {file.key('separator')} if that is not {file.facts['separator']}.",
                long["line"][0],
            )
    return cells.drop(names[-1])
