"""Why a node got its match: its candidates, and the evidence for one of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.core.pairs import rows_of
from alignkit.results.result import Result
from alignkit.review.evidence import STATUSES
from alignkit.review.findings import Findings

PRINTED = 10  # neighbours of each status and side


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Print it, or read its tables.

    Attributes:
        source: the id that was asked about.
        target: the id that the evidence is for; None if the source has no candidate.
        candidates: the source's match, seeds and ranked candidates, and `target`.
        neighbours: every neighbour of both nodes. An agreeing row holds one from each side, and any
            other row one alone, with its `match`.
    """

    source: str
    target: str | None
    candidates: pl.DataFrame
    neighbours: pl.DataFrame

    def __repr__(self) -> str:
        if self.target is None:
            return f"{self.source} has no match and no candidate."
        pair = self.candidates.row(by_predicate=pl.col("target") == self.target, named=True)
        columns = "rank", "target", "score", "verdict", "confidence", "agreeing", "conflicting"
        candidates = self.candidates.select(*columns, names="name_similarity")
        lines = [f"Candidates for {_titled(pair, 'source')}", *_table(candidates), ""]
        sure = "" if pair["confidence"] is None else f", confidence {pair['confidence']:.3f}"
        lines.append(f"Evidence for {_titled(pair, 'target')}: {pair['verdict']}{sure}")
        for status, meaning in STATUSES.items():
            rows = self.neighbours.filter(status=status)
            shown = rows.filter(pl.int_range(pl.len()).over(pl.col("source").is_null()) < PRINTED)
            lines += ["", f"{status.capitalize()} neighbours: {len(rows):,} ({meaning})"]
            lines += map(_neighbour_line, shown.iter_rows(named=True))
            if len(shown) < len(rows):
                lines.append(f"  and {len(rows) - len(shown):,} more")
        return "\n".join(lines)


def explain(run: Result, source_id: str, target_id: str | None = None) -> Explanation:
    """Explain a pair: by default the source with its match, or else with its best candidate."""
    findings, source_id = Findings(run), str(source_id)
    source = _node(findings, 0, source_id)
    asked = [] if target_id is None else [_node(findings, 1, str(target_id))]
    ranked = run.candidates.filter(source=source_id)
    match, seeds = (rows[rows[:, 0] == source, 1] for rows in (findings.matches, findings.seeds))
    targets = list(
        dict.fromkeys([*asked, *match, *findings.run.nodes(1, ranked["target"]), *seeds])
    )
    pairs = np.array([(source, target) for target in targets], np.int64).reshape(-1, 2)
    candidates = (
        findings.describe(pairs)
        .join(ranked, on=["source", "target"], how="left", maintain_order="left")
        .sort("rank", nulls_last=True, maintain_order=True)
    )
    target = run.problem.target.ids[targets[0]] if targets else None
    return Explanation(source_id, target, candidates, _neighbours(findings, pairs[:1]))


def _node(findings: Findings, side: int, name: str) -> int:
    ids, role = findings.ids[side], ("source", "target")[side]
    if (node := ids.index_of(name)) is not None:
        return node
    if name in findings.ids[1 - side]:
        hint = "It is in the other graph: give the source's id first."
    else:
        alike = ids.filter(ids.str.to_lowercase().str.contains(name.lower(), literal=True))
        nearest = min(alike, key=len, default=None)
        hint = f"Did you mean {nearest!r}?" if nearest else f"Its ids look like {ids[0]!r}."
    raise InputError(f"{name!r} is not a node of the {role} graph. {hint}")


def _neighbours(findings: Findings, pair: Ints) -> pl.DataFrame:
    hoods, graphs = findings.neighbourhoods, (findings.problem.source, findings.problem.target)
    agreeing, others = [], []
    for side, examples in enumerate(hoods.examples(pair)):
        role, partners = ("source", "target")[side], hoods.partners[side][examples.node]
        ends = [examples.node, partners]
        match = rows_of(np.column_stack(ends[::-1] if side else ends), findings.matches)
        table = pl.DataFrame(
            {
                "status": pl.Series(list(STATUSES)).gather(examples.status),
                role: findings.ids[side].gather(examples.node),
                f"{role}_relation": _relations(graphs[side], examples.role),
                "match": findings.ids[1 - side].gather(pl.Series(partners).replace(-1, None)),
                "confidence": pl.Series(np.append(findings.confidence, np.nan)[match]).fill_nan(
                    None
                ),
            }
        )
        agreeing.append(table.filter(status="agreeing").drop("match"))
        others.append(table.filter(pl.col("status") != "agreeing"))
    joined = agreeing[0].with_columns(agreeing[1])
    order = (
        "status",
        "source",
        "source_relation",
        "target",
        "target_relation",
        "match",
        "confidence",
    )
    return (
        pl.concat([joined, *others], how="diagonal")
        .select(order)
        .sort("status", pl.col("source").is_null(), -pl.col("confidence"), maintain_order=True)
    )


def _relations(graph: Graph, roles: Ints) -> pl.Series:
    """Each role in words, with the direction as seen from the pair's node."""
    names = [f": {name}" for name in graph.relations] or [""]
    words = [way + name if graph.directed else None for name in names for way in ("out", "in")]
    return pl.Series(words, dtype=pl.String).gather(roles)


def _neighbour_line(row: dict[str, Any]) -> str:
    ends = {
        side: row[side] + (f" [{relation}]" if (relation := row[f"{side}_relation"]) else "")
        for side in ("source", "target")
        if row[side] is not None
    }
    text = " = ".join(ends.values())
    if len(ends) == 1:
        text = f"of the {next(iter(ends))}: {text}"
    if row["match"] is not None:
        text += f", matched to {row['match']}"
    return f"  {text}" + ("" if row["confidence"] is None else f" ({row['confidence']:.2f})")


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
            cells = [column.name.replace("_", " "), *map(text, column)]
            width = max(map(cell_len, cells))
            columns.append([cell + " " * (width - cell_len(cell)) for cell in cells])
    return ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]
