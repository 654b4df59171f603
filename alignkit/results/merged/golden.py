"""Golden records: one value for each entity and field, and where each came from."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from alignkit.core.errors import InputError, unknown
from alignkit.io.readers.dates import as_date
from alignkit.io.readers.nodes import PLACEHOLDERS
from alignkit.results.merged.graph import MergedGraph
from alignkit.results.merged.schema import GoldenField, completed

RULES = ("commonest", "longest", "all", "prefer:GRAPH,...", "newest:COLUMN,...")
#: In place of a field's name: every field that has no rule of its own.
ANY_FIELD = "*"
SEPARATOR = " | "
SAMPLED = 1_000  # the values that show whether a column holds dates
PROVENANCE = pl.Schema(
    {"entity": pl.Int64}
    | dict.fromkeys(("field", "value", "graph", "node", "column"), pl.String)
    | dict.fromkeys(("chosen", "disputed"), pl.Boolean)
)
_RECORD = ("entity", "graph", "node")

value = pl.col("value")


class Golden(NamedTuple):
    """`records` has `entity` and a column for each field. `provenance` has a row for each value."""

    records: pl.DataFrame
    provenance: pl.DataFrame


def golden_records(merged: MergedGraph, rules: Mapping[str, str]) -> Golden:
    """`rules` gives one of `RULES` for a field, which any of its columns may name."""
    values = merged.values.filter(~value.str.strip_chars().str.to_lowercase().is_in(PLACEHOLDERS))
    cells = values.partition_by("graph", "key", as_dict=True)
    present = {name: sorted(key for graph, key in cells if graph == name) for name in merged.graphs}
    fields = completed(merged.schema, present)
    chosen = {_field(name, fields).name: rule for name, rule in rules.items() if name != ANY_FIELD}
    records = merged.nodes.select(pl.col("entity").cast(pl.Int64))
    provenance = [PROVENANCE.to_frame()]
    for field in fields:
        rule = chosen.get(field.name, rules.get(ANY_FIELD, "commonest"))
        offers = pl.concat(_offers(cells, graph, own) for graph, own in field.columns.items())
        offers = _decided(offers, _merits(rule, offers, merged, fields, cells), rule == "all")
        taken = offers.filter("chosen").group_by("entity").agg(value.str.join(SEPARATOR))
        taken = taken.rename({"value": field.name})
        records = records.join(taken, "entity", "left", maintain_order="left")
        provenance.append(offers.with_columns(field=pl.lit(field.name))[PROVENANCE.names()])
    return Golden(records, pl.concat(provenance).sort("entity", maintain_order=True))


def _field(name: str, fields: list[GoldenField]) -> GoldenField:
    found = [f for f in fields if f.name == name] or [f for f in fields if f.is_called(name)]
    if not found:
        raise unknown("field", name, [field.name for field in fields])
    if len(found) > 1:
        raise InputError(f"{name} is a column of {' and '.join(f.name for f in found)}. Name one.")
    return found[0]


def _offers(cells: Mapping[tuple, pl.DataFrame], graph: str, columns: list[str]) -> pl.DataFrame:
    """What each record of a graph says. `gist` is the same for two spellings of one value."""
    rows = pl.concat(cells[graph, column] for column in columns).rename({"key": "column"})
    if len(columns) > 1 and not any("://" in column for column in columns):
        parts = value.str.join(" "), pl.col("column").unique(maintain_order=True).str.join(" + ")
        rows = rows.group_by(_RECORD, maintain_order=True).agg(*parts)
    text = value.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "").str.to_lowercase()
    words = text.str.extract_all(r"[\pL\pM\pN]+[+#]*")
    number = value.str.contains(r"^-?(0|[1-9]\d{0,14})(\.\d+)?$")
    gist = pl.coalesce(
        pl.lit(_moments(rows["value"]) if _moments(rows["value"][:SAMPLED]).count() else None),
        pl.when(number).then(value.cast(pl.Float64, strict=False).cast(pl.String)),
        pl.when(text.str.contains(r"\pL")).then(words.list.sort().list.join(" ")),
        words.list.join("").replace("", None),
        value,
    )
    return rows.select(*_RECORD, "column", value, gist=gist).cast({"entity": pl.Int64})


def _moments(texts: pl.Series) -> pl.Series:
    """Dates, with any time of day, as text that sorts; null for other values."""
    time = texts.str.extract(r"[T ](\d?\d:\d\d(?::\d\d(?:\.\d+)?)?)").str.replace(r"^\d:", "0$0")
    return as_date(texts) + time.fill_null("").str.replace(r"^[0:.]+$", "")


def _merits(
    rule: str,
    offers: pl.DataFrame,
    merged: MergedGraph,
    fields: list[GoldenField],
    cells: Mapping[tuple, pl.DataFrame],
) -> pl.Series:
    """How well each offer does under a rule. More is better, and null is worst."""
    kind, _, listed = rule.partition(":")
    names = listed.split(",") if listed else []
    if rule in ("commonest", "all"):
        return pl.zeros(offers.height, eager=True)
    if rule == "longest":
        return offers["value"].str.len_chars()
    if kind == "prefer" and names:
        for name in set(names) - set(merged.graphs):
            raise InputError(f"{rule}: {unknown('graph', name, merged.graphs)}")
        return offers["graph"].replace_strict({n: -names.index(n) for n in names}, default=None)
    if kind == "newest" and names:
        dates = pl.concat(_dates(_field(name, fields), cells) for name in names)
        latest = dates.group_by("graph", "node").agg(pl.col("date").max())
        return offers.join(latest, ["graph", "node"], "left", maintain_order="left")["date"]
    raise unknown("rule", rule, RULES)


def _dates(field: GoldenField, cells: Mapping[tuple, pl.DataFrame]) -> pl.DataFrame:
    tables = [cells[graph, column] for graph, own in field.columns.items() for column in own]
    dates = pl.concat(rows.select("graph", "node", date=_moments(rows["value"])) for rows in tables)
    if not dates["date"].count():
        raise InputError(
            f"newest needs a column of dates, and {field.name} holds such as "
            f"{tables[0]['value'][0]!r:.60}. Name another."
        )
    return dates


def _decided(offers: pl.DataFrame, merits: pl.Series, keep_all: bool) -> pl.DataFrame:
    """The offers, best first, with `chosen` and `disputed`. The default rule breaks every tie."""
    record, votes = pl.col("record"), pl.col("votes")
    offers = offers.with_columns(merit=merits).with_row_index("record")
    offers = offers.with_columns(record.first().over("graph", "node"))
    offers = offers.with_columns(votes=record.n_unique().over("entity", "gist"))
    order = [
        pl.col("merit"),
        votes,
        pl.col("gist").str.len_chars(),
        value.str.contains(r"^\d{4}-\d\d-\d\d"),  # a date that nobody can misread
        pl.len().over("entity", "value"),
        value.str.contains(r"\p{Lu}") & value.str.contains(r"\p{Ll}"),  # not HALL or hall
        value.str.len_bytes(),  # with its accents
    ]
    falling = [False, *[True] * len(order), False, False]
    offers = offers.sort("entity", *order, value, record, descending=falling, nulls_last=True)
    first = pl.struct("entity", "gist") if keep_all else pl.col("entity")
    lacked = votes < record.n_unique().over("entity")
    return offers.with_columns(chosen=first.is_first_distinct(), disputed=lacked).with_columns(
        pl.col("disputed").any().over("entity")
    )
