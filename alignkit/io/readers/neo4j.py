"""Neo4j's CSV: the typed headers of `neo4j-admin import`, and APOC's one file for a whole graph."""

import re

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.table import Table

#: What a node's Neo4j labels are called here. They say what kind of thing it is, and name nothing.
NODE_TYPE = "node_type"
_ROLES = {
    "ID": "id",
    "START_ID": "source",
    "END_ID": "target",
    "TYPE": "relation",
    "LABEL": NODE_TYPE,
    "IGNORE": "",
}
_NUMBERS = ("int", "long", "float", "double", "byte", "short")
_TEXTS = ("string", "char", "boolean", "point", "duration", "vector")
_TIMES = ("date", "time", "datetime", "localtime", "localdatetime")
# name:TYPE(id space){options}, or name:type[] for an array
_FIELD = re.compile(
    rf"(?P<name>.*?):(?P<type>{'|'.join([*_ROLES, *_NUMBERS, *_TEXTS, *_TIMES])})"
    r"(?P<array>\[\])?(\((?P<space>[^()]*)\))?(\{.*\})?",
    re.IGNORECASE,
)
_APOC = {"_id": "id", "_labels": NODE_TYPE, "_start": "source", "_end": "target"}


def untyped(name: str) -> str:
    """A column's name without Neo4j's type: `name` for `name:string`, `id` for `key:ID(Film)`."""
    field = _FIELD.fullmatch(name[:200])
    if not field:
        return _APOC.get(name, name)
    return _ROLES.get(field["type"].upper(), field["name"])


def with_plain_header(table: Table) -> Table:
    """A table with a typed header as an ordinary one. Any other table is returned as it is."""
    names = table.names or []
    fields = [_FIELD.fullmatch(name[:200]) for name in names]
    types = [field["type"].upper() if field else "" for field in fields]
    if not ("ID" in types or {"START_ID", "END_ID"} <= set(types) or "_labels" in names):
        return table
    table.file.facts["format"] = "Neo4j CSV"
    columns, titles, spaces = list[pl.Series](), [], {}
    for at, (name, field, kind) in enumerate(zip(names, fields, types, strict=True)):
        values, title = table.cells.to_series(at), untyped(name)
        if kind == "IGNORE":
            continue
        if kind not in _ROLES and name not in _APOC and title.lower() in _ROLES.values():
            title += "_property"
        if name == "_labels":
            values = _split(table.text(at).str.strip_prefix(":"), ":")
        elif kind == "LABEL" or (field and field["array"]):
            values = _split(table.text(at), ";")
        elif kind == "STRING":  # so that a code of digits is not taken for an amount
            values = table.raw(at).cast(pl.Categorical)
        if field and field["space"]:
            spaces[title] = field["space"]
        columns.append(values.alias(str(len(columns))))
        titles.append(title)
    if spaces:
        table.file.facts["id spaces"] = spaces
    return _ends_apart(Table(table.file, pl.DataFrame([*columns, table.lines]), titles), spaces)


def in_id_space(table: Table, graph: Graph) -> Table:
    """A node table with its ids spelled as the edges spell them, which may be `Film:7`."""
    space = table.file.facts.get("id spaces", {}).get("id")
    if space and table.names:
        ids = _qualified(table, table.names.index("id"), space)
        if ids.is_in(graph.ids).any():
            return Table(table.file, table.cells.with_columns(ids), table.names)
    return table


def nodes_and_edges(table: Table) -> tuple[Table, Table] | None:
    """The two halves of what `apoc.export.csv.all` writes; None for any other table."""
    names = table.names or []
    if not {*_APOC.values(), "_type"} <= set(names):
        return None
    start = names.index("source")

    def half(rows: pl.Series, columns: range) -> Table:
        cells = table.cells.filter(rows).select(
            *(pl.nth(at).alias(str(place)) for place, at in enumerate(columns)), "line"
        )
        titles = ["relation" if names[at] == "_type" else names[at] for at in columns]
        return Table(table.file, cells, titles)

    is_edge = table.text(start).is_not_null()
    return half(~is_edge, range(start)), half(is_edge, range(start, table.width))


def _ends_apart(table: Table, spaces: dict[str, str]) -> Table:
    """An id is unique only in its space, so the same id in two spaces is two nodes."""
    if not table.names or spaces.get("source") == spaces.get("target"):
        return table
    ends = {table.names.index(end): spaces.get(end) for end in ("source", "target")}
    heads, tails = map(table.text, ends)
    if not heads.is_in(tails.implode()).any():
        return table
    ids = [_qualified(table, at, space) for at, space in ends.items() if space]
    table.file.warn(
        f"its id spaces share ids, so each id is written with its space, as in {ids[0][0]!r}. "
        "Spell them so in files of pairs."
    )
    return Table(table.file, table.cells.with_columns(ids), table.names)


def _qualified(table: Table, column: int, space: str) -> pl.Series:
    return (f"{space}:" + table.text(column)).alias(str(column))


def _split(values: pl.Series, separator: str) -> pl.Series:
    return values.str.split(separator).list.eval(pl.element().str.strip_chars())
