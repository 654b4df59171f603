"""Large tables of records, which go to disk in batches. Only their ids and numbers are held.

The file's cells are mapped from disk, so the ordinary reader can judge one column at a time.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from alignkit.core import scratch
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph, canonical, renumbered
from alignkit.core.mapped import Strings
from alignkit.core.registry import Registry
from alignkit.io.readers import compression, reader
from alignkit.io.readers.columns import EDGES, NODES
from alignkit.io.readers.files import reader_for
from alignkit.io.readers.formats.delimited import DelimitedReader
from alignkit.io.readers.formats.sheets import ParquetReader, scan_parquet
from alignkit.io.readers.nodes import Meanings, value_tables, with_features
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.records import asks_for_records, holds_records
from alignkit.io.readers.table import SAMPLED, Table

START = 2**20  # bytes from which a file is judged
AT_ONCE = 4  # blocks


class Size(NamedTuple):
    """A table's `rows`, its `values`, and the bytes of their `text`."""

    rows: int
    values: int
    text: int


def glance(file: InputFile, registry: Registry) -> Size | None:
    """If a file that is yet unread seems a large table of records, its estimated size.

    It then has its `path`. Whatever is wrong with it is left to the reader.
    """
    with suppress(InputError, OSError, ValueError, RuntimeError, LookupError):
        path = Path(file.name).expanduser()
        if not path.is_file() or path.stat().st_size <= reader.BATCH:
            return None
        with path.open("rb") as stream:
            start = InputFile(file.name, file.role, stream.read(START), file.options)
        if compression.kind_of(start) or "\n".encode(file.options.encoding or "utf-8") != b"\n":
            return None
        if not (found := _first_rows(start, path, registry)):
            return None
        table, rows = found
        if asks_for_records(file.options) or holds_records(table):
            file.path, file.content, scale = path, start.content, rows / max(len(table.lines), 1)
            flat = [at for at in range(table.width) if not table.cells.dtypes[at].is_nested()]
            texts = pl.concat(table.raw(at) for at in flat).str.len_bytes()
            return Size(int(rows), int(scale * texts.count()), int(scale * int(texts.sum())))
    return None


def _first_rows(start: InputFile, path: Path, registry: Registry) -> tuple[Table, float] | None:
    """Those, and about how many rows there are in all."""
    kind = type(reader_for(start, registry))
    if kind is ParquetReader:
        with scan_parquet(replace(start, path=path)) as (scan, height):
            return Table.of_frame(start, scan.head(SAMPLED).collect()), height
    if kind is not DelimitedReader:
        return None
    content = start.content[: start.content.rfind(b"\n") + 1]
    while content.count(b'"') % 2:  # it ends inside a field
        content = content[: content.rfind(b"\n", 0, content.rfind(b'"')) + 1]
    if not content.strip():
        return None
    vocabulary = NODES if asks_for_records(start.options) else EDGES
    table = DelimitedReader().table(replace(start, content=content), vocabulary)
    return table, len(table.lines) * path.stat().st_size / len(content)


def filled_on_disk(
    side: int, graph: Graph, nodes: pl.Series, table: Table, columns: Meanings
) -> Graph:
    """What `with_columns` and then `canonical` would make of a graph that has only its ids."""
    graph, table = with_features(graph, nodes, table, columns)
    ids = Strings.of(graph.id_column).series()  # a copy, which lets go of the mapped cells
    graph = canonical(graph.changed(ids=ids), side)
    number = np.asarray(graph.input_order)
    places = number[nodes.to_numpy()] // scratch.ROWS
    order = np.argsort(places.astype(np.min_scalar_type(places.max())), kind="stable")
    blocks = np.split(order, np.cumsum(np.bincount(places))[:-1])

    def values(rows: np.ndarray) -> dict[str, pl.DataFrame]:
        cells = pl.DataFrame([column.gather(rows) for column in table.cells])
        own = value_tables(nodes.gather(rows), Table(table.file, cells, table.names), columns)
        return renumbered(*own, number)

    def in_order() -> Iterator[dict[str, pl.DataFrame]]:
        with ThreadPoolExecutor(min(pl.thread_pool_size(), AT_ONCE)) as pool:
            begun = deque(pool.submit(values, rows) for rows in blocks[:AT_ONCE])
            for rows in blocks[AT_ONCE:]:
                yield begun.popleft().result()
                begun.append(pool.submit(values, rows))
            yield from (one.result() for one in begun)

    return graph.changed(**scratch.stored(in_order()))
