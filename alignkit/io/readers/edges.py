"""Turns a table of edges into a graph."""

import re

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, direction_column, link_columns
from alignkit.io.readers.ids import NO_ID, comparable, is_plain, note_lookalikes, number, unwritable
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import Table

#: The relation of an edge that has no label, among others that have one.
UNLABELLED = "unlabelled"


def edge_columns(table: Table) -> dict[str, int]:
    file = table.file
    if table.cells.is_empty():
        raise file.error("there are no rows below the header. Export the file again.")
    columns = link_columns(table, EDGES)
    if table.width == 3 and len(columns) == 2 and not file.options.columns:
        [spare] = {0, 1, 2} - set(columns.values())
        if table.names and table.names[spare] and spare != direction_column(table):
            file.warn(
                f"the column {shown(table.names[spare])} is not used. To use it, name it as the "
                f"weight or the relation in {file.key('columns')}."
            )
    return columns


def graph_of_table(table: Table) -> Graph:
    file, columns = table.file, edge_columns(table)
    file.facts["rows are"] = "edges"
    direction = None if file.options.columns else direction_column(table)
    if direction is not None and "relation" in columns:
        labels = table.text(columns["relation"]).fill_null(UNLABELLED)
        table = Table(file, table.cells.with_columns(labels), table.names)
    ids, ends = _numbered(table, {end: columns[end] for end in ("source", "target")})
    heads, tails = ends
    note_lookalikes(file, ids)
    kinds: Ints
    relations, kinds = pl.Series(dtype=pl.String), np.zeros((1, len(heads)), np.int32)
    if "relation" in columns:
        relations, kinds = _numbered(table, {"relation": columns["relation"]})
    weights = _weights(table, columns["weight"]) if "weight" in columns else None

    keep: slice | np.ndarray = slice(None)
    if (dash := ids.index_of(NO_ID)) is not None:
        keep = (ends != dash).all(0)
        file.note(f"rows with {NO_ID!r} for a node, left out", table.lines.filter(~keep))
        ids = ids.filter(ids != NO_ID)
        heads, tails = ends - (ends > dash)
    else:
        warn_of_header(table, [ids[int(node)] for node in ends[:, 0]], ends)
    graph = Graph(
        ids=ids,  # type: ignore[arg-type]
        heads=heads[keep],
        tails=tails[keep],
        kinds=kinds[0][keep],
        relations=relations.to_list(),
        weights=None if weights is None else weights[keep],
        directed="relation" in columns,
    )
    if direction is None:
        return graph
    one_way = table.text(direction).str.to_lowercase().eq_missing("directed").to_numpy()
    return with_directions(graph, one_way[keep])


def with_directions(graph: Graph, one_way: Mask) -> Graph:
    """Where some edges have a direction or a relation, each of the others stands both ways."""
    if not (one_way.any() or graph.relations):
        return graph
    back, weights = ~one_way, graph.weights
    return graph.changed(
        heads=np.r_[graph.heads, graph.tails[back]],
        tails=np.r_[graph.tails, graph.heads[back]],
        kinds=np.r_[graph.kinds, graph.kinds[back]],
        weights=None if weights is None else np.r_[weights, weights[back]],
        directed=True,
    )


def _numbered(table: Table, columns: dict[str, int]) -> tuple[pl.Series, Ints]:
    """The distinct ids of k columns, and the (k, rows) index of each field among them.

    Ids are trimmed and checked once they are distinct, which is much less work than by row.
    """
    fields = pl.concat([table.raw(column) for column in columns.values()])
    ids, codes = number(fields.fill_null("") if fields.has_nulls() else fields)
    codes = codes.reshape(len(columns), -1)
    if not is_plain(ids):
        ids, keys = ids.str.strip_chars(), comparable(ids)
        if keys.n_unique() < len(keys):
            merged = number(keys)[1]
            spellings = (
                pl.DataFrame({"id": ids, "node": merged}).group_by("node").agg(pl.col("id").max())
            )
            ids, codes = spellings.sort("node")["id"], merged[codes]
    if problem := unwritable(ids):
        at, cause = problem
        row, column = np.argwhere(at == codes.T)[0]
        if not ids[at]:
            cause = missing_field(table.file, list(columns)[column]) + table.file.if_records
        raise table.file.error(cause, table.lines[int(row)])
    return ids, codes


def missing_field(file: InputFile, meaning: str) -> str:
    return (
        f"this row has no {meaning}. Complete or delete it, or choose other columns with "
        f"{file.key('columns')}."
    )


def _weights(table: Table, column: int) -> Floats:
    weights = table.numbers(column).cast(pl.Float32)
    wrong = (~weights.is_finite() | (weights < 0)).fill_null(True)
    if wrong.any():
        key = table.file.key("columns")
        cause = f"is not a weight, which is a number from 0 up. Mend it, or leave it out of {key}"
        table.refuse(wrong, table.text(column), cause, table.file.if_records)
    return weights.to_numpy()


def warn_of_header(table: Table, names: list[str], ends: Ints) -> None:
    """A header of unknown words, above ids that are words too, looks like one lone first edge."""
    if table.names or table.file.options.header is not None or ends.shape[1] < 10:
        return
    if not all(re.fullmatch(r"[^\d/]+[12]?", name) for name in names):
        return
    if all(np.count_nonzero(ends == node) == 1 for node in ends[:, 0]):
        table.file.warn(
            f"line {table.lines[0]} was read as an edge, but {shown(names[0])} and "
            f"{shown(names[1])} are in no other. If it is a header, set "
            f"{table.file.key('header')}=true."
        )
