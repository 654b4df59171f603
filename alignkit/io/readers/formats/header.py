"""Finds where a table starts among a file's first rows, and whether a header names its columns."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

from alignkit.io.readers import limits
from alignkit.io.readers.columns import Vocabulary, plain, recognised, requested
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.table import MISSING, NUMBER

#: A line's number and its trimmed fields.
Row = tuple[int, list[str]]
COMMENT = r"^(#+|%+)(\s|$)"
SAMPLE_ROWS = 200
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    """The table's first line, which is the header's if it has `names`, and its columns."""

    line: int
    width: int
    names: list[str] | None


def find_layout(
    file: InputFile, rows: list[Row], vocabulary: Vocabulary, quoted: Container[int] = ()
) -> Layout:
    """`quoted` has the lines whose first field is an id in quotes, though it begins with # or %."""
    options = file.options
    rows = [(line, cells) for line, cells in rows if any(cells) and line > (options.skip or 0)]

    def is_comment(row: Row) -> bool:
        return bool(re.match(COMMENT, row[1][0])) and not (row[0] in quoted and any(row[1][1:]))

    content = [row for row in rows if not is_comment(row)]
    if not content:
        raise file.error(f"the file has no rows. Export it again, or check data.{file.role}.")
    # The later of two equally common widths wins, since titles come first.
    widths = Counter(len(cells) for _, cells in reversed(content) if _filled(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 1
    if width > limits.MAX_COLUMNS:
        raise file.error(f"it has more than the limit of {limits.MAX_COLUMNS:,} columns.")

    header, matrix, guess = None, None, options.header is None
    if options.header is not False:
        matrix = _matrix_header(content, width)
        header = _named_header(file, content, vocabulary) or _above_row_numbers(content, width)
        header = matrix or header
    first = header or content[0]
    if not header and options.skip is None:
        whole = (row for row in content if len(row[1]) == width)
        first = next((row for row in whole if _filled(row[1]) >= min(width, 2)), first)
    below = [cells for line, cells in content if line > first[0]]
    if not header and (options.header or (guess and _heads(first[1], below))):
        header = first
    if not header and guess and (at := rows.index(first)):
        header = _commented_header(file, rows[at - 1], width, vocabulary)

    line, cells = header or first
    if header and len(cells) == width - 1 and (matrix or _counted(below)):
        cells = ["", *cells]  # R writes no name above its row names
    titles = [row for row in content if row[0] < line and not row[1][0].startswith(("#", "%"))]
    if titles:
        file.note("lines above the table, skipped", [n for n, _ in titles], example=titles[0][1][0])
    file.facts["header"] = f"line {line}" if header else "none"
    width = max(len(cells), width if header else 0)
    names = [cells[0].lstrip("#% "), *cells[1:], *[""] * (width - len(cells))]
    return Layout(line, width, names if header else None)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def names_columns(file: InputFile, cells: list[str], vocabulary: Vocabulary) -> bool:
    wanted = {plain(column) for _, column in requested(file, vocabulary) if not column.isdecimal()}
    if wanted and wanted <= set(map(plain, cells)):
        return True
    needed = {"source", "target", "id", "entity", "graph", "node"} & vocabulary.keys()
    return needed <= recognised(cells, vocabulary).keys()


def _named_header(file: InputFile, rows: list[Row], vocabulary: Vocabulary) -> Row | None:
    """The first row with the names of the columns that are needed."""
    for at, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        if names_columns(file, cells, vocabulary):
            # `node1 node2` is an edge if other rows have `node3`, and `to from` if they have `to`.
            others = {_shape(cell) for _, row in rows[:at] + rows[at + 1 :] for cell in row}
            explicit = {"source", "target"} <= set(map(plain, cells))
            ends = [
                c for m, c in recognised(cells, vocabulary).items() if m in ("source", "target")
            ]
            if explicit or not any(_shape(cells[column[0]]) in others for column in ends):
                return line, cells
    return None


def _above_row_numbers(rows: list[Row], width: int) -> Row | None:
    """The header that pandas and R write, which has no name for its first column."""
    first, *below = (cells for _, cells in rows)
    unnamed = len(first) == width - 1 or not first[0]
    named = _filled(first) == width - 1 >= 2
    return rows[0] if unnamed and named and _counted(below) else None


def _matrix_header(rows: list[Row], width: int) -> Row | None:
    """The row whose names are also those of the rows of numbers below it."""
    for at, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        if width <= 3 or len(cells) not in (width - 1, width):
            continue
        if len(cells) == width and re.match(NUMBER, cells[0]):
            continue  # rows of numbers that name each other by chance are edges
        names = {name.casefold() for name in cells[1 - width :] if name}
        below = [row for _, row in rows[at + 1 : at + width]]
        shared = names & {row[0].casefold() for row in below}
        if len(names) >= width - 2 and len(shared) >= 3 and 2 * len(shared) > len(below):
            values = (cell for cell in below[0][1:] if cell.lower() not in MISSING)
            if all(re.match(NUMBER, cell) for cell in values):
                return line, cells
    return None


def _counted(rows: list[list[str]]) -> bool:
    """Whether rows begin with their own numbers."""
    numbers = [row[0] for row in rows]
    return len(rows) > 1 and any(
        numbers == list(map(str, range(start, start + len(rows)))) for start in (0, 1)
    )


def _shape(cell: str) -> str:
    return re.sub(r"\d+$|(?<=[_ a-z])[A-Z]$|(?<=_)[a-z]$", "0", cell)


def _heads(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row is all words, over a column that is all numbers."""
    if any(re.match(NUMBER, cell) or (cell and cell.lower() in MISSING) for cell in first):
        return False
    if any(cell in first for row in below for cell in row if cell):
        return False
    columns = ([row[at] for row in below if row[at:] and row[at]] for at in range(len(first)))
    return any(
        name and column and all(re.match(NUMBER, cell) for cell in column)
        for name, column in zip(first, columns, strict=True)
    )


def _commented_header(file: InputFile, row: Row, width: int, vocabulary: Vocabulary) -> Row | None:
    """SNAP's `# FromNodeId  ToNodeId`, just above the first edge."""
    line, cells = row
    cells = cells[1:] if cells[0] in ("#", "%") else cells
    named = len(cells) == width and names_columns(file, cells, vocabulary)
    return (line, cells) if named and re.match(COMMENT, row[1][0]) else None
