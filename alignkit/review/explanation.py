"""What `explain` returns, and how it is printed."""

import textwrap
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import polars as pl

from alignkit.results.summary import percent
from alignkit.review.neighbours import STATUSES
from alignkit.review.reasons import NEGLIGIBLE, REST, RIVALS, meaning
from alignkit.review.relations import relation_name

PRINTED = 10  # neighbours of each status and side
VALUE_WIDTH, VALUE_LINES = 38, 4
BAR_WIDTH = 12


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Print it, or read its tables.

    Attributes:
        source: the id that was asked about.
        target: the id that the evidence is for; None if the source has no candidate.
        candidates: the source's match, seeds and ranked candidates, and `target`.
        neighbours: every neighbour of both nodes. An agreeing row holds one from each side, and any
            other row one alone, with its `match`.
        contributions: each `feature` and its share of the pair's `log_odds`, the greatest first.
            Empty if the run has none for this pair.
        fields: the two records, as `field`, `source` and `target`.
        reason: why the source has no match; None if it has one.
        rival_cost: the part of the feature `rivals and calibration` that is due to real rivals.
        rule: the rule that keeps the two apart, if any does.
    """

    source: str
    target: str | None
    candidates: pl.DataFrame
    neighbours: pl.DataFrame
    contributions: pl.DataFrame
    fields: pl.DataFrame
    reason: str | None
    rival_cost: float = 0.0
    rule: str | None = None

    def __repr__(self) -> str:
        if self.target is None:
            lines = [f"{self.source} has no match and no candidate.", *_records(self.fields)]
            return "\n".join(lines)
        pair = self.candidates.row(by_predicate=pl.col("target") == self.target, named=True)
        unmatched = f", which has no match: {self.reason}" if self.reason else ""
        sure = None if pair["verdict"] == "trusted" else pair["confidence"]
        rated = "" if sure is None else f", confidence {percent(sure)}"
        lines = [
            f"Candidates for {_titled(pair, 'source')}{unmatched}",
            *_candidates(self.candidates, has_edges=len(self.neighbours) > 0),
            "",
            f"Evidence for {_titled(pair, 'target')}: {pair['verdict']}{rated}",
            *_records(self.fields),
            *(
                ["", f"The rule {self.rule} keeps these two apart."]
                if self.rule
                else _contributions(self.contributions, self.rival_cost, pair["verdict"])
            ),
            *_neighbours(self.neighbours),
        ]
        return "\n".join(lines)


def _candidates(candidates: pl.DataFrame, has_edges: bool) -> list[str]:
    name = pl.col("target_name")
    in_id = pl.col("target").str.replace_all("_", " ").str.contains(name, literal=True)
    # Cut off, so that no probability is rounded up to 1.
    numbers = pl.col("score", "confidence").mul(1000).round(6).floor() / 1000
    short = name.str.replace(f"^(.{{{VALUE_WIDTH}}}).+", "${1}…")
    table = candidates.with_columns(numbers, name=pl.when(~in_id).then(short))
    counts = ("agreeing", "conflicting") if has_edges else ()
    return _table(table.select("rank", "target", "name", "score", "verdict", "confidence", *counts))


def _records(fields: pl.DataFrame) -> list[str]:
    rows: list[tuple[str, ...]] = []
    for row in fields.iter_rows():
        cells = (textwrap.wrap(text or "", VALUE_WIDTH, max_lines=VALUE_LINES) for text in row)
        rows += zip_longest(*cells, fillvalue="")
    return ["", *_table(pl.DataFrame(rows, fields.schema, orient="row"))] if rows else []


def _contributions(table: pl.DataFrame, rival_cost: float, verdict: str) -> list[str]:
    if verdict in ("trusted", "answered no"):
        return ["", "This pair was settled before the run, so the model did not decide it."]
    if table.is_empty():
        return ["", "The run holds no shares of the log-odds for this pair."]
    shares = [*table.filter(pl.col("feature") != REST).rows(), (RIVALS, rival_cost)]
    shown = [(feature, value) for feature, value in shares if abs(value) >= NEGLIGIBLE]
    total, final = sum(value for _, value in shares), float(table["log_odds"].sum())
    largest = max(abs(value) for _, value in shares)
    rows = [
        (feature, f"{value:+6.2f}", "+-"[value < 0] * round(BAR_WIDTH * abs(value) / largest))
        for feature, value in shown
    ]
    rows.append(("total", f"{total:+6.2f}", ""))
    frame = pl.DataFrame(rows, ["feature", "log-odds", " "], orient="row")
    lines = ["", "Why: each feature's share of the log-odds, for (+) and against (-)"]
    lines += _table(frame)
    if abs(final - total) >= NEGLIGIBLE:
        lines.append(f"  Calibration turns this total into {final:+.2f}.")
    meanings = [f"  {feature}: {text}" for feature, _ in shown if (text := meaning(feature))]
    return [*lines, "", *meanings] if meanings else lines


def _neighbours(neighbours: pl.DataFrame) -> list[str]:
    lines: list[str] = []
    for status, sense in STATUSES.items() if len(neighbours) else ():
        rows = neighbours.filter(status=status)
        shown = rows.filter(pl.int_range(pl.len()).over(pl.col("source").is_null()) < PRINTED)
        lines += ["", f"{status.capitalize()} neighbours: {len(rows):,} ({sense})"]
        lines += map(_neighbour_line, shown.iter_rows(named=True))
        if len(shown) < len(rows):
            lines.append(f"  and {len(rows) - len(shown):,} more")
    return lines


def _neighbour_line(row: dict[str, Any]) -> str:
    ends = {
        side: row[side] + _role(row[f"{side}_relation"])
        for side in ("source", "target")
        if row[side] is not None
    }
    text = " = ".join(ends.values())
    if len(ends) == 1:
        text = f"of the {next(iter(ends))}: {text}"
    if row["match"] is not None:
        text += f", matched to {row['match']}"
    return f"  {text}" + ("" if row["confidence"] is None else f" ({percent(row['confidence'])})")


def _role(role: str | None) -> str:
    way, colon, relation = (role or "").partition(": ")
    return f" [{way}{colon}{relation_name(relation)}]" if way else ""


def _titled(pair: dict[str, Any], side: str) -> str:
    name = pair[f"{side}_name"]
    return pair[side] if name in (None, pair[side]) else f"{pair[side]} ({name})"


def _table(frame: pl.DataFrame) -> list[str]:
    """Aligned lines, without the columns that are empty."""
    from rich.cells import cell_len

    def text(cell: object) -> str:
        return "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)

    columns = []
    for column in frame:
        if column.count():
            cells = [column.name, *map(text, column)]
            width = max(map(cell_len, cells))
            columns.append([cell + " " * (width - cell_len(cell)) for cell in cells])
    return ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]
