"""Turns a table into pairs of ids."""

import polars as pl

from alignkit.io.readers import sssom
from alignkit.io.readers.columns import PAIRS, link_columns, plain
from alignkit.io.readers.edges import missing_field
from alignkit.io.readers.ids import NO_ID
from alignkit.io.readers.table import MISSING, Table

SCHEMA = pl.Schema(
    {
        "source": pl.String,
        "target": pl.String,
        "confidence": pl.Float64,
        "line": pl.UInt32,
        "either_way": pl.Boolean,
    }
)
SAME = r"(?i)^=$|(^|[:#/])(same_?as|exact_?match|equivalent_?(class|property|to)?|equivalence)>?$"


def pairs_of_table(table: Table) -> pl.DataFrame:
    file = table.file
    is_sssom = sssom.is_sssom(table.names or [])
    if is_sssom:
        file.facts["format"] = "SSSOM"
        table = sssom.without_denials(table)
    columns = link_columns(table, PAIRS)
    if "relation" in columns:
        table = only_matches(table, columns["relation"])
    table = _without_refusals(table)

    pairs = pl.DataFrame({end: table.text(columns[end]) for end in ("source", "target")})
    for ids in pairs:
        if ids.has_nulls():
            line = table.lines.filter(ids.is_null())[0]
            raise file.error(missing_field(file, ids.name), line)
    confidence = None
    if "confidence" in columns:
        # Another tool's scores are only ranked, so any scale will do.
        confidence = confidences(table, columns["confidence"], bounded=file.role != "pairs")
    pairs = pairs.with_columns(
        *(sssom.expand(ids, file.prefixes).alias(ids.name) for ids in pairs if file.prefixes),
        confidence=confidence,
        line=table.lines,
        either_way="relation" in columns,
    )
    dashed = (pairs["source"] == NO_ID) | (pairs["target"] == NO_ID)
    file.note(f"rows with {NO_ID!r} for a node, left out", table.lines.filter(dashed))
    return pairs.filter(~dashed)


def only_matches(table: Table, column: int) -> Table:
    """The rows whose relation says that two things are the same."""
    relations = table.text(column).fill_null("")
    same = relations.str.contains(SAME)
    if not same.all():
        other = relations.filter(~same)[0]
        what = "rows whose relation is not an exact match, left out"
        table.file.note(what, table.lines.filter(~same), example=other)
    return table.where(same)


def confidences(table: Table, column: int, bounded: bool) -> pl.Series:
    """Numbers or percentages, null where none is given. If `bounded`, they must be in [0, 1]."""
    text = table.text(column)
    percent = text.str.strip_suffix("%").str.strip_chars().str.replace(",", ".", literal=True)
    numbers = table.numbers(column).fill_null(percent.cast(pl.Float64, strict=False) / 100)
    given = ~text.str.to_lowercase().is_in(MISSING).fill_null(True)
    # Tools that add up floats write 1.0000001.
    right = numbers.is_between(0, 1 + 1e-6) if bounded else numbers.is_finite()
    key = table.file.key("columns")
    cause = f"is not a confidence, which is a number from 0 to 1. Mend it, or leave it out of {key}"
    table.refuse(given & ~right.fill_null(False), text, cause)
    return numbers.fill_nan(None).clip(0, 1) if bounded else numbers.fill_nan(None)


def _without_refusals(table: Table) -> Table:
    """A run's seeds.tsv, and a review sheet, also list pairs that were turned down."""
    names = list(map(plain, table.names or []))
    if "verdict" in names:
        rejected = table.text(names.index("verdict")).eq_missing("rejected")
        table.file.note("rejected seeds, left out", table.lines.filter(rejected))
        table = table.where(~rejected)
    if "answer" in names:
        answers = table.text(names.index("answer")).fill_null("").str.to_lowercase()
        agreed = answers.is_in(["yes", "y", "true", "1"])
        table.file.note("pairs not answered with yes, left out", table.lines.filter(~agreed))
        table = table.where(agreed)
    return table
