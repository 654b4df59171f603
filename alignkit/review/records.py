"""The fields of nodes, arranged so that those which correspond stand side by side."""

import re
from collections import Counter
from urllib.parse import unquote

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.problem import SIDES
from alignkit.io.readers.columns import plain
from alignkit.results.result import Result

MOST_NUMBERS = 24  # numeric columns; more are a vector, which nobody reads
MOST_FIELDS = 24  # that get columns of their own in a sheet
MOST_NEIGHBOURS = 8
LONGEST_CELL = 1_000
_VALUE = pl.col("value")
VALUES = pl.Schema({"node": pl.Int32(), "field": pl.String(), "value": pl.String()})


def records(run: Result, nodes: list[Mask]) -> tuple[list[str], list[pl.DataFrame]]:
    """The names of the fields, and for each side its nodes' `node`, `field` and `value`.

    `field` indexes the names, and is the same on both sides for fields that correspond. A node's
    several values of one field are joined.
    """
    graphs = list(map(_restricted, run.problem.graphs, nodes))
    values = [graph.values for graph in graphs]
    fields = _fields(run, [sorted(table["key"].unique()) for table in values])
    names = {key for graph in graphs for key in graph.keyed_labels["key"].unique()}
    fields.sort(key=lambda keys: names.isdisjoint(keys[0] + keys[1]))  # names come first
    tables = []
    for side, table in enumerate(values):
        number = {key: field for field, keys in enumerate(fields) for key in keys[side]}
        field = pl.col("key").replace_strict(number).cast(pl.Int32)
        joined = table.group_by("node", field=field).agg(pl.col("value").str.join("; "))
        tables.append(joined.sort("node", "field"))
    return [_title(keys) for keys in fields], tables


def values_of(graph: Graph, nodes: Mask) -> pl.DataFrame:
    """`node`, `field` and `value` of some nodes, where `field` is a key's short name."""
    values = _restricted(graph, nodes).values
    names = {key: local_name(key).casefold() for key in values["key"].unique()}
    field = pl.col("key").replace_strict(names, return_dtype=pl.String)
    joined = values.group_by("node", field=field, maintain_order=True)
    return joined.agg(pl.col("value").str.join("; ")).cast(VALUES)


def neighbour_names(graph: Graph, nodes: Mask, names: pl.Series) -> pl.DataFrame:
    """A field that names some of each node's neighbours, by which a bare node is recognised."""
    rows = []
    for node in np.flatnonzero(nodes).tolist() if len(graph.heads) else ():
        near = graph.adjacency.indices[
            graph.adjacency.indptr[node] : graph.adjacency.indptr[node + 1]
        ]
        shown = names.gather(near).sort().head(MOST_NEIGHBOURS).to_list()
        more = [f"and {len(near) - len(shown):,} more"] * (len(near) > len(shown))
        rows += [(node, "neighbours", "; ".join(shown + more))] * bool(shown)
    return pl.DataFrame(rows, VALUES, orient="row")


def with_fields(sheet: pl.DataFrame, pairs: Ints, values: list[pl.DataFrame]) -> pl.DataFrame:
    """A sheet's rows with `source_FIELD` beside `target_FIELD`.

    Args:
        pairs: (P, 2) the nodes of the rows.
        values: for each side, `node`, `field` and `value`.
    """
    ends = (pl.DataFrame({"node": nodes}).with_row_index("row") for nodes in pairs.T)
    sides = [
        end.join(table.cast({"node": pl.Int64}), "node", maintain_order="left_right")
        for end, table in zip(ends, values, strict=True)
    ]

    def cells(side: int, which: pl.Expr, text: pl.Expr = _VALUE, between: str = "; ") -> pl.Series:
        found = sides[side].filter(which).group_by("row").agg(text=text.str.join(between))
        blank = pl.repeat(None, len(pairs), dtype=pl.String, eager=True)
        return blank.scatter(found["row"], found["text"].str.slice(0, LONGEST_CELL))

    field = pl.col("field")
    fields = pl.concat(sides)["field"].unique(maintain_order=True).to_list()
    in_both = Counter(sides[0].join(sides[1], ["row", "field"])["field"])
    filled = Counter(pl.concat(sides)["field"])
    shown = set(sorted(fields, key=lambda name: (-in_both[name], -filled[name]))[:MOST_FIELDS])
    # A record with no label goes by its columns of names, or else by its first values.
    names = [
        sheet[f"{end}_name"]
        .fill_null(cells(side, field.str.contains("(?i)name|title"), between=" "))
        .fill_null(cells(side, pl.int_range(pl.len()).over("row") < 2, between=" ").str.head(80))
        for side, end in enumerate(SIDES)
    ]
    both = {
        name: [cells(side, field == name) for side in (0, 1)] for name in fields if name in shown
    }
    if len(shown) < len(fields):
        keyed = field + ": " + _VALUE
        both["other fields"] = [cells(side, ~field.is_in(shown), keyed) for side in (0, 1)]
    # `source_id` would be taken for the column of ids when the sheet is read.
    taken, columns = {*map(plain, sheet.columns), "sourceid"}, []
    for name, texts in both.items():
        repeats = [
            (text == own).all() or (text == sheet[end]).all()
            for text, own, end in zip(texts, names, SIDES, strict=True)
        ]
        if all(repeats):
            continue
        title = re.sub(r'[\s"]+', " ", name)
        while plain(f"source_{title}") in taken:
            title += " value"
        taken.add(plain(f"source_{title}"))
        columns += [
            text.alias(f"{end}_{title}")
            for end, text in zip(SIDES, texts, strict=True)
            if text.count()
        ]
    return sheet.with_columns(*names, *columns)


def local_name(key: str) -> str:
    """The last part of an IRI. Other text stays as it is."""
    found = re.fullmatch(r"\w+://.*[/#]([^/#]+)", key)
    return unquote(found[1]) if found else key


def _restricted(graph: Graph, nodes: Mask) -> Graph:
    """The graph with the values of some nodes only, since turning all into text is slow."""
    graph = graph.with_values_of(nodes)
    if graph.features is None:
        return graph
    features = np.where(nodes[:, None], graph.features[:, :MOST_NUMBERS], np.nan)
    return graph.changed(features=features, feature_names=graph.feature_names[:MOST_NUMBERS])


def _fields(run: Result, keys: list[list[str]]) -> list[tuple[list[str], list[str]]]:
    """Each side's keys of every field: those the model compared, equal ones, and then the rest."""
    compared = ((run.model or {}).get("fields") or {}).get("comparisons", [])
    proposed = [(field["source"], field["target"]) for field in compared]
    proposed += [([key], [key]) for key in sorted(set(keys[0]) & set(keys[1]))]
    fields, taken = [], (set[str](), set[str]())
    for ours, theirs in proposed:
        if ours and theirs and taken[0].isdisjoint(ours) and taken[1].isdisjoint(theirs):
            fields.append((ours, theirs))
            taken[0].update(ours)
            taken[1].update(theirs)
    fields += [([key], []) for key in keys[0] if key not in taken[0]]
    return fields + [([], [key]) for key in keys[1] if key not in taken[1]]


def _title(keys: tuple[list[str], list[str]]) -> str:
    sides = (", ".join(map(local_name, side)) for side in keys if side)
    return " / ".join(dict.fromkeys(sides))
