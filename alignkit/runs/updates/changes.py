"""changes.tsv: the matches that were added, removed or changed since an earlier run, and why."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.pairs import unshared
from alignkit.core.problem import Problem
from alignkit.results.result import Result
from alignkit.runs.updates.previous import Previous

CHANGES = ("added", "removed", "changed")
ANEW = "estimated anew"


def match_changes(previous: Previous, now: Result) -> pl.DataFrame:
    """A row for each source node whose match is not what it was."""
    before = previous.run.matches.rename(lambda n: n if n == "source" else f"previous_{n}")
    table = (
        now.matches.join(before, "source", "full", coalesce=True)
        .filter(pl.col("target").ne_missing(pl.col("previous_target")))
        .with_columns(change=kind_of_change(pl.col("previous_target"), pl.col("target")))
    )
    problem, (sources, targets) = now.problem, previous.revisions
    source = now.nodes(0, table["source"])
    target, earlier = (now.nodes(1, table[name]) for name in ("target", "previous_target"))

    def touched(in_source: Mask, in_target: Mask) -> Mask:
        """Which rows name such a node. The place after the last stands for no node."""
        in_target = np.append(in_target, False)
        return np.append(in_source, False)[source] | in_target[target] | in_target[earlier]

    moved = [np.zeros(size + 1, np.float32) for size in problem.shape]
    moved[0][source] = moved[1][target] = moved[1][earlier] = 1
    near = [
        graph.adjacency @ own[:-1] > 0 for graph, own in zip(problem.graphs, moved, strict=True)
    ]
    had_match = table["previous_target"].is_not_null().to_numpy()
    trusted, forbidden, doubted = map(
        partial(_differing, previous), _given(previous.run.problem), _given(problem)
    )
    reasons = {
        "node removed": (source < 0) | (had_match & (earlier < 0)),
        "answer or trusted pair": touched(*_nodes(problem, np.r_[trusted, forbidden])),
        "new node": touched(sources.backward < 0, targets.backward < 0),
        "seeds changed": touched(*_nodes(problem, doubted)),
        "values changed": touched(sources.new_values, targets.new_values),
        "edges changed": touched(sources.new_edges, targets.new_edges),
        "target taken": np.isin(earlier, target[target >= 0]),
        "a neighbour's match changed": touched(*near),
    }
    columns = "change", "source", "target", "confidence", "previous_target", "previous_confidence"
    return table.select(*columns, reason=first_reason(reasons)).sort("change", "source")


def kind_of_change(before: pl.Expr, now: pl.Expr) -> pl.Expr:
    added, removed, changed = map(pl.lit, CHANGES)
    return (
        pl.when(before.is_null()).then(added).when(now.is_null()).then(removed).otherwise(changed)
    )


def first_reason(reasons: Mapping[str, Mask]) -> pl.Series:
    return pl.Series(np.select(list(reasons.values()), list(reasons), ANEW), dtype=pl.String)


def counted(changes: pl.DataFrame) -> dict[str, int]:
    return {kind: int((changes["change"] == kind).sum()) for kind in CHANGES}


def _given(problem: Problem) -> list[Ints]:
    seeds = problem.seeds
    return [seeds.pairs[seeds.trusted], problem.forbidden, seeds.pairs[~seeds.trusted]]


def _differing(previous: Previous, old: Ints, now: Ints) -> Ints:
    """The pairs that only one of the two runs was given."""
    old = previous.moved(old)
    return unshared(now, old[(old >= 0).all(1)])


def _nodes(problem: Problem, pairs: Ints) -> list[Mask]:
    return [np.bincount(pairs[:, side], minlength=n) > 0 for side, n in enumerate(problem.shape)]
