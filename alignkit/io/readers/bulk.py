"""The fast way through a large edge list that needs no cleaning and no message."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.io.readers import limits
from alignkit.io.readers.edges import edge_columns, warn_of_header
from alignkit.io.readers.ids import NO_ID, comparable
from alignkit.io.readers.interning import number_fields
from alignkit.io.readers.table import Table

# A blank id, a missing one, a comment, or an id with a tab.
_NEEDS_CARE = rf"^({NO_ID}?$|#|%)|\t"


def clean_graph(sample: Table, content: bytes, start: int, separator: str) -> Graph | None:
    """What `graph_of_table` would give, or None if any line is out of the ordinary.

    `sample` has the first rows, and the rows of `content` begin at `start`.
    """
    columns = edge_columns(sample)
    ends = [columns["source"], columns["target"]]

    def numbered(*chosen: int) -> tuple[list[str], Ints] | None:
        found = number_fields(content, start, separator, np.isin(range(sample.width), chosen))
        return found if found and _are_clean(found[0]) else None

    if not (nodes := numbered(*ends)):
        return None
    ids, (heads, tails) = nodes[0], nodes[1].T[np.s_[:] if ends[0] < ends[1] else np.s_[::-1]]
    kinds: Ints
    relations, kinds, weights = list[str](), np.zeros(len(heads), np.int32), None
    if "relation" in columns:
        if not (found := numbered(columns["relation"])):
            return None
        relations, kinds = found[0], found[1].ravel()
    if "weight" in columns:
        weights = _weights(content, start, separator, columns["weight"], sample.width)
        if weights is None or len(weights) != len(heads):
            return None
    warn_of_header(sample, [ids[heads[0]], ids[tails[0]]], nodes[1].T)
    return Graph(ids, heads, tails, kinds, relations, weights, directed=bool(relations))


def _are_clean(names: list[str]) -> bool:
    ids = pl.Series(names, dtype=pl.String)
    if ids.str.contains(_NEEDS_CARE).any() or (ids.str.len_bytes() > limits.MAX_FIELD).any():
        return False
    unusual = ids.filter(ids.str.contains(r"[^!-~]"))
    return bool((comparable(unusual) == unusual).all())


def _weights(content: bytes, start: int, separator: str, column: int, width: int) -> Floats | None:
    """The column without its blanks, or None if it holds anything but weights."""
    lines = pl.scan_csv(
        content,
        has_header=False,
        separator=separator,
        quote_char=None,
        skip_lines=content.count(b"\n", 0, start),
        schema={str(at): pl.Float64 for at in range(width)},
    )
    try:
        weights = lines.select(pl.nth(column).cast(pl.Float32)).collect().to_series().drop_nulls()
    except pl.exceptions.PolarsError:
        return None
    return weights.to_numpy() if (weights.is_finite() & (weights >= 0)).all() else None
