"""The fields of a list of nodes that are no column of the schema."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.fields import derived
from alignkit.fields.columns import MOST_RELATIONS, Columns, neighbour_names
from alignkit.fields.contract import VALUES, Field
from alignkit.fields.correspondence import correspond
from alignkit.fields.kinds import kind_of
from alignkit.fields.node_list import NodeList
from alignkit.fields.schema import SHARED, Attribute

WITH_CODES = 0.2  # the share of names with a code, such as a model number, that makes them a field


def vectors(nodes: NodeList, columns: list[Columns]) -> Iterator[Field]:
    """Many numeric features as one field. They then leave the `columns`."""
    shared = derived.shared_features(nodes.graphs)
    if not shared or (nodes.graphs[0].feature_names and shared[0].shape[1] <= derived.MOST_NUMBERS):
        return
    for graph, own in zip(nodes.graphs, columns, strict=True):
        own.tables = {k: t for k, t in own.tables.items() if k not in graph.feature_names}
    both = (np.concatenate(shared),) * 2
    yield replace(nodes.field(derived.FEATURES, "vector", [VALUES.to_frame()]), vectors=both)


def records(nodes: NodeList, columns: list[Columns]) -> Iterator[Field]:
    tables, labelled = [own.tables for own in columns], all(own.label for own in columns)
    keys = {key for own in tables for key in own}
    if max(map(len, tables)) > 1 or (not labelled and len(keys) > 1):
        yield nodes.field(derived.WHOLE_RECORD, "record", map(derived.whole_records, columns))


def codes(nodes: NodeList, fields: list[Field], always: bool) -> Iterator[Field]:
    """The codes inside names, `always` or if enough names of each graph have one."""
    if not (labels := [field for field in fields if field.is_label]):
        return
    named, coded = (
        np.bincount(nodes.owner[table["node"].unique().to_numpy()], minlength=len(nodes.graphs))
        for table in (labels[0].target, derived.codes_inside(labels[0].target))
    )
    if always or (coded >= WITH_CODES * named).all():
        # A word that many nodes have, such as 1080p, identifies nothing.
        rare = pl.len().over("text") <= 3 * max(len(nodes.graphs), 2)
        yield nodes.field(derived.CODES_INSIDE, "code", [derived.codes_of(fields).filter(rare)])


def lent(nodes: NodeList, columns: list[Columns], schema: list[Attribute]) -> Iterator[Field]:
    """The identifiers of the rows that belong to a node, where all graphs have some."""
    for one in schema if all(graph.relations for graph in nodes.graphs) else ():
        if one.kind == "code" and one.role != SHARED:
            tables = [
                derived.lent(graph, one.values(columns[at], at))
                for at, graph in enumerate(nodes.graphs)
            ]
            if all(table.height for table in tables):
                yield nodes.field(f"{one.name}{derived.LENT}", "code", tables)


def of_neighbours(
    nodes: NodeList, columns: list[Columns], schema: list[Attribute], anchors: Ints
) -> Iterator[Field]:
    """The names of a node's neighbours, in two graphs."""
    by_relation = all(0 < len(graph.relations) <= MOST_RELATIONS for graph in nodes.graphs)
    sides = []
    for at, graph in enumerate(nodes.graphs):
        named = [one.values(columns[at], at) for one in schema if one.is_label]
        table = neighbour_names(graph, named[0] if named else VALUES.to_frame(), by_relation)
        parted = table.partition_by("key", as_dict=True)
        sides.append({key: rows for (key,), rows in parted.items()})
    for one in correspond(sides, anchors - nodes.starts[:2], []):
        tables = [
            pl.concat(side[key] for key in keys).sort("node", maintain_order=True)
            for side, keys in zip(sides, one.keys, strict=True)
        ]
        tables[0] = tables[0].with_columns(pl.col("text").replace(one.recoding))
        title = " / ".join(dict.fromkeys(one.keys[0] + one.keys[1]))
        kind = "category" if kind_of(title, tables) == "category" else "set"
        yield nodes.field(f"{title} (names)" if by_relation else f"names of {title}", kind, tables)
