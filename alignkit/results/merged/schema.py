"""One schema for several graphs, made of the columns that correspond."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from alignkit.io.readers.columns import plain

#: A graph's name and one of its columns or properties.
Column = tuple[str, str]
_OTHER_NAME = r"(?i)synonym|alias|(alt|hidden)_?label|alternate"


class GoldenField(NamedTuple):
    """`columns` has each graph's. Several of one table are parts of one value, in their order."""

    name: str
    columns: dict[str, list[str]]

    def is_called(self, name: str) -> bool:
        columns = (column for own in self.columns.values() for column in own)
        return any(name in (column, local_name(column)) for column in columns)


def corresponding(models: Iterable[tuple[Sequence[str], Any]]) -> list[GoldenField]:
    """Fields without names, from each two graphs' model.json. Correspondence is transitive."""
    groups: list[list[Column]] = []
    for (source, target), model in models:
        for compared in ((model or {}).get("fields") or {}).get("comparisons", []):
            ends = (source, compared["source"]), (target, compared["target"])
            new = [(g, key) for g, keys in ends for key in keys if not re.search(_OTHER_NAME, key)]
            met = [column for group in groups if set(group) & set(new) for column in group]
            groups = [group for group in groups if not set(group) & set(new)]
            groups.append(list(dict.fromkeys(met + new)))
    return [
        GoldenField("", {graph: [key for own, key in group if own == graph] for graph, _ in group})
        for group in groups
    ]


def completed(known: Iterable[GoldenField], present: Mapping[str, list[str]]) -> list[GoldenField]:
    """A field for each of the graphs' `present` columns, under names that any database keeps apart.

    A column that corresponds to none joins its namesakes in other graphs.
    """
    fields = []
    for name, columns in known:
        kept = {g: [c for c in columns.get(g, ()) if c in own] for g, own in present.items()}
        if kept := {graph: own for graph, own in kept.items() if own}:
            fields.append(GoldenField(name, kept))
    for graph, own in present.items():
        placed = {column for field in fields for column in field.columns.get(graph, ())}
        for column in (column for column in own if column not in placed):
            alike = (f for f in fields if graph not in f.columns and _is_namesake(f, column))
            if (field := next(alike, None)) is None:
                fields.append(field := GoldenField("", {}))
            field.columns[graph] = [column]
    named, taken = [], {"entity"}
    for name, columns in fields:
        fewest = min(columns.values(), key=len)
        name = "" if re.search(" [/+] ", name) else name  # `dob / born` is no name for a column
        name = stem = name or "_".join(map(local_name, fewest)) or "field"
        number = 1
        while name.lower() in taken:
            name = f"{stem}_{(number := number + 1)}"
        taken.add(name.lower())
        named.append(GoldenField(name, columns))
    return named


def local_name(key: str) -> str:
    return re.sub(r"^.*[/#]", "", key.rstrip("/#")) if "://" in key else key


def _is_namesake(field: GoldenField, column: str) -> bool:
    wanted = plain(local_name(column)) or column
    whole = (own[0] for own in field.columns.values() if len(own) == 1)
    return any((plain(local_name(other)) or other) == wanted for other in whole)
