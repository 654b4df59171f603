"""The nodes that got no match, each with its best candidate and the reason."""

from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.pairs import among
from alignkit.core.problem import SIDES, Problem
from alignkit.fields.disjointness import DISJOINT, SLIP, contradicted
from alignkit.model.assignment import LEAST_CONFIDENCE
from alignkit.model.verdict import rounded
from alignkit.results.tables import SCHEMAS, surest_first
from alignkit.search import Scores, SparseScores

#: Candidates tie if the second has this share of the first's probability,
TIE_RATIO = 0.8
#: and the first has this much: a crowd of hopeless candidates is no tie.
TIE_PROBABILITY = 0.1


def unmatched_table(
    problem: Problem, matches: Ints, scores: Scores, probabilities: SparseScores | None
) -> pl.DataFrame:
    """For each graph, the nearest misses first. Without `probabilities` the confidence is null."""
    return unmatched_parts(problem, matches, scores, probabilities)["unmatched"]


def unmatched_parts(
    problem: Problem, matches: Ints, scores: Scores, probabilities: SparseScores | None
) -> dict[str, Any]:
    """That table, and its rows by node number, under the names that `Result` has for them."""
    turned = None if probabilities is None else probabilities.transposed()
    enough = _enough(problem, matches, probabilities)
    ours, our_pairs = _of_side(problem, 0, matches, scores, probabilities, enough)
    theirs, their_pairs = _of_side(problem, 1, matches, scores.transposed(), turned, enough)
    table = pl.concat(one.cast(SCHEMAS["unmatched"]) for one in (ours, theirs))
    return {"unmatched": table, "unmatched_pairs": np.r_[our_pairs, their_pairs]}


def _enough(problem: Problem, matches: Ints, probabilities: SparseScores | None) -> float:
    """The probability above which a pair is not too weak: an even chance, or the weakest match's.

    A matcher that chooses by score, or a verdict on a seed, can pass over such a pair.
    """
    found = matches[~among(matches, problem.seeds.pairs)]
    weakest = 0.5 if probabilities is None else probabilities.at(*found.T).min(initial=0.5)
    return max(float(weakest), LEAST_CONFIDENCE)


def _of_side(
    problem: Problem,
    side: int,
    matches: Ints,
    scores: Scores,
    probabilities: SparseScores | None,
    enough: float,
) -> tuple[pl.DataFrame, Ints]:
    ends = [side, 1 - side]
    ids, other_ids = (problem.graphs[end].id_column for end in ends)
    single = np.bincount(matches[:, side], minlength=len(ids)) == 0
    forbidden = problem.forbidden[:, ends]
    spare = int(np.bincount(forbidden[:, 0]).max(initial=0))
    best = scores.top(2 + spare, single, problem.free(1 - side))
    best = best.select(~among(np.c_[best.sources, best.targets], forbidden)).top(2)

    is_first = np.diff(best.sources, prepend=-1) > 0
    first, second = best.select(is_first), best.select(~is_first)
    leader = np.searchsorted(first.sources, second.sources)
    tied = np.zeros(len(first), bool)
    if probabilities is None:
        confidence = np.full(len(first), np.nan)
        tied[leader] = second.values == first.values[leader]
    else:
        confidence = rounded(probabilities.at(first.sources, first.targets).clip(0))
        runner_up = probabilities.at(second.sources, second.targets)
        tied[leader] = runner_up >= TIE_RATIO * confidence[leader]
        tied &= confidence >= TIE_PROBABILITY
    taken = np.isin(first.targets, matches[:, 1 - side])
    pairs = np.c_[first.sources, first.targets][:, ends]
    ruled_out = ~taken & (confidence > SLIP / 2)
    ruled_out[ruled_out] = contradicted(problem.graphs, pairs[ruled_out], matches)
    reasons = {
        DISJOINT: ruled_out,
        "tie": tied,
        "candidate taken": taken,
        "passed over": confidence > enough,
    }
    words = pl.Series([*reasons, "too weak", "no candidate"])
    reason = np.select(list(reasons.values()), list(range(len(reasons))), len(reasons))
    nodes, row = np.flatnonzero(single), np.full(len(ids), -1)
    row[first.sources], confidence = np.arange(len(first)), np.r_[confidence, np.nan]
    nodes = nodes[surest_first(confidence[row[nodes]], problem.graphs[side].id_ranks[nodes])]
    candidates = np.r_[first.targets, -1][rows := row[nodes]]
    found = {
        "graph": SIDES[side],
        "node": ids.gather(nodes),
        "reason": words.gather(np.r_[reason, len(words) - 1][rows]),
        "candidate": other_ids.gather(pl.Series(candidates).replace(-1, None)),
        "confidence": pl.Series(confidence[rows], nan_to_null=True),
    }
    return pl.DataFrame(found), np.c_[nodes, candidates][:, ends].astype(np.int32)
