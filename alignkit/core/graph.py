"""One graph, as every layer after the readers sees it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from functools import cached_property
from os.path import commonprefix
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core import scratch
from alignkit.core.edges import Edges, distinct_edges, sorted_with_order

LABELS = pl.Schema({"node": pl.Int32, "text": pl.String})
LITERALS = pl.Schema({"node": pl.Int32, "key": pl.String, "value": pl.String})
TYPES = pl.Schema({"node": pl.Int32, "type": pl.String})
#: The tables of a graph that have a column `node`.
VALUE_TABLES = ("labels", "literals", "written")
NODE_TABLES = (*VALUE_TABLES, "types")
PART = 2**17  # nodes whose values are read from disk at once


class Document(NamedTuple):
    """An RDF input as it was written: its `syntax`, such as `ttl`, and its bytes in gzip."""

    syntax: str
    packed: bytes

    def __repr__(self) -> str:
        return f"Document({self.syntax!r}, {len(self.packed):,} bytes)"


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are numbered from 0 in an order that says nothing about their ids.

    The `ids` may be given as a Series, and the tables of values as LazyFrames in which `node`
    ascends. They are then made a list, or read whole, only if their attribute is used.

    Attributes:
        ids: the user's id of each of the n nodes.
        heads, tails: (E,) the ends of each edge. An undirected edge stands once.
        kinds: (E,) each edge's index into `relations`; zeros where edges have no relation.
        relations: the names of the relations; empty for a plain network.
        weights: (E,) positive weights, or None.
        directed: whether an edge's ends differ in role. Edges with relations are directed.
        labels: columns `node` and `text`: names and synonyms, a node's main label first.
        literals: columns `node`, `key` and `value`: other text and categories.
        features: (n, F) numeric attributes with NaN where one is missing, or None.
        feature_names: the F names of those attributes.
        input_order: (n,) the nodes in the order of the user's input; None if that is their own.
        written: like `literals`: labels and features as the input spelled them, under their
            column or property. It may be empty.
        types: columns `node` and `type`: what an ontology declares a node to be, such as `class`.
        prefixes: the IRI that each prefix of a compact id stands for, as the inputs declare it.
        document: the RDF that the graph was read from, for an export that must lose nothing.
    """

    ids: list[str]
    heads: Ints
    tails: Ints
    kinds: Ints
    relations: list[str] = field(default_factory=list)
    weights: Floats | None = None
    directed: bool = False
    labels: pl.DataFrame = field(default_factory=LABELS.to_frame)
    literals: pl.DataFrame = field(default_factory=LITERALS.to_frame)
    features: Floats | None = None
    feature_names: list[str] = field(default_factory=list)
    input_order: Ints | None = None
    written: pl.DataFrame = field(default_factory=LITERALS.to_frame)
    types: pl.DataFrame = field(default_factory=TYPES.to_frame)
    prefixes: dict[str, str] = field(default_factory=dict)
    document: Document | None = None

    def __post_init__(self) -> None:
        own = vars(self)
        lazy = [name for name in VALUE_TABLES if isinstance(own[name], pl.LazyFrame)]
        own["_stored"] = {name: own.pop(name) for name in lazy}
        if isinstance(own["ids"], pl.Series):
            own["id_column"] = own.pop("ids").alias("")

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> Any:
            own = vars(self)
            if name == "ids" and "id_column" in own:
                return own.setdefault(name, self.id_column.to_list())
            if name in own.get("_stored", ()):
                return own.setdefault(name, self.scan(name).collect())
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        """Another process cannot read this one's files."""
        tables = {name: getattr(self, name) for name in VALUE_TABLES}
        return vars(self) | tables | {"_stored": {}}

    def changed(self, **parts: Any) -> "Graph":
        """As `dataclasses.replace`, but it reads nothing from disk and makes no list of ids."""
        own = vars(self) | vars(self)["_stored"]
        own["ids"] = own.get("id_column", own.get("ids"))
        found = type(self)(**{one.name: own[one.name] for one in fields(self)} | parts)
        if "id_ranks" in own and "ids" not in parts:
            vars(found)["id_ranks"] = own["id_ranks"]
        return found

    @property
    def size(self) -> int:
        return len(self.id_column if "id_column" in vars(self) else self.ids)

    @property
    def on_disk(self) -> bool:
        return bool(vars(self)["_stored"])

    def scan(self, table: str) -> pl.LazyFrame:
        """One of the `NODE_TABLES`, wherever it is."""
        found = vars(self)["_stored"].get(table)
        return getattr(self, table).lazy() if found is None else found

    def height(self, table: str) -> int:
        return self.scan(table).select(pl.len()).collect().item()

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """The keys in `literals` and in `written`, as they first occur."""
        first = pl.col("key").unique(maintain_order=True)
        found = {name: self.scan(name).select(first) for name in ("literals", "written")}
        return {
            name: keys.collect(engine="streaming")["key"].to_list() for name, keys in found.items()
        }

    def with_values_of(self, nodes: Mask) -> "Graph":
        """The same nodes, of which only some keep their rows in the `NODE_TABLES`."""
        wanted = pl.col("node").is_in(pl.Series(np.flatnonzero(nodes), dtype=pl.Int32).implode())
        tables = {name: self.scan(name).filter(wanted) for name in NODE_TABLES}
        return self.changed(**{name: rows.collect() for name, rows in tables.items()})

    def part(self, start: int, stop: int) -> "Graph":
        """The values of a range of nodes, which then count from 0. It has no edges or ids."""
        node, none, tables = pl.col("node"), self.heads[:0], dict[str, Any]()
        for name in VALUE_TABLES:
            rows = self.scan(name)
            if not self.on_disk:
                first, last = getattr(self, name)["node"].search_sorted(pl.Series([start, stop]))
                rows = rows.slice(first, last - first)
            tables[name] = rows.filter(node.is_between(start, stop - 1)).with_columns(node - start)
        ids: Any = pl.repeat("", stop - start, eager=True)
        return Graph(ids, none, none, none, feature_names=self.feature_names, **tables)

    def move_to_disk(self) -> None:
        """For all who hold this graph. In its tables, `node` must ascend."""
        if not self.on_disk:
            parts = self.parts(scratch.ROWS)
            stored = scratch.stored(
                {
                    name: getattr(part, name).with_columns(pl.col("node") + at * scratch.ROWS)
                    for name in VALUE_TABLES
                }
                for at, part in enumerate(parts)
            )
            for name in *VALUE_TABLES, "keyed_labels", "values":
                vars(self).pop(name, None)
            vars(self)["_stored"] = stored

    def parts(self, rows: int = PART) -> Iterator["Graph"]:
        return (self.part(at, min(at + rows, self.size)) for at in range(0, self.size, rows))

    @cached_property
    def index(self) -> dict[str, int]:
        """Each id's node number."""
        return {name: node for node, name in enumerate(self.ids)}

    @cached_property
    def id_column(self) -> pl.Series:
        return pl.Series(self.ids, dtype=pl.String)

    @cached_property
    def id_ranks(self) -> Ints:
        """(n,) each id's place in the alphabet."""
        ranks = np.empty(self.size, np.int32)
        ranks[_alphabetical(self.id_column)] = np.arange(self.size, dtype=np.int32)
        return ranks

    def numbers_of(self, ids: pl.Series | list[str]) -> Ints:
        """Each id's node number, or -1 for a null or an unknown id."""
        if not len(ids):
            return np.empty(0, np.int64)
        known = self.id_column.to_frame("id").with_row_index("node")
        wanted = pl.DataFrame({"id": ids}, {"id": pl.String})
        if 2 * len(wanted) < len(known):  # the smaller column is the quicker to index
            known = known.filter(pl.col("id").is_in(wanted["id"].implode()))
        found = wanted.join(known, "id", "left", maintain_order="left")
        return found["node"].cast(pl.Int64).fill_null(-1).to_numpy()

    @cached_property
    def adjacency(self) -> sp.csr_array:
        """(n, n), 1 where any edge joins two nodes, in either direction."""
        ends = np.r_[self.tails, self.heads], np.r_[self.heads, self.tails]  # rows come sorted
        matrix = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), (self.size, self.size))
        matrix.data[:] = 1
        return matrix

    @property
    def degrees(self) -> Ints:
        """(n,) the number of distinct neighbours."""
        return np.diff(self.adjacency.indptr)

    @cached_property
    def keyed_labels(self) -> pl.DataFrame:
        """The labels in order, as `node`, `key` and `value`. An unknown key is `name`."""
        labels = self.labels.select("node", value="text").cast({"node": pl.Int32})
        named = self.written.filter(~pl.col("key").is_in(self.feature_names))
        if named.select("node", "value").equals(labels):  # as with one column of names
            return named.select(LITERALS.names())
        keys = self.written.unique(["node", "value"], keep="first")
        keyed = labels.join(keys, ["node", "value"], "left", maintain_order="left")
        return keyed.select("node", pl.col("key").fill_null("name"), "value")

    @property
    def numbers(self) -> pl.DataFrame:
        """The named features as text: `node`, `key` and `value`."""
        tables = [self.written.filter(pl.col("key").is_in(self.feature_names))]
        spelled = set(tables[0]["key"].unique())
        for at, key in enumerate(self.feature_names):
            if key not in spelled and self.features is not None:
                nodes = np.flatnonzero(np.isfinite(self.features[:, at]))
                text = pl.Series(self.features[nodes, at]).cast(pl.String).str.strip_suffix(".0")
                tables.append(pl.DataFrame({"node": nodes, "key": key, "value": text}))
        return pl.concat([table.cast(LITERALS) for table in tables])

    @cached_property
    def values(self) -> pl.DataFrame:
        """All labels, literals and features as text: `node`, `key` and `value`, sorted by node."""
        tables = self.keyed_labels, self.literals.cast(LITERALS), self.numbers
        return pl.concat(tables).sort("node", maintain_order=True)


