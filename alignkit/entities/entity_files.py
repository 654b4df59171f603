"""Reads seeds and test entities, in the layout of entities.tsv or as pairs."""

from os import PathLike
from typing import NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import unknown
from alignkit.core.pairs import distinct, first_rows, pairs_within
from alignkit.core.problem import SIDES, no_pairs
from alignkit.io import curies
from alignkit.io.databases.address import database_at
from alignkit.io.readers.columns import PAIRS, Vocabulary, chosen_columns, recognised
from alignkit.io.readers.files import open_file, reader_for
from alignkit.io.readers.load import Loader
from alignkit.io.readers.pairs import confidences
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import TableReader
from alignkit.results.merged.collection import Collection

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
    wrong: Ints = no_pairs()  # (W, 2) the pairs that a file of pairs marks as no match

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
    table = _entity_table(loader, role)
    if table is None:
        listed = _of_pairs(loader.pair_ids(role), loader.files[role], collection)
        if len(denied := loader.files[role].non_matches):
            wrong = np.sort(located(denied, collection), axis=1)
            return listed._replace(wrong=distinct(wrong[wrong[:, 0] >= 0]))
        return listed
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


def _entity_table(loader: Loader, role: str) -> Table | None:
    """None for a file of pairs, such as a merge's export."""
    given = loader.given(role)
    if isinstance(given, str | PathLike) and not database_at(given):
        file = open_file(given, role, loader.data.reading(role))
        if not isinstance(reader_for(file, loader.registry), TableReader):
            return None
    table = loader.table(role, ENTITIES)
    first = [str(cell) for row in table.cells.head(1).rows() for cell in row]
    of_pairs = {"source", "target"} <= recognised(table.names or first, PAIRS).keys()
    return None if of_pairs and "entity" not in recognised(table.names or [], ENTITIES) else table


def _of_pairs(pairs: pl.DataFrame, file: InputFile, collection: Collection) -> Listed:
    """Each pair as an entity of two, named by its line."""
    if len(file.non_matches) and file.role != "test":
        raise file.error("a merge takes non-matches only as answers. Give it as --answers.")
    nodes = located(pairs, collection)
    absent = pl.Series(nodes.min(1) < 0)
    example = pairs.select(SIDES).to_numpy()[nodes < 0][:1].tolist()
    if absent.sum() * 2 > len(pairs):
        raise file.error(
            f"{shown(example[0])} is not the id of one node. Spell the ids as the graphs do, and "
            "as GRAPH:ID where several graphs have the same.",
            pairs["line"].filter(absent)[0],
        )
    file.note("pairs with an unknown node, left out", pairs["line"].filter(absent))
    rows = np.flatnonzero((nodes >= 0).all(1) & (nodes[:, 0] != nodes[:, 1])).repeat(2)
    names = pairs["line"].fill_null(pl.int_range(1, len(pairs) + 1, eager=True)).cast(pl.String)
    members = nodes[rows, np.arange(len(rows)) % 2]
    return Listed(names[rows], members, pairs["confidence"].to_numpy()[rows])


def located(pairs: pl.DataFrame, collection: Collection) -> Ints:
    """(P, 2) the node that each `source` and `target` names, or -1 unless there is just one."""
    ids = collection.nodes["node"]
    iris = pl.concat(
        curies.expand(graph.id_column, graph.prefixes) for graph in collection.graphs.values()
    )
    qualified, numbers = collection.nodes["graph"] + ":" + ids, np.arange(collection.size)
    spellings = (pl.DataFrame({"id": text, "node": numbers}) for text in (qualified, ids, iris))
    known = pl.concat(table.unique("id", keep="none") for table in spellings).unique(
        "id", keep="first"
    )
    ends = (
        pairs[end].replace_strict(known["id"], known["node"], default=-1, return_dtype=pl.Int64)
        for end in SIDES
    )
    return np.column_stack([nodes.to_numpy() for nodes in ends])


def _columns(table: Table) -> dict[str, int]:
    found = recognised(table.names or [], ENTITIES) | chosen_columns(table, ENTITIES)
    if not found and table.names is None and table.width in (3, 4):
        return dict(zip(ENTITIES, range(table.width), strict=False))
    if not {"entity", "graph", "node"} <= found.keys():
        raise table.file.error(
            "a merge reads the columns entity, graph and node, with a row for each node and the "
            "same entity in the rows that belong together, or else source and target. Add them, "
            f"or set {table.file.key('columns')}."
        )
    return {meaning: columns[0] for meaning, columns in found.items()}
