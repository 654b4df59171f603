"""The one schema of several graphs: which columns form a field, and what that field is."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import unknown
from alignkit.fields.columns import Columns, same_key, short
from alignkit.fields.correspondence import correspond
from alignkit.fields.kinds import form_of, is_individual, kind_of
from alignkit.fields.options import FieldOptions
from alignkit.fields.parsing import EMAIL, as_email, as_phone
from alignkit.io.readers.columns import plain

MOST_FIELDS = 16
INDIVIDUAL, SHARED = "individual", "shared"
FORMS = {"phone": as_phone, "email": as_email}
COORDINATES = r"^(geo)?lat(itude)?$", r"^(geo)?(lon|lng|long|longitude)$"
text = pl.col("text")


@dataclass
class Attribute:
    """A field of the schema. All of it is JSON.

    Attributes:
        columns: for each graph, the keys that hold it. Several are parts of one value.
        recodings: for each graph, the first graph's word for those categories that it words apart.
        form: `phone` or `email`, by which its values are brought to one spelling, or nothing.
    """

    columns: list[list[str]]
    recodings: list[dict[str, str]] = field(default_factory=list)
    name: str = ""
    kind: str = "name"
    role: str = SHARED
    form: str = ""
    is_label: bool = False

    def values(self, columns: Columns, graph: int) -> pl.DataFrame:
        table = columns.joined(self.columns[graph])
        if self.recodings[graph]:
            table = table.with_columns(text.replace(self.recodings[graph]))
        if self.form and table["text"].str.contains(r"[;,|]").any():  # a cell may list several
            listed = text.str.extract_all(EMAIL if self.form == "email" else r"[^;,|]+")
            table = table.with_columns(
                pl.when(listed.list.len() > 1)
                .then(listed)
                .otherwise(pl.concat_list(text))
                .alias("text")
            ).explode("text")
        return table.with_columns(FORMS[self.form](text)).filter(text != "") if self.form else table

    def is_called(self, name: str) -> bool:
        return any(same_key(name, key) for keys in self.columns for key in keys)


def find_schema(
    graphs: list[Columns], starts: Ints, anchors: Ints, options: FieldOptions, repeats: list[bool]
) -> list[Attribute]:
    """The fields that two nodes can be compared by.

    Args:
        starts: the number of each graph's first node.
        anchors: (K, 2) likely pairs, by those numbers and the lower first.
        repeats: for each graph, whether it is compared with itself.
    """
    _check_names(graphs, options)
    schema: list[Attribute] = []
    for graph in range(len(graphs)):
        ours = (anchors[:, 0] < starts[graph]) & (anchors[:, 1] >= starts[graph])
        ours &= anchors[:, 1] < starts[graph + 1]
        own = anchors[ours, ::-1] - [starts[graph], 0]
        schema = _extended(schema, graphs[: graph + 1], starts, own, options)
    _join_coordinates(schema)

    def size(one: Attribute) -> int:
        """The values in the graph that has second most, or in one that meets itself."""
        counts = [
            g.tables[keys[0]].height if keys else 0
            for g, keys in zip(graphs, one.columns, strict=True)
        ]
        unkeyed = [g.row_keys.isdisjoint(k) for g, k in zip(graphs, one.columns, strict=True)]
        return sorted([0, *counts, *np.multiply(counts, repeats) * unkeyed])[-2]

    def is_wanted(one: Attribute) -> bool:
        return any(map(one.is_called, options.named))

    ranked = sorted(filter(size, schema), key=lambda one: (not is_wanted(one), -size(one)))
    schema = ranked[: max(MOST_FIELDS, sum(map(is_wanted, ranked)))]
    for one in schema:
        _describe(one, graphs, options)
    for at, one in enumerate(schema):  # a name is the field's key, and two graphs may use one apart
        if any(other.name == one.name for other in schema[:at]):
            one.name += f" {at + 1}"
    if not any(one.role == INDIVIDUAL and one.kind == "name" for one in schema):
        _name_by_values(schema, graphs, options)
    return sorted(schema, key=lambda one: (not one.is_label, one.name))


def _extended(
    schema: list[Attribute],
    graphs: list[Columns],
    starts: Ints,
    anchors: Ints,
    options: FieldOptions,
) -> list[Attribute]:
    """The schema with the columns of the last graph. `anchors` have its node first."""
    *earlier, new = graphs
    fields: dict[str, Attribute] = {}
    for one in schema:
        keys = [key for own in one.columns for key in own]
        title = next((key for key in keys if new.find(key)), keys[0])
        fields[title + " " * len(fields) if title in fields else title] = one
    tables = {
        title: pl.concat(
            one.values(columns, at).with_columns(pl.col("node") + int(starts[at]))
            for at, columns in enumerate(earlier)
        )
        for title, one in fields.items()
    }
    given = [
        (key, title)
        for ours, theirs in options.pairs.items()
        for title, one in fields.items()
        if one.is_called(ours) and (key := new.find(theirs))
    ]
    labelled = next((title for title, one in fields.items() if _holds_labels(one, earlier)), None)
    if new.label and labelled and all(new.label != a and labelled != b for a, b in given):
        given.append((new.label, labelled))

    unpaired, extended = set(new.tables), []
    for found in correspond([new.tables, tables], anchors, given) if tables else ():
        parts = [fields.pop(title) for title in found.keys[1]]
        columns = [[key for one in parts for key in one.columns[at]] for at in range(len(earlier))]
        extended.append(Attribute([*columns, found.keys[0]], [*parts[0].recodings, found.recoding]))
        unpaired -= set(found.keys[0])
    extended += [Attribute([*one.columns, []], [*one.recodings, {}]) for one in fields.values()]
    nothing: list[list[str]] = [[] for _ in earlier]
    return extended + [
        Attribute([*nothing, [key]], [{} for _ in graphs]) for key in sorted(unpaired)
    ]


def _holds_labels(one: Attribute, graphs: list[Columns]) -> bool:
    return any(graph.label in keys for graph, keys in zip(graphs, one.columns, strict=True))


def _join_coordinates(schema: list[Attribute]) -> None:
    """Latitude and longitude in two columns are one place, and so is a field that has both."""

    def columns_of(pattern: str) -> list[list[str]]:
        return [
            [
                key
                for one in schema
                for key in one.columns[at]
                if re.match(pattern, plain(short(key)))
            ][:1]
            for at in range(len(schema[0].columns) if schema else 0)
        ]

    place: list[list[str]] = [
        a + b if a and b else [] for a, b in zip(*map(columns_of, COORDINATES), strict=True)
    ]
    parts = [
        one
        for one in schema
        if any(set(a) & set(b) for a, b in zip(one.columns, place, strict=True))
    ]
    if parts:
        schema[:] = [one for one in schema if one not in parts]
        columns = [
            own or [k for one in parts for k in one.columns[at]][:1] for at, own in enumerate(place)
        ]
        schema.append(Attribute(columns, [{} for _ in place]))


def _describe(one: Attribute, graphs: list[Columns], options: FieldOptions) -> None:
    titles = {plain(t): t for keys in one.columns[::-1] if (t := " + ".join(map(short, keys)))}
    # Of three names or more, the shortest must do.
    one.name = (
        " / ".join(reversed(titles.values())) if len(titles) < 3 else min(titles.values(), key=len)
    )
    one.is_label = _holds_labels(one, graphs)
    names = [short(key) for keys in one.columns for key in keys]
    tables = [rows for at, graph in enumerate(graphs) if (rows := one.values(graph, at)).height]
    given = next((kind for name, kind in options.kinds.items() if one.is_called(name)), None)
    if not one.is_label and given in (None, "code"):
        one.form = form_of(names, pl.concat(table["text"] for table in tables))
    one.kind = given or (
        "name" if one.is_label else "code" if one.form else kind_of(names[0], tables)
    )
    found = one.is_label or is_individual(names, one.kind, one.form, tables)
    if any(map(one.is_called, options.individual)) or (
        found and not any(map(one.is_called, options.shared))
    ):
        one.role = INDIVIDUAL


def _name_by_values(schema: list[Attribute], graphs: list[Columns], options: FieldOptions) -> None:
    """Where no header says which text names a record, that with the most distinct values does."""

    def distinct(one: Attribute) -> int:
        return sum(one.values(graph, at)["text"].n_unique() for at, graph in enumerate(graphs))

    texts = [
        one for one in schema if one.kind == "name" and not any(map(one.is_called, options.shared))
    ]
    if texts:
        max(texts, key=distinct).role = INDIVIDUAL


def _check_names(graphs: list[Columns], options: FieldOptions) -> None:
    keys = [key for graph in graphs for key in graph.keys]
    for name, option in (options.named | dict.fromkeys(options.ignore, "ignore")).items():
        if not any(same_key(name, key) for key in keys):
            raise unknown(f"field in fields.{option}", name, set(map(short, keys)))
