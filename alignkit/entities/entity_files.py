"""Reads seeds and test entities, in the layout of entities.tsv."""

from typing import NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import unknown
from alignkit.core.pairs import first_rows
from alignkit.io.readers.columns import Vocabulary, chosen_columns, recognised
from alignkit.io.readers.load import Loader
from alignkit.io.readers.pairs import confidences
from alignkit.io.readers.table import Table
from alignkit.results.merged.collection import Collection
from alignkit.review.evaluation.entities import pairs_within

ENTITIES: Vocabulary = {
    "entity": "(entity|cluster|group)(id)?",
    "graph": "(graph|dataset|sourcedataset|table)(name|id)?",
    "node": "(node|record|unique)(id)?|id",
    "confidence": "confidence|prior|probability",
}
MOST_PAIRS = 50_000_000


class Listed(NamedTuple):
    """R memberships, (R,) each: the entity as the file calls it, the node, and its confidence."""

    entity: pl.Series
    node: Ints
    confidence: Floats

    def pairs(self) -> tuple[Ints, Floats]:
        """(P, 2) the distinct pairs of nodes that share an entity, and their lesser confidence."""
        rows = pairs_within(self.entity.rank("dense").to_numpy())
        pairs, prior = np.sort(self.node[rows], axis=1), np.fmin(*self.confidence[rows].T)
        first = first_rows(pairs)
        return pairs[first], prior[first]


def read_entities(loader: Loader, role: str, collection: Collection) -> Listed:
    """The memberships of a role; none if it was not given. Unknown nodes are noted and left out."""
    if loader.given(role) is None:
        return Listed(pl.Series(dtype=pl.String), np.empty(0, np.int64), np.empty(0))
    table = loader.table(role, ENTITIES)
    file, columns = table.file, _columns(table)
    rows = pl.DataFrame({name: table.text(columns[name]) for name in ("entity", "graph", "node")})
    for cells in rows:
        table.refuse(cells.is_null(), cells, f"stands where the {cells.name} should")
    if (strange := ~rows["graph"].is_in(collection.names)).any():
        cause = unknown("graph", rows["graph"].filter(strange)[0], collection.names)
        line = table.lines.filter(strange)[0]
        raise file.error(f"{cause} A graph's name is its file's, without suffixes.", line)
    nodes = collection.numbers(rows)
    if (absent := pl.Series(nodes < 0)).sum() * 2 > len(rows):
        table.refuse(absent, rows["node"], "is not a node of its graph. Spell the ids alike")
    if absent.any():
        what = "rows whose node is not in its graph, left out"
        file.note(what, table.lines.filter(absent), example=rows["node"].filter(absent)[0])
    prior = confidences(table, columns["confidence"], True) if "confidence" in columns else None
    known = (
        rows.with_columns(node=nodes, prior=prior)
        .filter(~absent)
        .unique(["entity", "node"], keep="first", maintain_order=True)
    )
    sizes = known["entity"].value_counts(sort=True, name="size").cast({"size": pl.Int64})
    if (sizes["size"] ** 2).sum() > 2 * MOST_PAIRS:
        entity, size = sizes.row(0)
        raise file.error(f"the entity {entity!r} has {size:,} members. Check the first column.")
    return Listed(
        known["entity"], known["node"].to_numpy(), known["prior"].cast(pl.Float64).to_numpy()
    )


def _columns(table: Table) -> dict[str, int]:
    found = recognised(table.names or [], ENTITIES) | chosen_columns(table, ENTITIES)
    if not found and table.names is None and table.width in (3, 4):
        return dict(zip(ENTITIES, range(table.width), strict=False))
    if not {"entity", "graph", "node"} <= found.keys():
        raise table.file.error(
            "a merge reads the columns entity, graph and node, with a row for each node and the "
            f"same entity in the rows that belong together. Add them, or set "
            f"{table.file.key('columns')}."
        )
    return {meaning: columns[0] for meaning, columns in found.items()}
