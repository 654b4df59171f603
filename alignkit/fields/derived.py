"""Fields that no column holds: a whole record, the codes inside names, and numeric features."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.core.graph import Graph
from alignkit.fields.columns import Columns
from alignkit.fields.contract import VALUES, Field
from alignkit.fields.parsing import as_code

WHOLE_RECORD, CODES_INSIDE, FEATURES = "all values", "codes in text", "features"
LENT = " (of linked rows)"
MOST_NUMBERS = 10  # more numeric columns than these are one vector
node, text = pl.col("node"), pl.col("text")


def whole_records(columns: Columns) -> pl.DataFrame:
    """A node's main label and all its other values."""
    tables = [
        table.filter(node.is_first_distinct()) if key == columns.label else table
        for key, table in columns.tables.items()
    ]
    return pl.concat([VALUES.to_frame(), *tables]).sort("node", maintain_order=True)


def codes_inside(table: pl.DataFrame) -> pl.DataFrame:
    """Words such as DSC-W120, wherever they stand. Look-alikes differ in little else."""
    word = text.str.extract_all(r"[\pL\pN][\pL\pN./-]{3,}")
    mixed = text.str.contains(r"^.*(\d.*\pL|\pL.*\d|\d{5})") & (text.str.len_chars() >= 5)
    rows = (
        table.filter(text.str.contains(r"\d")).with_columns(word).explode("text").drop_nulls("text")
    )
    return rows.with_columns(text=as_code(rows["text"])).filter(mixed)


def codes_of(fields: list[Field]) -> pl.DataFrame:
    """Those in the labels and in the fields of codes, each once for a node."""
    tables = [codes_inside(one.target) for one in fields if one.is_label or one.kind == "code"]
    table = pl.concat([VALUES.to_frame(), *tables[::-1]]).unique(
        ["node", "text"], maintain_order=True
    )
    return table.sort("node", maintain_order=True)


def lent(graph: Graph, table: pl.DataFrame) -> pl.DataFrame:
    """The values of nodes that point at only one other by a relation, as that other's values.

    An order has one customer, so its number identifies the customer as well as the order.
    """
    edges = pl.DataFrame({"node": graph.heads, "kind": graph.kinds, "owner": graph.tails})
    edges = edges.cast({"node": pl.Int32}).filter(pl.len().over("node", "kind") == 1)
    rows = table.join(edges.select("node", "owner").unique(), "node").with_columns(node="owner")
    return rows.select(VALUES.names()).cast(VALUES).sort("node", "text")


def shared_features(graphs: list[Graph]) -> list[Floats] | None:
    """The columns of the graphs' features that correspond: by name, or else by position."""
    features = [graph.features for graph in graphs if graph.features is not None]
    if len(features) < len(graphs):
        return None
    if not all(graph.feature_names for graph in graphs):
        return features if len({table.shape[1] for table in features}) == 1 else None
    places = [{name.casefold(): at for at, name in enumerate(g.feature_names)} for g in graphs]
    shared = sorted(set.intersection(*map(set, places)))
    columns = (np.array([place[name] for name in shared], int) for place in places)
    return [table[:, own] for table, own in zip(features, columns, strict=True)]
