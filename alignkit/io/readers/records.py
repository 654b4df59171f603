"""Tells a table of records from a table of edges, and reads it as a graph without edges."""

import re
from itertools import chain

import numpy as np
import polars as pl

from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, NODES, SAMPLED, is_heading, plain, recognised
from alignkit.io.readers.nodes import Filling, with_node_table
from alignkit.io.readers.options import GRAPH_ROLES, Reading
from alignkit.io.readers.reader import shown
from alignkit.io.readers.table import NUMBER, Table

_NODE_MEANING = r"(^|,)\s*(id|label|number|category)\s*(:|,|$)"
_KEY = r"\w*(id|key|uuid|guid)|sku|rec(ord)?(no|number)?"
# Columns that number a file's rows, and keys that name the same thing in any file.
_ROW_ID = r"(row|rec|record|line|unique)(id|no|nr|num|number)|row|index|idx|unnamed0"
_REAL_KEY = r"sku|ean|upc|gtin|isbn|issn|mpn|ssn|(product|part|article|model|tax|vat).+"
_PART_OF_NAME = r"(first|last|given|family|fore|sur)name"
_FEWEST_ROWS = 6  # to judge by the values alone
_TITLE_ROWS = 3


def no_nodes() -> Graph:
    none = np.empty(0, np.int32)
    return Graph([], none, none, none)


def asks_for_records(options: Reading) -> bool:
    """Whether the options say that rows are records, or give columns the meanings of one."""
    if options.rows:
        return options.rows == "records"
    return bool(re.search(_NODE_MEANING, options.columns or ""))


def holds_records(table: Table) -> bool:
    """Whether each row describes one node. A table that could be either is refused.

    A row is an edge if the header names both ends. Otherwise it is a record if the table has one
    column, or a column of ids or names, or more than three columns. What is left are edges.
    """
    options = table.file.options
    if options.rows or options.columns:
        return False
    table = _trimmed(table)
    if table.cells.is_empty() or table.width == 1:
        return table.width == 1
    names = table.names or _first_row(table)
    of_edges, of_nodes = recognised(names, EDGES), recognised(names, NODES)
    has_id = "id" in of_nodes
    has_name = any(plain(names[at]) != "label" for at in of_nodes.get("label", []))
    if ends := _named_ends(names, of_edges):
        if has_name and has_id and ends != {"source", "target"}:
            raise _ask(table)
        return False
    if has_id and (has_name or table.cells.height == (table.names is None)):
        return True
    if not all(_is_flat(table, at) for at in range(table.width)):
        return bool(of_nodes) or table.width > 3
    if table.width > 2:
        has_name |= any(re.fullmatch(_PART_OF_NAME, plain(name)) for name in names)
    # Two columns of unknown names are edges, unless the first holds phrases under one word.
    first = table.head(SAMPLED).text(0).fill_null("").str.contains(" ")
    listed = _are_words(names) and not first[0] and 2 * first.sum() > len(first) >= _FEWEST_ROWS
    if table.names is None and table.width == 2 and not (has_id or has_name or listed):
        return False

    key = (of_nodes.get("id") or [int(not names[0] and table.width > 2)])[0]
    unique, linked = _repeats(table, key)
    headed = table.names is not None or _are_words(names)
    # The columns that would be left to hold an edge's ends and its relation.
    spare = table.width - (not names[0]) - len(of_edges.keys() & {"relation", "weight"})
    if table.width > 3 and headed and unique and (has_id or spare > 3 or not linked):
        return True
    if has_name and not linked:
        if table.width == 2 and not unique:
            raise _ask(table)
        return True
    if spare > 3:
        two_keys = all(re.fullmatch(_KEY, plain(name)) for name in names[:2])
        if (linked and not has_id) or two_keys or not headed:
            raise _ask(table)
        return True
    if (
        unique
        and not linked
        and (has_id or (table.width > 2 and re.fullmatch(_KEY, plain(names[0]))))
    ):
        return True
    # Rows that share no node would make a graph of lone edges.
    sample = table.head(SAMPLED)
    lone = unique and not linked and sample.cells.height >= _FEWEST_ROWS
    if lone and listed and table.names is None:
        return True
    if table.width == 3 and lone and 2 * sample.text(1).n_unique() > sample.cells.height:
        raise _ask(table)
    return False


def _trimmed(table: Table) -> Table:
    """Without the blank columns that a separator at the end of each line leaves."""
    last = table.width - 1
    if last < 1 or (table.names and table.names[last]) or table.cells.to_series(last).count():
        return table
    return _trimmed(_without(table, [last]))


def _named_ends(names: list[str], of_edges: dict[str, list[int]]) -> set[str]:
    """Two names that belong together, as `from` and `to` do, and `Source` and `Column2` do not."""
    sources, targets = ([plain(names[at]) for at in of_edges.get(end, [])] for end in GRAPH_ROLES)
    alike = ({s, t} for s in sources for t in targets if _has_digit(s) == _has_digit(t))
    return next(alike, set())


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


def _repeats(table: Table, key: int) -> tuple[bool, bool]:
    """Whether a column's values are nearly unique, and whether another column holds them too."""
    sample = table.head(SAMPLED)
    ids = sample.raw(key)
    others = [sample.raw(at) for at in range(min(table.width, 50)) if at != key]
    # The first rows of a long list of edges share few nodes, so they are looked up in all rows.
    all_ids = table.raw(key)
    seen = all_ids.filter(all_ids.is_in(pl.concat([ids, *others]).implode())).implode()
    unique = seen[0].is_in(ids.implode()).sum() < 1.1 * len(ids)
    return unique, any(4 * column.is_in(seen).sum() > len(ids) for column in others)