def canonical(graph: Graph, side: int) -> Graph:
    """Renumber a graph so that neither its file's line order nor its ids can sway a result.

    Nodes are sorted by id and then shuffled, differently on each side (0 or 1): benchmarks often
    match node i with node i, and a tie broken by number would give that away. Self loops go, and
    repeated edges become one with the greatest of their weights.
    """
    ranks = np.random.default_rng(side).permutation(graph.size)
    order = _alphabetical(graph.id_column)[ranks]
    number = np.empty(graph.size, np.int32)
    number[order] = np.arange(graph.size, dtype=np.int32)
    relations = sorted(graph.relations)
    rank = {name: kind for kind, name in enumerate(relations)}
    kind_number = np.array([rank[name] for name in graph.relations] or [0], np.int32)
    given = Edges(graph.heads, graph.tails, graph.kinds, graph.weights)
    with ThreadPoolExecutor(1) as pool:
        edges = pool.submit(distinct_edges, given, graph.directed, number, kind_number)
        shuffled = graph.id_column.gather(order)
    heads, tails, kinds, weights = edges.result()
    found = graph.changed(
        ids=shuffled,
        heads=heads,
        tails=tails,
        kinds=kinds,
        relations=relations,
        weights=weights,
        **renumbered(graph.labels, graph.literals, graph.written, number),
        types=_renumbered(graph.types, number, "type"),
        features=None if graph.features is None else graph.features[order].astype(np.float32),
        input_order=number,
    )
    vars(found)["id_ranks"] = ranks.astype(np.int32)
    return found


