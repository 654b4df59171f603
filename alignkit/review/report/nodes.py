"""The nodes as the page holds them: their names, neighbours and fields."""

from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.graph import Graph
from alignkit.review.records import _restricted, local_name
from alignkit.review.relations import relation_name
from alignkit.review.report.subject import Field, Subject

MOST_FIELDS, VALUE_LENGTH = 40, 400  # of one node, and in characters


@dataclass(frozen=True, eq=False)
class Labels:
    """Ids without their shared namespace, and names, which are blank where the id spells them."""

    prefix: str
    ids: pl.Series
    names: pl.Series

    @classmethod
    def of(cls, graph: Graph, names: pl.Series) -> "Labels":
        prefix = namespace(graph.id_column)
        short = graph.id_column.str.strip_prefix(prefix) if prefix else graph.id_column
        spelled = names.eq_missing(short.str.replace_all("_", " ", literal=True))
        return cls(prefix, short, names.set(spelled, ""))


def namespace(ids: pl.Series) -> str:
    """The start that IRIs share, up to a slash or a hash. Other ids have none."""
    shared = commonprefix([str(ids.min() or ""), str(ids.max() or "")])  # noqa: RUF071
    return shared[: max(map(shared.rfind, "/#")) + 1] if "://" in shared else ""


def neighbour_columns(subject: Subject, detailed: Mask, number: Ints) -> dict[str, Any]:
    """Those neighbours of the `detailed` nodes that have a `number` on the page."""
    parts, relations = [], []
    for at, own in enumerate(subject.by_graph(detailed)):
        adjacency, names = subject.adjacency[at], subject.graphs[at].relations
        nodes, local = np.flatnonzero(own), number[subject.starts[at] :]
        owners, entries = adjacency.around(nodes)
        kept = local[adjacency.nodes[entries]] >= 0
        owners, entries = nodes[owners[kept]], entries[kept]
        roles = adjacency.roles[entries]
        kinds, places = np.unique(roles >> 1, return_inverse=True)
        relations.append([relation_name(names[kind]) for kind in kinds.tolist()] if names else [])
        parts.append([local[owners], local[adjacency.nodes[entries]], 2 * places + (roles & 1)])
    owners, nodes, roles = np.concatenate(parts, axis=1)
    starts = starts_of(owners, number.max() + 1)
    return {"relations": relations, "starts": starts, "nodes": nodes, "roles": roles}


def field_columns(subject: Subject, detailed: Mask, number: Ints) -> dict[str, Any]:
    """The values of the `detailed` nodes. One more than is shown says that some are missing."""
    graphs = list(map(_restricted, subject.graphs, subject.by_graph(detailed)))
    fields = _side_by_side(subject.schema, [sorted(g.values["key"].unique()) for g in graphs])
    names = {key for graph in graphs for key in graph.keyed_labels["key"].unique()}
    is_name = [any(names.intersection(keys) for keys in field.keys) for field in fields]
    fields = [fields[at] for at in np.argsort(~np.array(is_name, bool), kind="stable")]
    tables = []
    for at, graph in enumerate(graphs):
        place = {key: row for row, field in enumerate(fields) for key in field.keys[at]}
        node, key = pl.col("node").cast(pl.Int64) + int(subject.starts[at]), pl.col("key")
        # Several columns of one field are joined in the schema's order.
        turn = key.replace_strict({name: turn for turn, name in enumerate(place)})
        values = graph.values.sort(turn, maintain_order=True)
        rows = values.group_by(node, field=key.replace_strict(place).cast(pl.Int32))
        tables.append(rows.agg(pl.col("value").str.join("; ")))
    table = pl.concat(tables).sort("node", "field")
    table = table.filter(pl.int_range(pl.len()).over("node") <= MOST_FIELDS)
    value = table["value"]
    fits = value.str.len_chars() <= VALUE_LENGTH
    return {
        "schema": [
            _described(field, subject.schema) | {"name": at < sum(is_name)}
            for at, field in enumerate(fields)
        ],
        "starts": starts_of(number[table["node"].to_numpy()], number.max() + 1),
        "fields": table["field"].to_numpy(),
        "values": coded(value.zip_with(fits, value.str.head(VALUE_LENGTH) + "…")),
        "most": MOST_FIELDS,
    }


def _described(field: Field, schema: list[Field]) -> dict[str, Any]:
    """A field that only one graph has, and that the model did not compare, gets no marks."""
    own = (", ".join(map(local_name, keys)) for keys in field.keys if keys)
    columns = " / ".join(dict.fromkeys(own))
    return {
        "title": field.name or columns,
        "columns": columns,
        "kind": field.kind,
        "role": field.role,
        "compared": not schema or field in schema or sum(map(bool, field.keys)) > 1,
    }


def _side_by_side(schema: list[Field], keys: list[list[str]]) -> list[Field]:
    """A field for each of the graphs' `keys`: the schema's, or else one for equal keys."""
    fields, taken = [], [set[str]() for _ in keys]
    for field in schema:
        if any(field.keys) and all(map(set.isdisjoint, taken, field.keys)):
            fields.append(field)
            taken = list(map(set.union, taken, field.keys))
    rest = [set(own) - used for own, used in zip(keys, taken, strict=True)]
    holders = {key: [[key] * (key in own) for own in rest] for own in keys for key in own}
    common_first = sorted(holders.values(), key=lambda found: found.count([]))
    return fields + [Field(found) for found in common_first if any(found)]


def coded(column: pl.Series) -> dict[str, Any]:
    """Each distinct text once, and every row's index among them."""
    return {"texts": column.unique().sort().to_list(), "codes": column.rank("dense").to_numpy() - 1}


def starts_of(owners: Ints, count: int) -> Ints:
    """Where the rows of each of `count` owners begin, for rows that are sorted by their owners."""
    return np.r_[0, np.cumsum(np.bincount(owners, minlength=count))]
