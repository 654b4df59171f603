"""Named graphs whose nodes are numbered through, one graph after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.io.databases.address import Address, database_at


def graph_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without its suffixes: `fr` for data/fr.tsv.gz.

    A table goes by its database's name, or by its own if that database stands several times.
    """
    stems, tables = [], []
    for path in paths:
        database = database_at(path)
        place = database.place.partition("?")[0] if database else Address(path)
        stems.append(PurePath(place).name.lstrip(".").partition(".")[0])
        tables.append(database.table if database else None)
    return [
        table if table and stems.count(stem) > 1 else stem
        for stem, table in zip(stems, tables, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Collection:
    """K graphs with N nodes in all."""

    graphs: dict[str, Graph]

    @cached_property
    def names(self) -> list[str]:
        return list(self.graphs)

    @cached_property
    def starts(self) -> Ints:
        """(K + 1,) the number of each graph's first node."""
        return np.cumsum([0, *(graph.size for graph in self.graphs.values())])

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def owner(self) -> Ints:
        """(N,) each node's graph."""
        return np.repeat(np.arange(len(self.graphs)), np.diff(self.starts))

    @cached_property
    def nodes(self) -> pl.DataFrame:
        """N rows of `graph` and `node`, the id."""
        ids = pl.concat(graph.id_column for graph in self.graphs.values())
        return pl.DataFrame({"graph": pl.Series(self.names).gather(self.owner), "node": ids})

    @cached_property
    def ids(self) -> pl.Series:
        """(N,) ids that tell all nodes apart: their own or, if graphs share any, GRAPH:ID."""
        shared = len(self.graphs) > 1 and self.nodes["node"].n_unique() < self.size
        return self._qualified if shared else self.nodes["node"]

    @cached_property
    def ranks(self) -> Ints:
        """(N,) each node's place in the alphabet, by its graph's name and then its id."""
        sizes = {name: graph.size for name, graph in self.graphs.items()}
        return np.concatenate(
            [
                graph.id_ranks.astype(np.int64) + sum(n for k, n in sizes.items() if k < name)
                for name, graph in self.graphs.items()
            ]
        )

    @cached_property
    def labels(self) -> pl.Series:
        """(N,) each node's main label, or null."""
        labels = pl.repeat(None, self.size, dtype=pl.String, eager=True)
        for start, graph in zip(self.starts, self.graphs.values(), strict=False):
            table = graph.scan("labels").collect()
            nodes, rows = np.unique(table["node"].to_numpy(), return_index=True)
            labels.scatter(nodes + start, table["text"].gather(rows))
        return labels

    def members(self, entity: Ints, confidence: Floats, sort: bool = True) -> pl.DataFrame:
        """N rows of `entity`, `graph`, `node` and `confidence`, which is blank for NaN."""
        sure = pl.Series(confidence).fill_nan(None)
        table = self.nodes.select(entity=entity, graph="graph", node="node", confidence=sure)
        return table[np.argsort(entity.astype(np.int64) << 32 | self.ranks)] if sort else table

    def numbers(self, table: pl.DataFrame) -> Ints:
        """The node that each row's `graph` and `node` name, or -1."""
        known = self.nodes.with_row_index("number")
        keys = ["graph", "node"]
        found = table.select(keys).join(known, keys, "left", maintain_order="left")
        return found["number"].cast(pl.Int64).fill_null(-1).to_numpy()

    def find(self, text: str) -> list[int]:
        """The nodes that an id may mean, with or without its graph's name in front."""
        spellings = [(name, text.removeprefix(f"{name}:")) for name in self.names]
        qualified = [(name, rest) for name, rest in spellings if rest != text]
        for options in qualified, [(name, text) for name in self.names]:
            known = ((name, _number(self.graphs[name], node)) for name, node in options)
            starts = dict(zip(self.names, self.starts.tolist(), strict=False))
            if found := [starts[name] + node for name, node in known if node is not None]:
                return found
        return []

    @property
    def _qualified(self) -> pl.Series:
        return self.nodes["graph"] + ":" + self.nodes["node"]


def _number(graph: Graph, name: str) -> int | None:
    """A dictionary of a large table's ids would take long to make."""
    return graph.id_column.index_of(name) if graph.on_disk else graph.index.get(name)
