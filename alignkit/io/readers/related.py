"""Related tables as one graph: rows are nodes, and foreign keys are edges."""

from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.core.graph import LITERALS, NODE_TABLES, Graph
from alignkit.io.databases.connections import ForeignKey
from alignkit.io.readers.columns import plain
from alignkit.io.readers.ids import look_up, number
from alignkit.io.readers.keys import Related, is_surrogate, settle_keys
from alignkit.io.readers.nodes import with_node_table
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.records import no_nodes
from alignkit.io.readers.table import MISSING, Table

#: The attribute that holds a row's table, under a name that the comparison takes for a type.
TYPE_KEY = "node_type"


def graph_of_related(file: InputFile, tables: dict[str, Related]) -> Graph:
    """A node's id is TABLE:KEY. A table that only joins two others is a relation."""
    settle_keys(file, tables)
    referred = {key.table for table in tables.values() for key in table.references}
    joins = {name for name, table in tables.items() if name not in referred and _only_joins(table)}
    ids = {name: _ids(table) for name, table in tables.items() if name not in joins}
    edges = [pl.DataFrame(schema=dict.fromkeys(("head", "tail", "relation"), pl.String))]
    for name, table in tables.items():
        ends = [_referred(table, key, tables[key.table], ids) for key in table.references]
        if name in joins:
            edges.append(pl.DataFrame({"head": ends[0], "tail": ends[1], "relation": name}))
        else:
            edges += [
                pl.DataFrame({"head": ids[name], "tail": end, "relation": _relation(table, key)})
                for key, end in zip(table.references, ends, strict=True)
            ]
    graph = _side_by_side([_nodes(tables[name], own) for name, own in ids.items() if len(own)])
    for name, table in tables.items():
        file.facts[f"table {name}"] = _described(table, name in joins)
        file.notes |= {f"{name}: {what}": note for what, note in table.table.file.notes.items()}
        for warning in table.table.file.warnings:
            file.warn(f"{name}: {warning.removeprefix(f'{table.table.file.name}: ')}")

    links, nodes = pl.concat(edges).drop_nulls(), graph.id_column
    heads, tails = (
        look_up(links[end], nodes).to_numpy().astype(np.int32) for end in links.columns[:2]
    )
    relations, kinds = number(links["relation"])
    return replace(
        graph, heads=heads, tails=tails, kinds=kinds, relations=relations.to_list(), directed=True
    )


def _only_joins(table: Related) -> bool:
    """Two foreign keys, and at most a key of its own that only counts the rows."""
    rest = set(table.columns) - {column for key in table.references for column in key.columns}
    counts = len(rest) == 1 and [*rest] == table.key and plain(table.key[0]).endswith("id")
    return len(table.references) == 2 and (not rest or counts)


def _joined(table: Related, columns: list[str]) -> pl.Series:
    """Each row's values in some columns as one text, which is null if any of them is."""
    parts = [table.text(column) for column in columns]
    if len(parts) > 1:
        parts = [part.str.replace_all(r"[\\,]", r"\$0") for part in parts]
    return pl.select(pl.concat_str(parts, separator=",")).to_series()


def _ids(table: Related) -> pl.Series:
    if not table.key:
        keys = pl.int_range(1, len(table.table.lines) + 1, eager=True).cast(pl.String)
    else:
        keys = _joined(table, table.key)
        fix = f"Choose a key with {table.table.file.key('keys')}={table.name}.COLUMN"
        table.table.refuse(keys.is_null(), keys, f"is no key. {fix}")
        if table.origins.get("key") == "stated":
            table.table.refuse(keys.is_duplicated(), keys, f"is the key of several rows. {fix}")
    return f"{table.name}:" + keys


def _referred(
    table: Related, key: ForeignKey, other: Related, ids: dict[str, pl.Series]
) -> pl.Series:
    """The id of the row that each row refers to, or null."""
    values = _joined(table, key.columns)
    rows = look_up(values, _joined(other, key.referred))
    dangling = rows.is_null() & ~values.str.to_lowercase().is_in(MISSING).fill_null(True)
    if dangling.any():
        what = f"values of {', '.join(key.columns)} that {other.name} lacks, left out"
        table.table.file.note(what, int(dangling.sum()), example=values.filter(dangling)[0])
    return ids[other.name].gather(rows)


def _relation(table: Related, key: ForeignKey) -> str:
    return f"{table.name}.{','.join(key.columns)}"


def _nodes(table: Related, ids: pl.Series) -> Graph:
    """A key such as an order's number stays a value, since it is evidence too."""
    spent = {column for key in table.references for column in key.columns}
    spent |= {column for column in table.key if is_surrogate(column, table.text(column))}
    kept = [at for at, name in enumerate(table.columns) if name not in spent]
    cells, file = table.table.cells, table.table.file
    file.options = file.options.model_copy(update={"columns": "id:1"})
    rows = pl.DataFrame([ids.alias("id"), *map(cells.to_series, kept), table.table.lines])
    names = ["id", *(table.columns[at] for at in kept)]
    graph = with_node_table(no_nodes(), Table(file, rows, names))
    types = pl.DataFrame({"node": np.arange(graph.size), "key": TYPE_KEY, "value": table.name})
    return replace(graph, literals=pl.concat([graph.literals, types.cast(LITERALS)]))


def _side_by_side(graphs: list[Graph]) -> Graph:
    """One graph of several that have no edges. Numbers of one name share a feature."""
    if not graphs:
        return no_nodes()
    starts = np.cumsum([0, *(graph.size for graph in graphs)]).tolist()
    placed = list(zip(starts, graphs, strict=False))
    names = sorted({name for graph in graphs for name in graph.feature_names})
    features = np.full((starts[-1], len(names)), np.nan, np.float32)
    for start, graph in placed:
        if graph.features is not None:
            columns = list(map(names.index, graph.feature_names))
            features[start : start + graph.size, columns] = graph.features
    tables = {
        name: pl.concat(getattr(g, name).with_columns(pl.col("node") + at) for at, g in placed)
        for name in NODE_TABLES
    }
    return replace(
        no_nodes(),
        ids=[name for graph in graphs for name in graph.ids],
        features=features if names else None,
        feature_names=names,
        **tables,
    )


def _described(table: Related, joins: bool) -> str:
    def origin(what: str) -> str:
        return f" ({table.origins[what]})" if what in table.origins else ""

    rows = f"{len(table.table.lines):,} rows"
    links = [
        f"{', '.join(key.columns)} -> {key.table}{origin(f'to {key.columns[0]}')}"
        for key in table.references
    ]
    if joins:
        return "; ".join([f"{rows} are edges", *links])
    key = f"key {', '.join(table.key)}{origin('key')}" if table.key else "no key, so row numbers"
    columns = table.table.file.facts.get("columns", {})
    values = [f"{meaning} = {names}" for meaning, names in columns.items() if meaning != "id"]
    return "; ".join([f"{rows} are nodes", key, *links, *values])
