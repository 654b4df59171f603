"""The tables of a run, in the user's ids: how they are built, written and read back."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.model.verdict import DIGITS, Verdict
from alignkit.search import Scores, SparseScores
from alignkit.search.scores import places

CANDIDATES = 10
_NUMBERS = {"confidence": pl.Float64, "score": pl.Float64, "rank": pl.Int64, "entity": pl.Int64}
_PAIR = {"source": pl.String(), "target": pl.String()}
SCHEMAS = {
    "matches": pl.Schema(_PAIR | {"confidence": pl.Float64()}),
    "candidates": pl.Schema(_PAIR | {"score": pl.Float64(), "rank": pl.Int64()}),
    "seeds": pl.Schema(
        _PAIR | {"confidence": pl.Float64(), "verdict": pl.String(), "suggestion": pl.String()}
    ),
    "unmatched": pl.Schema(
        dict.fromkeys(("graph", "node", "reason", "candidate"), pl.String())
        | {"confidence": pl.Float64()}
    ),
}


def build_tables(problem: Problem, scores: Scores, verdict: Verdict) -> dict[str, Any]:
    """The tables, and their rows by node number, under the names that `Result` has for them."""
    sources, targets = (g.id_column for g in (problem.source, problem.target))

    def named(pairs: Ints, **columns: Any) -> pl.DataFrame:
        ends = {"source": sources.gather(pairs[:, 0]), "target": targets.gather(pairs[:, 1])}
        return pl.DataFrame(ends | columns)

    best = by_node = _candidates(problem, scores)
    ranks = problem.source.id_ranks
    best = best.select(_rising(ranks[best.sources]))
    ends = np.c_[best.sources, best.targets]
    candidates = named(ends, score=best.values, rank=places(ranks[best.sources]) + 1)
    seeds = named(
        problem.seeds.pairs,
        confidence=verdict.seed_confidence,
        verdict=np.where(
            problem.seeds.trusted, "trusted", np.where(verdict.kept, "kept", "rejected")
        ),
        suggestion=targets.gather(
            pl.Series(_suggestions(problem, by_node, verdict)).replace(-1, None)
        ),
    )
    order = surest_first(verdict.confidence, ranks[verdict.matches[:, 0]])
    return {
        "matches": named(verdict.matches[order], confidence=verdict.confidence[order]),
        "match_pairs": verdict.matches[order],
        "candidates": candidates,
        "candidate_pairs": ends,
        "seeds": seeds.sort("confidence", "source", "target"),
    }


def surest_first(confidence: Floats, ranks: Ints) -> Ints:
    """The order of `rounded` confidences, with NaN last, and among equals that of the `ranks`."""
    steps = np.rint(np.nan_to_num(1 - confidence, nan=2) * 10**DIGITS).astype(np.int64)
    return np.argsort(steps << 32 | ranks)


def _rising(ranks: Ints) -> Ints:
    """A stable `argsort`, in a tenth of its time."""
    return np.sort(ranks.astype(np.int64) << 32 | np.arange(len(ranks))) & 0xFFFFFFFF


def _candidates(problem: Problem, scores: Scores) -> SparseScores:
    spare = int(np.bincount(problem.forbidden[:, 0]).max(initial=0))
    best = scores.top(CANDIDATES + spare, problem.free(0), problem.free(1))
    if not spare:
        return best
    return best.select(~among(np.c_[best.sources, best.targets], problem.forbidden)).top(CANDIDATES)


def _suggestions(problem: Problem, best: SparseScores, verdict: Verdict) -> Ints:
    """(M,) for a rejected seed, its source's match or else its best other candidate; or -1."""
    rejected = problem.seeds.pairs[~verdict.kept]
    best = best.select(np.isin(best.sources, rejected[:, 0]))
    best = best.select(~among(np.c_[best.sources, best.targets], rejected)).top(1)
    partner = np.full(problem.source.size, -1)
    partner[best.sources] = best.targets
    partner[verdict.matches[:, 0]] = verdict.matches[:, 1]
    return np.where(verdict.kept, -1, partner[problem.seeds.pairs[:, 0]])


def write_table(path: Path, table: pl.DataFrame) -> None:
    table.write_csv(path, separator="\t", quote_style="never")


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_table(path: Path, rows: int | None) -> pl.DataFrame:
    """A table that must be whole, and have `rows` rows if that is known."""
    content = path.read_bytes()
    names = content[: content.find(b"\n")].decode("utf-8-sig").split()
    types = {name: _NUMBERS.get(name.removeprefix("previous_"), pl.String) for name in names}
    table = pl.read_csv(content, separator="\t", quote_char=None, schema_overrides=types)
    if rows not in (None, len(table)):
        raise ValueError(f"it has {len(table):,} rows, and run.json says {rows:,}")
    if not content.endswith(b"\n"):
        raise ValueError("its last row is cut short")
    return table
