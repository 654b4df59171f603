"""Tells a table of records from a table of edges, and reads it as a graph without edges."""

import re

import numpy as np
import polars as pl

from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, NODES, SAMPLED, plain, recognised
from alignkit.io.readers.nodes import with_node_table
from alignkit.io.readers.options import Reading
from alignkit.io.readers.reader import shown
from alignkit.io.readers.table import NUMBER, Table

_NODE_MEANING = r"(^|,)\s*(id|label|number|category)\s*(:|,|$)"
_KEY = r"\w*(id|key|uuid|guid)|sku|rec(ord)?(no|number)?"
_FEWEST_ROWS = 6  # to judge by the values alone


def no_nodes() -> Graph:
    none = np.empty(0, np.int32)
    return Graph([], none, none, none)


def asks_for_records(options: Reading) -> bool:
    """Whether the options say that rows are records, or give columns the meanings of one."""
    if options.rows:
        return options.rows == "records"
    return bool(re.search(_NODE_MEANING, options.columns or ""))


def holds_records(table: Table) -> bool:
    """Whether each row describes one node. A table that could be either is refused."""
    options = table.file.options
    if options.rows or options.columns or table.width < 2 or table.cells.is_empty():
        return False
    names = table.names or _first_row(table)
    of_edges, of_nodes = recognised(names, EDGES), recognised(names, NODES)
    has_name = any(plain(names[at]) != "label" for at in of_nodes.get("label", []))
    if {"source", "target"} <= of_edges.keys():
        ends = {plain(names[of_edges[end][0]]) for end in ("source", "target")}
        if has_name and "id" in of_nodes and ends != {"source", "target"}:
            raise _ask(table)
        return False
    if "weight" in of_edges and {"source", "target"} & set(map(plain, names)):
        raise _ask(table)

    sample = table.head(SAMPLED)
    columns = [sample.text(at) for at in range(min(table.width, 50)) if _is_flat(table, at)]
    if len(columns) < min(table.width, 50):
        return bool(of_nodes)
    key = (of_nodes.get("id") or [int(not names[0] and table.width > 2)])[0]
    # The first rows of a long list of edges share few nodes, so they are looked up in all rows.
    ids, others = sample.raw(key), [sample.raw(at) for at in range(len(columns)) if at != key]
    if table.names is None and table.width == 2 and "id" not in of_nodes and not has_name:
        return False
    all_ids = table.raw(key)
    seen = all_ids.filter(all_ids.is_in(pl.concat([ids, *others]).implode())).implode()
    unique = seen[0].is_in(ids.implode()).sum() < 1.1 * len(ids)
    linked = any(4 * column.is_in(seen).sum() > len(ids) for column in others)
    if has_name and ("id" in of_nodes or not linked):
        if table.width == 2 and not unique:
            raise _ask(table)
        return True
    headed = table.names is not None or "id" in of_nodes or re.fullmatch(_KEY, plain(names[0]))
    if headed and unique and (table.width > 3 or (not linked and "id" in of_nodes)):
        return True
    # Rows that share no node would make a graph of lone edges.
    lone = unique and not linked and len(ids) >= _FEWEST_ROWS
    if table.width == 3 and lone and 2 * columns[1].n_unique() > len(ids):
        raise _ask(table)
    if table.width > 3 and not linked and not of_edges:
        raise _ask(table)
    return False


def graph_of_records(table: Table) -> Graph:
    """Each row is a node. Rows with no column of ids go by their number."""
    file = table.file
    file.facts["rows are"] = "records"
    if table.names is None and file.options.header is None and table.cells.height > 1:
        names = _first_row(table)
        if all(names) and not any(re.match(NUMBER, name) for name in names):
            file.facts["header"] = f"line {table.lines[0]}"
            table = Table(file, table.cells[1:], names)
    names = table.names or []
    chosen = re.search(r"(^|,)\s*id\s*(:|,|$)", file.options.columns or "")
    if names and not chosen and "id" not in recognised(names, NODES):
        table = _with_ids(table, names)
    return with_node_table(no_nodes(), table)


def _with_ids(table: Table, names: list[str]) -> Table:
    """Add a column `id`. A key such as a product number is copied, since it is evidence too."""
    first = table.text(0) if _is_flat(table, 0) else pl.Series([None])
    named = recognised(names[:1], NODES)
    is_key = not first.has_nulls() and first.is_unique().all() and not named
    if is_key and not names[0]:
        return Table(table.file, table.cells, ["id", *names[1:]])
    if is_key and (re.fullmatch(_KEY, plain(names[0])) or not first.str.contains(" ").any()):
        ids, table.file.facts["ids"] = first, names[0]
    else:
        ids = pl.int_range(1, table.cells.height + 1, eager=True)
        table.file.facts["ids"] = "row numbers, from 1"
    cells = table.cells.clone().insert_column(table.width, ids.alias("id"))
    return Table(table.file, cells, [*names, "id"])


def _is_flat(table: Table, column: int) -> bool:
    return not table.cells.dtypes[column].is_nested()


def _first_row(table: Table) -> list[str]:
    return [str(cell or "").strip() for cell in table.cells.row(0)[:-1]]


def _ask(table: Table) -> InputError:
    key, row = table.file.key("rows"), ", ".join(_first_row(table)[:6])
    return table.file.error(
        f"a row of {table.width} columns such as {shown(row)} could be a record, which describes "
        f"one node, or an edge between two. Say which with {key}=records or {key}=edges. "
        f"{table.file.key('columns')}=source:1,target:2 also chooses an edge's ends.",
        table.lines[0],
    )
