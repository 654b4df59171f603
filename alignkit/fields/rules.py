"""The user's rules, which hold absolutely and over whole entities."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.fields.columns import Columns
from alignkit.fields.contract import Field
from alignkit.fields.indexes.tokens import hashed
from alignkit.fields.options import FieldOptions
from alignkit.fields.parsing import as_code, as_number
from alignkit.fields.schema import Attribute
from alignkit.io.readers.dates import as_date

PARTING, JOINING = ("never_differ", "within"), "same_if"


def check_compared(options: FieldOptions, compared: bool) -> None:
    for key in (*PARTING, JOINING) if not compared else ():
        if getattr(options, key):
            raise InputError(f"fields.{key} needs the fields to be compared. Set names=text.")


def ruled(schema: list[Attribute], options: FieldOptions) -> list[Attribute]:
    names = [name for key in (*PARTING, JOINING) for name in getattr(options, key)]
    return [one for one in schema if any(map(one.is_called, names))]


class Rules:
    """Attributes:
    parting: by the rule's text, (N,) a number for each node's value, or 0 where it has none.
    joining: the same for the rules under which equal values make a trusted pair.
    """

    def __init__(
        self, schema: list[Attribute], values: Mapping[str, Ints], options: FieldOptions
    ) -> None:
        """`values` has the `rule_values` of the `ruled` fields, by name."""
        self.values = values
        self.parting: dict[str, Ints] = {}
        self.joining: dict[str, Ints] = {}
        for key in (*PARTING, JOINING):
            for name in getattr(options, key):
                rule = f"fields.{key}={name}"
                own = [values[one.name] for one in schema if one.is_called(name)]
                if not own:
                    raise InputError(
                        f"{rule} can have no effect: no other input has a column that corresponds "
                        f"to {name}, or it is left out. Name its counterpart with fields.pairs."
                    )
                (self.joining if key == JOINING else self.parting)[rule] = own[0]

    @classmethod
    def of(cls, schema: list[Attribute], graphs: list[Graph], options: FieldOptions) -> "Rules":
        """Over the nodes of a finished result's graphs, by its stored `schema`."""
        starts = np.cumsum([0, *(graph.size for graph in graphs)]).tolist()
        wanted, values = ruled(schema, options), {}
        tables: list[list[pl.DataFrame]] = [[] for _ in wanted]
        for at, (graph, first) in enumerate(zip(graphs, starts, strict=False)):
            for part in graph.parts() if graph.on_disk else [graph]:
                columns = Columns(part, options)
                for one, own in zip(wanted, tables, strict=True):
                    if one.is_label and len(keys := one.columns[at]) == 1:
                        columns.tables.setdefault(keys[0], columns.labels)  # or a synonym names it
                    own.append(one.values(columns, at).with_columns(pl.col("node") + first))
                first += part.size
        for one, table in zip(wanted, map(pl.concat, tables), strict=True):
            values[one.name] = rule_values(Field("", one.kind, (starts[-1],) * 2, table, table))
        return cls(schema, values, options)

    def broken(self, ours: Ints, theirs: Ints) -> Iterator[tuple[str, Mask]]:
        """Each rule that parts pairs, and which of these it parts."""
        for rule, values in self.parting.items():
            a, b = values[ours], values[theirs]
            yield rule, (a != b) & (a > 0) & (b > 0)

    def allow(self, ours: Ints, theirs: Ints) -> Mask:
        return ~np.any([np.zeros(len(ours), bool), *dict(self.broken(ours, theirs)).values()], 0)

    def joined(self) -> Iterator[tuple[str, Ints]]:
        """Each rule that joins, and (P, 2) pairs that chain all the nodes with one value."""
        for rule, values in self.joining.items():
            order = np.flatnonzero(values)[np.argsort(values[values > 0], kind="stable")]
            yield rule, np.c_[order[:-1], order[1:]][values[order[:-1]] == values[order[1:]]]

    def check(self, groups: Ints, ids: Sequence[str] | pl.Series, cause: str) -> None:
        """Refuse `groups` (N,) that must be entities, if one holds what a rule parts."""
        for rule, values in self.parting.items():
            nodes = np.flatnonzero(values)[np.argsort(groups[values > 0], kind="stable")]
            ours, theirs = nodes[:-1], nodes[1:]
            for at in np.flatnonzero(
                (groups[ours] == groups[theirs]) & (values[ours] != values[theirs])
            ):
                raise InputError(
                    f"{rule} parts {ids[int(ours[at])]!r} and {ids[int(theirs[at])]!r}, which "
                    f"{cause} join. Correct their values or the known pairs, or drop the rule."
                )

    def blocks(self, size: int) -> Iterator[tuple[Ints, Ints]]:
        """Nodes, and those among which they search, so that no forbidden pair takes a place."""
        everyone = np.arange(size)
        if not self.parting:
            yield everyone, everyone
        for values in self.parting.values():
            order = np.argsort(values, kind="stable")
            blank, given = np.split(order, [np.count_nonzero(values == 0)])
            yield from ((blank, everyone), (given, blank))
            for group in np.split(given, np.flatnonzero(np.diff(values[given])) + 1):
                yield group, group


def rule_values(field: Field, orders: Sequence[str] | None = None) -> Ints:
    """(N,) equal for nodes whose main values differ only in how they are written.

    `orders` are those of `as_date`, which a few dates cannot show.
    """
    nodes = field.target["node"].to_numpy()
    main = np.diff(nodes, prepend=-1) > 0
    texts = field.target["text"] if main.all() else field.target["text"].filter(main)
    parse: Any = {"date": partial(as_date, orders=orders), "number": as_number}.get(
        field.kind, as_code
    )
    values, code = np.zeros(field.shape[1], np.uint64), parse(texts).cast(pl.String)
    values[nodes[main]] = hashed(code) * (code.is_not_null().to_numpy() if code.has_nulls() else 1)
    return values