def graph_of_records(table: Table, fill: Filling | None = None) -> Graph:
    """Each row is a node. Rows with no column of ids go by their number."""
    file, table = table.file, _trimmed(table)
    file.facts["rows are"] = "records"
    if table.names is None and file.options.header is None and table.cells.height:
        table = _with_header(table)
    names = table.names or []
    if file.options.columns and re.search(r"(^|,)\s*id\s*(:|,|$)", file.options.columns):
        return with_node_table(no_nodes(), table, fill=fill)
    if table.width == 1 and not file.options.columns and "id" not in recognised(names, NODES):
        return _graph_of_list(table, fill)
    return with_node_table(no_nodes(), _with_ids(table, names) if names else table, fill=fill)


def _with_header(table: Table) -> Table:
    if table.width > 1:
        row = 0 if _are_words(_first_row(table)) else None
    else:
        row = _heading(table.head(SAMPLED).text(0).fill_null(""))
    if row is None:
        return table
    table.file.note("lines above the table, skipped", table.lines[:row])
    table.file.facts["header"] = f"line {table.lines[row]}"
    names = _first_row(Table(table.file, table.cells[row:], None))
    return Table(table.file, table.cells[row + 1 :], names)


def _heading(values: pl.Series) -> int | None:
    """The row that heads a list: a known name, or one word that is unlike the values below."""
    first = values.head(_TITLE_ROWS).to_list()
    known = (row for row, text in enumerate(first) if is_heading(text) or recognised([text], NODES))
    phrases = 2 * values.str.contains(" ").sum() > len(values)
    plain_words = 2 * values.str.contains(r"^[\p{Ll}_]+$").sum() > len(values)
    unlike = (
        row
        for row, text in enumerate(first)
        if re.fullmatch(r"[^\W\d]+", text)
        and ((text.islower() and not plain_words) or (phrases and not row))
    )
    return next(chain(known, unlike), None)


def _graph_of_list(table: Table, fill: Filling | None) -> Graph:
    """A list of names, each of which is its own id."""
    one_line = pl.nth(0).cast(pl.String).str.replace_all(r"[\t\n]+", " ")
    table = table.where(table.text(0).is_not_null())
    table = Table(table.file, table.cells.with_columns(one_line), table.names)
    table.file.facts["ids"] = "the values"
    return with_node_table(no_nodes(), table, {"id": [0], "label": [0]}, fill)


def _with_ids(table: Table, names: list[str]) -> Table:
    """Give the table a column `id`. A real key, such as a product number, is a value as well."""
    counters = [
        at
        for at, name in enumerate(names)
        if re.fullmatch(_ROW_ID, plain(name)) and _is_unique(table, at)
    ]
    if "id" in recognised(names, NODES):
        return _without(table, counters)
    key, ids = 0, None
    if _is_unique(table, 0) and not recognised(names[:1], NODES) and 0 not in counters:
        first = table.text(0)
        if not names[0] or re.fullmatch(_KEY, plain(names[0])) or not first.str.contains(" ").any():
            ids = first
            if not names[0] or (_counts(first) and not re.fullmatch(_REAL_KEY, plain(names[0]))):
                counters.append(0)
    if counters and (ids is None or not re.fullmatch(_KEY, plain(names[0]))):
        key = min(counters)
        ids = table.text(key)
    table.file.facts["ids"] = "row numbers, from 1" if ids is None else table.title(key)
    if ids is None:
        ids = pl.int_range(1, table.cells.height + 1, eager=True)
    cells = table.cells.clone().insert_column(table.width, ids.alias("id"))
    return _without(Table(table.file, cells, [*names, "id"]), counters)


def _counts(keys: pl.Series) -> bool:
    """Whether keys are a running number, such as C-101, C-102, C-104, which any file may have."""
    numbers = keys.str.extract(r"^\D*(\d+)\D*$").cast(pl.Int64, strict=False)
    if numbers.has_nulls() or keys.str.replace(r"\d+", "").n_unique() != 1:
        return False
    return bool(np.ptp(numbers.to_numpy()) < 2 * len(keys))


def _without(table: Table, columns: list[int]) -> Table:
    names = [name for at, name in enumerate(table.names or []) if at not in columns]
    return Table(
        table.file, table.cells.drop(table.cells.columns[at] for at in columns), names or None
    )


def _is_unique(table: Table, column: int) -> bool:
    if not _is_flat(table, column):
        return False
    values = table.text(column)
    return not values.has_nulls() and values.is_unique().all()


def _are_words(names: list[str]) -> bool:
    return all(names) and not any(re.match(NUMBER, name) for name in names)


def _is_flat(table: Table, column: int) -> bool:
    return not table.cells.dtypes[column].is_nested()


def _first_row(table: Table) -> list[str]:
    return [str(cell or "").strip() for cell in table.cells.row(0)[:-1]]


def _ask(table: Table) -> InputError:
    key, row = table.file.key("rows"), " | ".join(_first_row(table)[:6])
    return table.file.error(
        f"a row of {table.width} columns such as {shown(row)} could be a record, which describes "
        f"one node, or an edge between two. Say which with {key}=records or {key}=edges. "
        f"{table.file.key('columns')}=source:1,target:2 also chooses an edge's ends.",
        table.lines[0],
    )
