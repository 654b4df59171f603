"""An adjacency matrix that was saved as a table."""

import numpy as np
import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, recognised
from alignkit.io.readers.ids import check_ids
from alignkit.io.readers.reader import shown
from alignkit.io.readers.table import MISSING, NUMBER, Table


def matrix_nodes(table: Table) -> list[str] | None:
    """The node of each row, if the table is an adjacency matrix."""
    table = _trimmed(table)
    size, names = table.cells.height, table.names
    if table.file.options.columns or size < 3 or table.width - size not in (0, 1):
        return None
    if any(dtype.is_nested() for dtype in table.cells.dtypes):
        return None
    if table.width > size:
        rows = table.text(0).fill_null("").to_list()
        in_rows, in_columns = (set(_keys(ids)) for ids in (rows, (names or [])[1:]))
        if len(in_rows & in_columns) * 2 <= size:
            return None
        if odd := [
            name for name, key in zip(rows, _keys(rows), strict=True) if key not in in_columns
        ]:
            raise table.file.error(
                f"it looks like an adjacency matrix, but no column has the name of the row "
                f"{shown(odd[0])}. Give its rows and columns the same names."
            )
        return rows
    # With no names for its rows, a matrix must be told from a small table of numbers.
    if size < 4 or recognised(names or [], EDGES).keys() >= {"source", "target"}:
        return None
    if not all(table.text(at).str.contains(NUMBER).all() for at in range(size)):
        return None
    cells = np.column_stack([table.text(at).to_numpy() for at in range(size)])
    if len(set(cells.diagonal())) > 1 and (cells != cells.T).any():
        return None
    return names or list(map(str, range(size)))


def graph_of_adjacency(table: Table, ids: list[str]) -> Graph:
    """Each cell is the weight of the edge from its row to its column. A blank one is no edge."""
    table = _trimmed(table)
    check_ids(table.file, ids)
    table.file.facts["layout"] = "adjacency matrix"
    first = table.width - len(ids)
    titles = (table.names or ids)[first:]
    # A header may be in another case than the rows, unless case is what tells nodes apart.
    if sorted(titles) != sorted(ids):
        spelled = dict(zip(_keys(ids), ids, strict=True))
        titles = [spelled.get(key, "") for key in _keys(titles)]
    if sorted(titles) != sorted(ids):
        raise table.file.error("an adjacency matrix has one row and one column for each node.")
    node = {name: at for at, name in enumerate(ids)}
    heads, tails, weights = [], [], []
    for column, name in enumerate(titles, first):
        texts, numbers = table.text(column), table.numbers(column).fill_nan(None)
        missing = texts.str.to_lowercase().is_in(MISSING).fill_null(True)
        wrong = ~missing & ~(numbers.is_finite() & (numbers >= 0)).fill_null(False)
        table.refuse(wrong, texts, "is not a weight, which is a number from 0 up. Mend it")
        values = numbers.cast(pl.Float64).fill_null(0).to_numpy()
        heads.append(rows := np.flatnonzero(values))
        tails.append(np.full(len(rows), node[name]))
        weights.append(values[rows])
    head, tail, weight = map(np.concatenate, (heads, tails, weights))
    kinds = np.zeros(len(head), np.int32)
    return Graph(ids, head, tail, kinds, weights=None if (weight == 1).all() else weight)


def _trimmed(table: Table) -> Table:
    """Without the column that a separator at the end of every line makes."""
    last, names = table.cells.to_series(table.width - 1), table.names
    if last.count() or (names and names[-1]):
        return table
    return Table(table.file, table.cells.drop(last.name), names and names[:-1])


def _keys(names: list[str]) -> list[str]:
    return [name.casefold() for name in names]
