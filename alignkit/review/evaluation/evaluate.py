"""Score a finished run, or any tool's file of pairs, against pairs known to be right."""

import logging
from typing import Any

import numpy as np
import polars as pl
from pydantic import ValidationError, create_model

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError, unknown
from alignkit.core.graph import Graph
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Seeds, Truth, no_pairs
from alignkit.core.registry import Registry
from alignkit.fields.names import folded, names_of
from alignkit.io.readers.load import Loader, read_pair_ids
from alignkit.io.readers.options import DataOptions, Reading
from alignkit.results.result import Result
from alignkit.review.evaluation import metrics as evaluation
from alignkit.review.evaluation.sample import as_sample
from alignkit.search import SparseScores

log = logging.getLogger("alignkit")
ENDS = ["source", "target"]


def evaluate(result: Any, test: Any, **reading: Any) -> dict[str, Any]:
    """What metrics.json would hold for a `Result`, or for any tool's pairs."""
    score = _score_run if isinstance(result, Result) else _score_pairs
    return score(result, test, Registry(), _options(reading))


def _options(reading: dict[str, Any]) -> DataOptions:
    fields: dict[str, Any] = {
        f"{role}_{name}": (field.annotation, field)
        for role in ("pairs", "test")
        for name, field in Reading.model_fields.items()
    }
    for key in reading.keys() - fields.keys():
        raise unknown("option", key, fields)
    try:
        return create_model("Options", __base__=DataOptions, **fields)(**reading)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"data.{first['loc'][0]}: {first['msg']}.") from None


def _score_run(run: Result, test: Any, registry: Registry, data: DataOptions) -> dict[str, Any]:
    problem = run.problem
    loader = Loader(data, {"test": test}, registry)
    loader.graphs = dict(zip(ENDS, problem.graphs, strict=True))
    known = loader.pairs("test").select("u", "v").to_numpy().astype(np.int64)
    file, matches = loader.files["test"], run.pairs(run.matches)
    wrong = loader.non_matches("test")
    found = matches[~among(matches, problem.seeds.pairs[problem.seeds.trusted])]
    sample = as_sample(file, among(found, known), among(found, wrong), len(known) + len(wrong))
    for warning in file.warnings:
        log.warning("%s", warning)
    if sample:
        return sample
    seen = among(known, problem.seeds.pairs)
    if seen.all():
        raise InputError("No test pair is left to score once the run's seeds are taken out.")
    if seen.any():
        log.warning(f"{seen.sum():,} test pairs were seeds of the run and are not scored.")
    truth = Truth(test=known[~seen], known=known, wrong=wrong)
    return scored(run, truth)[0]


def scored(run: Result, truth: Truth) -> tuple[dict[str, Any], Floats]:
    """The metrics of a result, and the ranks behind them."""
    problem, confidence = run.problem, run.matches["confidence"].to_numpy()
    ranks = evaluation.rank_test_pairs(problem, run.scores, truth.test)
    if not len(truth.known):
        return {}, ranks
    kept = ~among(problem.seeds.pairs, run.pairs(run.seeds.filter(verdict="rejected")))
    matches = run.pairs(run.matches)
    denied = among(matches, truth.wrong)
    metrics = evaluation.evaluate(problem, truth, ranks, matches, confidence, kept, denied)
    if run.recipe["names"] != "none" and len(truth.test) and len(named := _equal_names(problem)):
        right = int(among(named, truth.known).sum())
        metrics["equal_names"] = evaluation.precision_recall(right, len(named), len(truth.known))
    return metrics, ranks


def _equal_names(problem: Problem) -> Ints:
    """The pairs that have a name in common which no other node has: the method to beat."""
    sides = (
        names_of(graph).select("node", folded(pl.col("text"))).unique().unique("text", keep="none")
        for graph in problem.graphs
    )
    pairs = next(sides).join(next(sides), on="text").select("node", "node_right").unique()
    return pairs.to_numpy().astype(np.int64)


def _score_pairs(given: Any, test: Any, registry: Registry, data: DataOptions) -> dict[str, Any]:
    """Every row is a claimed match for precision, and a candidate for the ranks."""
    loader = Loader(data, {"test": test}, registry)
    right, file = loader.pair_ids("test"), loader.files["test"]
    claimed = _oriented(read_pair_ids(given, "pairs", registry, data), right)
    right = _oriented(right, claimed).unique(ENDS)
    claimed = claimed.group_by(ENDS).agg(pl.max("confidence"))
    _refuse_unrelated(claimed, right)
    wrong = (
        _oriented(file.non_matches, claimed).unique(ENDS) if len(file.non_matches) else right[:0]
    )
    keys = claimed.select(ENDS).to_struct()
    yes, no = (keys.is_in(t.select(ENDS).to_struct().implode()).to_numpy() for t in (right, wrong))
    if sample := as_sample(file, yes, no, len(right) + len(wrong)):
        log.warning("%s", file.warnings[-1])
        return sample

    both = pl.concat([right.select(ENDS), claimed.select(ENDS)])
    numbers = (both.select(pl.all().rank("dense")).to_numpy() - 1).astype(np.int64)
    known, pairs = numbers[: len(right)], numbers[len(right) :]
    none = no_pairs()[:, 0]
    source, target = (Graph(ids.unique().sort().to_list(), none, none, none) for ids in both)
    problem = Problem(source, target, Seeds(no_pairs(), none > 0, np.empty(0)))
    given_scores = claimed["confidence"]
    values = given_scores.fill_null(strategy="min").fill_null(1).to_numpy()
    scores = SparseScores(problem.shape, pairs[:, 0], pairs[:, 1], values)
    ranks = evaluation.rank_test_pairs(problem, scores, known)
    metrics = evaluation.evaluate(
        problem, Truth(known, known), ranks, pairs, values.clip(0, 1), none > 0, no
    )
    if given_scores.has_nulls() or not given_scores.is_between(0, 1).all():
        del metrics["matches"]["ece"]
    return metrics


def _oriented(pairs: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """owl:sameAs holds either way round, so such a row is turned to agree with the other file."""

    def fits(ends: list[str]) -> pl.Expr:
        found = (
            pl.col(end).is_in(others[side].implode()) for end, side in zip(ends, ENDS, strict=True)
        )
        return pl.any_horizontal(found)

    turn = pl.when(pl.col("either_way") & fits(ENDS[::-1]) & ~fits(ENDS))
    return pairs.with_columns(
        source=turn.then("target").otherwise("source"),
        target=turn.then("source").otherwise("target"),
    )


def _refuse_unrelated(claimed: pl.DataFrame, right: pl.DataFrame) -> None:
    """A score of zero would hide that the two files spell or order their ids differently."""
    if right.is_empty():
        raise InputError("The test file holds no pairs.")
    for end, other in ENDS, ENDS[::-1]:
        if len(claimed) and not claimed[end].is_in(right[end].implode()).any():
            hint = f"They have {claimed[end][0]!r} and {right[end][0]!r}; spell the ids alike."
            if claimed[other].is_in(right[end].implode()).any():
                hint = "The columns look swapped: add data.pairs_columns=target,source."
            raise InputError(f"The pairs and the test pairs share no {end} id. {hint}")
