"""Turns a table into pairs of ids, and sets apart those that it marks as non-matches."""

import polars as pl

from alignkit.io import curies
from alignkit.io.readers import sssom
from alignkit.io.readers.columns import NO, PAIRS, YES, link_columns, plain
from alignkit.io.readers.edges import missing_field
from alignkit.io.readers.ids import NO_ID
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import MISSING, SAMPLED, Table

SCHEMA = pl.Schema(
    {
        "source": pl.String,
        "target": pl.String,
        "confidence": pl.Float64,
        "line": pl.UInt32,
        "either_way": pl.Boolean,
    }
)
SAME = (
    r"(?i)^=$|(^|[:#/])(same_?as|exact_?match|equivalent_?(class|property|to)?|equivalence)>?$"
    r"|(^|\.)EquivRelation$"
)
DIFFERENT = r"(?i)(^|[:#/])different_?from>?$"
_UNSURE = (*MISSING, "?", "unsure", "maybe", "unknown")


def pairs_of_table(table: Table) -> pl.DataFrame:
    file = table.file
    is_sssom = sssom.is_sssom(table.names or [])
    if is_sssom:
        file.facts["format"] = "SSSOM"
        file.prefixes = file.prefixes or sssom.external_prefixes(file)
        table = sssom.with_two_terms(table)
    columns = link_columns(table, PAIRS)
    if "relation" in columns:
        table = only_matches(table, columns["relation"], f"{SAME}|{DIFFERENT}")
    table = _without_rejected(table)
    verdicts = _verdicts(table, columns) & (~sssom.denials(table) if is_sssom else True)
    undecided = verdicts.is_null()
    file.note("pairs marked neither yes nor no, left out", table.lines.filter(undecided))
    table, verdicts = table.where(~undecided), verdicts.drop_nulls()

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
        *(curies.expand(curies.without_brackets(ids), file.prefixes) for ids in pairs),
        confidence=confidence,
        line=table.lines,
        either_way="relation" in columns,
        match=verdicts,
    )
    dashed = (pairs["source"] == NO_ID) | (pairs["target"] == NO_ID)
    file.note(f"rows with {NO_ID!r} for a node, left out", table.lines.filter(dashed))
    return without_non_matches(file, pairs.filter(~dashed))


def without_non_matches(file: InputFile, pairs: pl.DataFrame) -> pl.DataFrame:
    """Moves the rows whose `match` is false, or whose score says as much, to `file.non_matches`."""
    absent = {name: None for name in SCHEMA if name not in pairs.columns}
    match, pairs = pairs["match"], pairs.with_columns(**absent).select(SCHEMA.names()).cast(SCHEMA)
    scores = pairs["confidence"]
    # Among a tool's graded scores, 0 is only the lowest prior. Among ones, it is a label.
    binary = scores.drop_nulls().unique().sort().to_list() == [0, 1]
    if binary or file.role not in ("seeds", "pairs"):
        match &= scores.ne_missing(0)
    if match.all():
        return pairs
    file.non_matches, pairs = pairs.filter(~match), pairs.filter(match)
    fate = (
        "which will not be matched"
        if file.role in ("seeds", "trusted")
        else "left out of the true pairs"
    )
    file.note(f"pairs marked as non-matches, {fate}", file.non_matches["line"])
    if file.role == "test":
        undisputed = pairs.join(
            file.non_matches, ["source", "target"], "anti", maintain_order="left"
        )
        file.note("pairs marked both yes and no, left out", pairs.height - undisputed.height)
        return undisputed
    return pairs


def only_matches(table: Table, column: int, wanted: str = SAME) -> Table:
    """The rows whose relation is about two things being the same."""
    relations = table.text(column).fill_null("")
    same = relations.str.contains(wanted)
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


def _without_rejected(table: Table) -> Table:
    """A run's seeds.tsv also lists the seeds that it rejected, which is only its opinion."""
    names = list(map(plain, table.names or []))
    if "verdict" not in names:
        return table
    rejected = table.text(names.index("verdict")).eq_missing("rejected")
    table.file.note("rejected seeds, left out", table.lines.filter(rejected))
    return table.where(~rejected)


def _verdicts(table: Table, columns: dict[str, int]) -> pl.Series:
    """Whether each row is a match; null where the file leaves that open."""
    file, names = table.file, list(map(plain, table.names or []))
    verdicts = pl.repeat(True, table.cells.height, eager=True)
    if "relation" in columns:
        verdicts = ~table.text(columns["relation"]).str.contains(DIFFERENT)
    column = columns.get("match", names.index("answer") if "answer" in names else None)
    if column is None:
        _point_out_labels(table, columns)
        return verdicts
    texts, numbers = table.text(column), table.numbers(column).fill_nan(None)
    words = texts.str.to_lowercase().fill_null("")
    # Splink's clerical scores are graded, and some tools write -1 for no.
    yes = words.is_in(YES) | numbers.is_between(0.5, 1, "right").fill_null(False)
    no = words.is_in(NO) | numbers.is_between(-1, 0.5, "left").fill_null(False)
    unsure = words.is_in(_UNSURE) | numbers.eq_missing(0.5)
    cause = f"in {table.title(column)} is neither yes nor no. Write 1 or 0, or leave it blank"
    table.refuse(~(yes | no | unsure), texts, cause)
    file.facts["columns"]["match"] = table.title(column)
    return (verdicts & yes).set(unsure, None)


def _point_out_labels(table: Table, columns: dict[str, int]) -> None:
    """A column of yes and no under an unknown name may as well mean `checked` or `is_wrong`."""
    for at in sorted(set(range(min(table.width, 50))) - set(columns.values())):
        if table.cells.dtypes[at].is_nested():
            continue
        words = set(table.head(SAMPLED).raw(at).str.strip_chars().str.to_lowercase().drop_nulls())
        if words <= {*YES, *NO, "0", "1"} and words & {*NO, "0"} and words & {*YES, "1"}:
            ends = ",".join(f"{meaning}:{column + 1}" for meaning, column in columns.items())
            table.file.warn(
                f"{shown(table.title(at))} holds yes and no, and is not used. If it says which "
                f"rows are matches, set {table.file.key('columns')}={ends},match:{at + 1}."
            )