def renumbered(
    labels: pl.DataFrame, literals: pl.DataFrame, written: pl.DataFrame, number: Ints
) -> dict[str, pl.DataFrame]:
    """The tables of values as a canonical graph has them, given each node's new `number`."""
    return {
        "labels": _renumbered(labels, number),
        "literals": _renumbered(literals, number, "key", "value"),
        "written": _renumbered(written, number, "key", "value"),
    }


def _renumbered(table: pl.DataFrame, number: Ints, *by: str) -> pl.DataFrame:
    """Each row once, sorted by node and then `by` some columns. Most need only the first."""
    nodes, names = (
        number[table["node"].to_numpy()],
        table[by[0]].unique().sort() if by else pl.Series(),
    )
    keys = nodes.astype(np.int64) * max(len(names), 1)
    if len(names) > 1:
        keys += table[by[0]].cast(pl.Enum(names)).to_physical().to_numpy()
    keys, order = sorted_with_order(keys, int(keys.max(initial=0)).bit_length())
    moved = table.drop("node")[order].with_columns(node=nodes[order]).select(table.columns)
    if (keys[1:] != keys[:-1]).all():
        return moved
    return moved.unique(maintain_order=True).sort("node", *by, maintain_order=True)


def _alphabetical(ids: pl.Series) -> Ints:
    """The order of the ids. Sorting first by 8 bytes, as a number, leaves little to compare."""
    shared = commonprefix([str(ids.min() or ""), str(ids.max() or "")])  # noqa: RUF071
    starts = (ids.str.slice(len(shared), 8) + "\0" * 8).cast(pl.Binary).bin.slice(0, 8)
    rough = np.argsort(starts.bin.reinterpret(dtype=pl.UInt64, endianness="big").to_numpy())
    return rough[ids.gather(rough).arg_sort().to_numpy()]
