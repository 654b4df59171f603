"""The fields of nodes, arranged so that those which correspond stand side by side."""

import re
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import polars as pl

from alignkit.arrays import Mask
from alignkit.core.graph import NODE_TABLES, Graph
from alignkit.results.result import Result

MOST_NUMBERS = 24  # numeric columns; more are a vector, which nobody reads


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


def local_name(key: str) -> str:
    """The last part of an IRI. Other text stays as it is."""
    found = re.fullmatch(r"\w+://.*[/#]([^/#]+)", key)
    return unquote(found[1]) if found else key


def _restricted(graph: Graph, nodes: Mask) -> Graph:
    """The graph with the values of some nodes only, since turning all into text is slow."""
    tables = {name: getattr(graph, name) for name in NODE_TABLES}
    parts = {name: table.filter(nodes[table["node"].to_numpy()]) for name, table in tables.items()}
    if graph.features is not None:
        parts["features"] = np.where(nodes[:, None], graph.features[:, :MOST_NUMBERS], np.nan)
        parts["feature_names"] = graph.feature_names[:MOST_NUMBERS]
    return replace(graph, **parts)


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
