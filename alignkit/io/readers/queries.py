"""Reads the records to look up."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from alignkit.core.registry import Registry
from alignkit.io.readers.columns import NODES
from alignkit.io.readers.options import DataOptions


def read_queries(given: Any, data: DataOptions | None = None) -> pl.DataFrame:
    """Text columns and `id`, from a table, a mapping that is one record, or a list of those.

    A table's rows get the ids that they would have as a source. Other records are numbered.
    """
    records = [given] if isinstance(given, Mapping) else given
    if isinstance(records, Sequence) and records and isinstance(records[0], Mapping):
        rows = [
            {"id": str(number)}
            | {k: _text(v) for k, v in record.items() if v is not None and v == v}
            for number, record in enumerate(records, 1)
        ]
        return pl.DataFrame(rows, {key: pl.String for row in rows for key in row})
    return _of_table(given, data)


def _text(value: object) -> str:
    return "|".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)


def _of_table(given: Any, data: DataOptions | None) -> pl.DataFrame:
    from alignkit.io.readers.load import Loader  # the readers are slow to import
    from alignkit.io.readers.records import graph_of_records

    data = (data or DataOptions()).model_copy(update={"source_header": True})
    table = Loader(data, {"source": given}, Registry()).table("source", NODES)
    ids = graph_of_records(table).ids
    if len(ids) < table.cells.height:
        raise table.file.error("two queries have the same id. Give each its own, or none.")
    columns = {
        table.title(at): table.text(at) if dtype != pl.List else table.cells[:, at].list.join("|")
        for at, dtype in enumerate(table.cells.dtypes[:-1])
    }
    return pl.DataFrame(columns | {"id": ids})
