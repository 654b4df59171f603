"""One graph's nodes as the page holds them: their names, neighbours and fields."""

from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.graph import Graph
from alignkit.review.neighbours import Adjacency
from alignkit.review.relations import relation_name

MOST_FIELDS, VALUE_LENGTH = 40, 400  # of one node, and in characters


@dataclass(frozen=True, eq=False)
class Labels:
    """Ids without their shared namespace, and names, which are blank where the id spells them."""

    prefix: str
    ids: pl.Series
    names: pl.Series

    @classmethod
    def of(cls, ids: pl.Series, names: pl.Series) -> "Labels":
        shared = commonprefix([str(ids.min()), str(ids.max())])  # noqa: RUF071
        prefix = shared[: max(map(shared.rfind, "/#")) + 1] if "://" in shared else ""
        ids = ids.str.strip_prefix(prefix)
        spelled = names.eq_missing(ids.str.replace_all("_", " ", literal=True))
        return cls(prefix, ids, names.set(spelled, ""))

    def columns(self, listed: Mask) -> dict[str, Any]:
        ids, names = (texts.filter(listed).to_list() for texts in (self.ids, self.names))
        return {"prefix": self.prefix, "ids": ids, "names": names}


def neighbour_columns(
    graph: Graph, adjacency: Adjacency, detailed: Ints, number: Ints
) -> dict[str, Any]:
    """Those neighbours of the `detailed` nodes that have a `number` on the page."""
    owners, entries = adjacency.around(detailed)
    kept = number[adjacency.nodes[entries]] >= 0
    owners, entries = number[detailed][owners[kept]], entries[kept]
    roles = adjacency.roles[entries]
    used = np.bincount(roles >> 1) > 0
    kinds = np.flatnonzero(used).tolist() if graph.relations else []
    return {
        "directed": graph.directed,
        "relations": [relation_name(graph.relations[kind]) for kind in kinds],
        "starts": _starts(owners, number),
        "nodes": number[adjacency.nodes[entries]],
        "roles": 2 * (np.cumsum(used) - 1)[roles >> 1] + (roles & 1),
    }


def field_columns(table: pl.DataFrame, number: Ints) -> dict[str, Any]:
    """A table of `records`. One field more than is shown tells the page that some are missing."""
    table = table.filter(pl.int_range(pl.len()).over("node") <= MOST_FIELDS)
    value = table["value"]
    fits = value.str.len_chars() <= VALUE_LENGTH
    return {
        "starts": _starts(number[table["node"].to_numpy()], number),
        "fields": table["field"].to_numpy(),
        "values": coded(value.zip_with(fits, value.str.head(VALUE_LENGTH) + "…")),
        "most": MOST_FIELDS,
    }


def coded(column: pl.Series) -> dict[str, Any]:
    """Each distinct text once, and every row's index among them."""
    return {"texts": column.unique().sort().to_list(), "codes": column.rank("dense").to_numpy() - 1}


def _starts(owners: Ints, number: Ints) -> Ints:
    """Where the rows of each node on the page begin, for rows that are sorted by their owners."""
    return np.r_[0, np.cumsum(np.bincount(owners, minlength=number.max() + 1))]
