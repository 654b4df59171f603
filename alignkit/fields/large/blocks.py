"""A large table as blocks of rows, each of which is read from its Parquet files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import LITERALS, Graph
from alignkit.fields.columns import SERIAL, Columns, is_serial, same_key
from alignkit.fields.derived import MOST_NUMBERS
from alignkit.fields.options import FieldOptions
from alignkit.jobs import parts

ROWS = 2**15  # the most in a block
HEAD = 1000  # rows that show what a column may be
TABLES = ("labels", "literals", "written")
_NO_EDGES = (np.empty(0, np.int32),) * 3
node, key = pl.col("node"), pl.col("key")


@dataclass(frozen=True, eq=False)
class Block:
    """`size` rows of the graph `owner`, from the number `first` on in the list of all nodes."""

    owner: int
    first: int
    size: int
    start: int = field(repr=False)
    tables: dict[str, pl.DataFrame | Path] = field(repr=False)
    numbers: list[str] = field(repr=False)

    @property
    def nodes(self) -> slice:
        return slice(self.first, self.first + self.size)

    def read(self) -> Graph:
        tables = {
            name: (pl.read_parquet(one, glob=False) if isinstance(one, Path) else one).with_columns(
                node - self.start
            )
            for name, one in self.tables.items()
        }
        return _graph(self.size, tables, self.numbers)


def is_table(graph: Graph) -> bool:
    """Whether all that it says is in its values as text."""
    if len(graph.heads) or graph.types.height or len(graph.feature_names) > MOST_NUMBERS:
        return False
    spelled = set(graph.written["key"].unique()) >= set(graph.feature_names)
    return (
        (graph.features is None or (bool(graph.feature_names) and spelled))
        and bool(graph.labels.height or graph.literals.height)
        and all(getattr(graph, name)["node"].is_sorted() for name in TABLES)
    )


def blocks_of(graphs: list[Graph], rows: int) -> list[Block]:
    found, first, rows = [], 0, min(rows, ROWS)
    for owner, graph in enumerate(graphs):
        starts = [*range(0, graph.size, rows), graph.size]
        ends = {
            name: getattr(graph, name)["node"].search_sorted(pl.Series(starts)) for name in TABLES
        }
        for at, start in enumerate(starts[:-1]):
            tables = {
                name: parts.current().share_table(
                    f"rows-{owner}-{at}-{name}", getattr(graph, name)[own[at] : own[at + 1]]
                )
                for name, own in ends.items()
            }
            size = starts[at + 1] - start
            found.append(Block(owner, first + start, size, start, tables, graph.feature_names))
        first += graph.size
    return found


def spill(graph: Graph, name: str) -> None:
    """Put the graph's values on disk and map them, so that the system may drop them from memory."""
    for table in TABLES:
        mapped = parts.current().mapped_table(f"{name}-{table}", getattr(graph, table))
        object.__setattr__(graph, table, mapped)  # all who hold the graph must let go of the old


def rows_of_graph(graph: Graph, nodes: Ints) -> Graph:
    """The graph of some nodes, which ascend."""
    number = np.full(graph.size, -1, np.int32)
    number[nodes] = np.arange(len(nodes))
    tables = {}
    for name in TABLES:
        own = number[(table := getattr(graph, name))["node"].to_numpy()]
        tables[name] = table.filter(own >= 0).with_columns(node=own[own >= 0])
    return _graph(len(nodes), tables, graph.feature_names)


def cells(graph: Graph, without: list[str]) -> pl.DataFrame:
    """`node`, `key` and `text` of all values but those under some keys, as they were written."""
    tables = [graph.written, graph.literals]
    if graph.written.height < graph.labels.height:  # a graph from Python may have no keys for them
        tables = [graph.keyed_labels, graph.numbers, graph.literals]
    table = pl.concat(one.cast(LITERALS) for one in tables).rename({"value": "text"})
    return table.filter(~key.is_in(without)) if without else table


def holders(graph: Graph, name: str) -> Ints:
    """Some nodes that have a value in a column."""
    table = cells(graph, [])
    keys = [one for one in table["key"].unique() if same_key(name, one)]
    return table.filter(key.is_in(keys))["node"].head(HEAD // 10).to_numpy()


def left_out(graph: Graph, repeats: bool, options: FieldOptions) -> dict[str, str]:
    """As `Columns` would find it. A few rows cannot show that a column counts, only that it may."""
    head = replace(rows_of_graph(graph, np.arange(min(graph.size, HEAD))), ids=graph.ids[:HEAD])
    columns, table = Columns(head, options, repeats), cells(graph, [])
    counting = (name for name in columns.may_count if is_serial(table.filter(key=name)))
    return columns.left_out | dict.fromkeys(counting, SERIAL)


def _graph(size: int, tables: dict[str, pl.DataFrame], numbers: list[str]) -> Graph:
    """A record's id is no evidence."""
    labels, literals, written = (tables[name] for name in TABLES)
    return Graph(
        [""] * size,
        *_NO_EDGES,
        labels=labels,
        literals=literals,
        written=written,
        feature_names=numbers,
    )
