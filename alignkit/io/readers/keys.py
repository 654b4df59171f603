"""The keys of related tables: as declared, as the recipe states them, or found by their values."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from alignkit.core.errors import unknown
from alignkit.io.databases.connections import ForeignKey
from alignkit.io.readers.columns import plain
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.table import MISSING, Table

LEAST_CONTAINED = 0.9  # of a foreign key's values, since dumps have dangling ones
MOST_CHANCE = 1e-6  # that as many unrelated numbers would all be keys
_KEY_WORD = r"(?i:(^|[\W_])(id|key|uuid|guid|no|nr|number|code|sku|ref))$|[a-z](Id|ID|Key|No)$"


@dataclass(eq=False)
class Related:
    """One of several tables. `origins` says which of its keys were not declared, by column."""

    name: str
    table: Table
    key: list[str] = field(default_factory=list)
    references: list[ForeignKey] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return self.table.names or []

    def text(self, column: str) -> pl.Series:
        return self.table.text(self.columns.index(column))

    @cached_property
    def possible_keys(self) -> list[str]:
        """The columns of text or whole numbers."""
        types = zip(self.columns, self.table.cells.dtypes, strict=False)
        return [name for name, dtype in types if dtype == pl.String or dtype.is_numeric()]


def settle_keys(file: InputFile, tables: dict[str, Related]) -> None:
    """Foreign keys are looked for only where none is declared, as in a folder."""
    declared = any(table.references for table in tables.values())
    stated = [_stated(file, item, tables) for item in file.options.keys or ()]
    for table, column, target in stated:
        if target is None:
            table.key = [*table.key, column] if "key" in table.origins else [column]
            table.origins["key"] = "stated"
    for table in tables.values():
        if not table.key and (found := _unique_column(table)):
            table.key, table.origins["key"] = [found], "found"
    for table in tables.values():
        table.references = [
            known for reference in table.references if (known := _known(reference, table, tables))
        ]
        for column in [] if declared else table.possible_keys:
            if referred := _referred_table(table, column, tables):
                table.references.append(ForeignKey([column], referred.name, referred.key))
                table.origins[f"to {column}"] = "found"
    for table, column, target in stated:
        if target is not None:
            table.references = [key for key in table.references if key.columns != [column]]
        if target:
            if len(tables[target].key) != 1:
                raise file.error(
                    f"{file.key('keys')}: {target} needs a key of one column. Add {target}.COLUMN."
                )
            table.references.append(ForeignKey([column], target, tables[target].key))
            table.origins[f"to {column}"] = "stated"
    for table in tables.values():  # each engine has its own order, which would turn edges round
        table.references.sort(key=lambda key: list(map(table.columns.index, key.columns)))


def is_surrogate(name: str, keys: pl.Series) -> bool:
    """Whether a key only counts the rows, so that an equal one elsewhere says nothing."""
    numbers = keys.cast(pl.Int64, strict=False)
    counts = numbers.count() == len(keys) > 0 and np.ptp(numbers.to_numpy()) < 2 * len(keys)
    return plain(name) == "id" or bool(counts and plain(name).endswith(("id", "key")))


def _stated(
    file: InputFile, item: str, tables: dict[str, Related]
) -> tuple[Related, str, str | None]:
    """`TABLE.COLUMN` is a key, `TABLE.COLUMN:OTHER` a foreign key, and `TABLE.COLUMN:` is none."""
    columns = {f"{t.name}.{column}": (t, column) for t in tables.values() for column in t.columns}
    if item in columns:
        return *columns[item], None
    for name, found in columns.items():
        if item.startswith(f"{name}:"):
            if (target := item[len(name) + 1 :]) and target not in tables:
                raise file.error(f"{file.key('keys')}: {unknown('table', target, tables)}")
            return *found, target
    raise file.error(f"{file.key('keys')}: {unknown('column', item.partition(':')[0], columns)}")


def _known(key: ForeignKey, table: Related, tables: dict[str, Related]) -> ForeignKey | None:
    """A declared key with its names as their tables spell them; None if its end was not read."""

    def spelled(name: str, names: list[str]) -> str:
        return name if name in names else next((n for n in names if n.lower() == name.lower()), "")

    if not (other := tables.get(spelled(key.table, list(tables)))):
        return None
    own = [spelled(name, table.columns) for name in key.columns]
    referred = [spelled(name, other.columns) for name in key.referred] or other.key
    whole = all(own + referred) and len(own) == len(referred)
    return ForeignKey(own, other.name, referred) if whole else None


def _unique_column(table: Related) -> str | None:
    """`id` or one named for the table, then the first column, then any other named as a key."""
    own = [name for name in table.possible_keys if _is_own_id(name, table)]
    named = [name for name in table.possible_keys if re.search(_KEY_WORD, name)]
    first = [name for name in table.possible_keys[:1] if name == table.columns[0]]
    for name in own + first + named:
        values = table.text(name)
        spoken = name not in own + named and values.str.contains(r"\s|^-?\d*\.\d+$").any()
        if not values.has_nulls() and values.is_unique().all() and not spoken:
            return name
    return None


def _referred_table(table: Related, column: str, tables: dict[str, Related]) -> Related | None:
    """The one table whose key holds a column's values, and not by chance."""
    values = table.text(column).drop_nulls().unique()
    values = values.filter(~values.str.to_lowercase().is_in(MISSING))
    is_key = table.key == [column]
    if values.is_empty() or (is_key and _is_own_id(column, table)):
        return None
    named, unnamed = [], []
    for other in tables.values():
        if len(other.key) != 1 or (is_key and other is table):
            continue
        keys = other.text(other.key[0])
        if (contained := values.is_in(keys.implode()).sum()) < LEAST_CONTAINED * len(values):
            continue
        if _stem(other.name) in plain(column):
            named.append(other)
        elif is_key and len(keys) <= len(values):
            continue
        elif _beyond_chance(keys, int(contained)) or (not is_key and _is_id(column)):
            unnamed.append(other)
    if len(found := named or unnamed) > 1:
        table.table.file.warn(
            f"{column} could refer to {' or '.join(other.name for other in found)}, so it stays a "
            f"value. Say which with {table.table.file.key('keys')}={table.name}.{column}:TABLE."
        )
    return found[0] if len(found) == 1 else None


def _beyond_chance(keys: pl.Series, contained: int) -> bool:
    """Any quantity is among keys that count from 1. It is among sparse keys by their density."""
    numbers = keys.cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        return True
    density = len(keys) / (np.ptp(numbers.to_numpy()) + 1)
    return density < LEAST_CONTAINED / 2 and contained * math.log(density) < math.log(MOST_CHANCE)


def _is_id(column: str) -> bool:
    return bool(re.search(r"(?i:[\W_]id)$|[a-z](Id|ID)$", column))


def _is_own_id(column: str, table: Related) -> bool:
    return bool(re.fullmatch(rf"({re.escape(_stem(table.name))}(s|es|y|ies)?)?id", plain(column)))


def _stem(table: str) -> str:
    """What a table's name shares with its singular."""
    return re.sub(r"(?<=...)(ies|es|s)$", "", plain(table)) or table
