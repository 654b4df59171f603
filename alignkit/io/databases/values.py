"""A database's typed values, as columns that the readers of tables know."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

LONGEST_BINARY_KEY = 16  # a UUID. Longer bytes are pictures and the like.


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """From a driver's Python values. In SQLite one column may hold several types."""
    kinds = set(map(type, values)) - {type(None)}
    for native in ({str}, {float}, {bool}, {bytes}):
        if kinds == native:
            return pl.Series(name, values)
    if kinds == {list}:
        lists = [value and list(map(_text, value)) for value in values]
        return pl.Series(name, lists, pl.List(pl.String))
    return pl.Series(name, list(map(_text, values)), pl.String)


def readable(frame: pl.DataFrame) -> pl.DataFrame:
    """With text for the types that have no cast to it, and without columns of long bytes."""
    columns = []
    for column in frame:
        if isinstance(column.dtype, pl.Extension):  # such as Arrow's JSON
            column = column.ext.storage()
        dtype = column.dtype
        if dtype == pl.Binary:
            if not (column.bin.size() > LONGEST_BINARY_KEY).any():
                columns.append(column.bin.encode("hex"))
        elif (dtype.is_nested() and dtype != pl.List(pl.String)) or dtype == pl.Duration:
            columns.append(column_of(column.name, column.to_list()))
        else:
            columns.append(column)
    return pl.DataFrame(columns)


def _text(value: Any) -> str | None:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.hex()
    return None if value is None else str(value)
