"""A large table as blocks of rows, each of which is read from its Parquet files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core import scratch
from alignkit.core.atomic import writing
from alignkit.core.graph import LITERALS, PART, VALUE_TABLES, Graph
from alignkit.fields.columns import SERIAL, Columns, is_serial, same_key
from alignkit.fields.derived import MOST_NUMBERS
from alignkit.fields.options import FieldOptions
from alignkit.jobs import parts

HEAD = 1000  # rows that show what a column may be
_NO_EDGES = (np.empty(0, np.int32),) * 3
node, key = pl.col("node"), pl.col("key")


class Files(NamedTuple):
    """A graph's tables of values, where workers can read them, and its columns of `numbers`."""

    paths: dict[str, Path]
    numbers: list[str]

    def part(self, start: int, stop: int) -> Graph:
        tables = {name: pl.scan_parquet(path, glob=False) for name, path in self.paths.items()}
        return _graph(0, tables, self.numbers).part(start, stop)


@dataclass(frozen=True, eq=False)
class Block:
    """`size` rows of the graph `owner`, from the number `first` on in the list of all nodes."""

    owner: int
    first: int
    size: int
    start: int = field(repr=False)
    source: Graph | Files = field(repr=False)

    @property
    def nodes(self) -> slice:
        return slice(self.first, self.first + self.size)

    def read(self) -> Graph:
        return self.source.part(self.start, self.start + self.size)


def is_table(graph: Graph) -> bool:
    """Whether all that it says is in its values as text."""
    if len(graph.heads) or graph.types.height or len(graph.feature_names) > MOST_NUMBERS:
        return False
    spelled = set(graph.keys["written"]) >= set(graph.feature_names)
    return (
        (graph.features is None or (bool(graph.feature_names) and spelled))
        and bool(graph.height("labels") or graph.height("literals"))
        and (graph.on_disk or all(getattr(graph, n)["node"].is_sorted() for n in VALUE_TABLES))
    )


def blocks_of(graphs: list[Graph], rows: int) -> list[Block]:
    """If the run has a folder, the graphs' values are on disk from here on."""
    found, first, rows, here = [], 0, min(rows, scratch.ROWS), parts.current()
    for owner, graph in enumerate(graphs):
        if here.folder:
            graph.move_to_disk()
        source = _shared(graph, here.folder, owner) if here.folder and here.remote else graph
        for start in range(0, graph.size, rows):
            found.append(Block(owner, first + start, min(rows, graph.size - start), start, source))
        first += graph.size
    return found


def _shared(graph: Graph, folder: Path, owner: int) -> Files:
    paths = {name: folder / f"rows-{owner}-{name}.parquet" for name in VALUE_TABLES}
    with writing(folder):
        folder.mkdir(exist_ok=True)
        for name, path in paths.items():
            with path.open("wb") as file:
                graph.scan(name).sink_parquet(file, compression="lz4", row_group_size=scratch.ROWS)
    return Files(paths, graph.feature_names)


def rows_of_graph(graph: Graph, nodes: Ints) -> Graph:
    """The graph of some nodes, which ascend."""
    own = graph.with_values_of(np.bincount(nodes, minlength=graph.size) > 0)
    tables = {
        name: table.with_columns(node=nodes.searchsorted(table["node"].to_numpy()).astype(np.int32))
        for name in VALUE_TABLES
        for table in [getattr(own, name)]
    }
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
    for at, part in enumerate(graph.parts()):
        table = cells(part, [])
        keys = [one for one in table["key"].unique() if same_key(name, one)]
        if keys:
            return at * PART + table.filter(key.is_in(keys))["node"].head(HEAD // 10).to_numpy()
    return np.empty(0, np.int32)


def left_out(graph: Graph, repeats: bool, options: FieldOptions) -> dict[str, str]:
    """As `Columns` would find it. A few rows cannot show that a column counts, only that it may."""
    head = graph.part(0, min(graph.size, HEAD)).changed(ids=graph.id_column[:HEAD])
    columns = Columns(head, options, repeats)
    counting = (
        name
        for name in columns.may_count
        if is_serial(pl.concat(cells(part, []).filter(key=name) for part in graph.parts()))
    )
    return columns.left_out | dict.fromkeys(counting, SERIAL)


def _graph(size: int, tables: dict[str, Any], numbers: list[str]) -> Graph:
    """A record's id is no evidence."""
    return Graph([""] * size, *_NO_EDGES, feature_names=numbers, **tables)
