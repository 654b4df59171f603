"""The one path from a problem to its alignment: compare, encode, match, decide."""

import logging
import time
from dataclasses import replace
from pathlib import Path

from alignkit.compute.allocator import release_freed_memory
from alignkit.core.contracts import recording_reads
from alignkit.core.errors import InputError
from alignkit.core.forks import refuse_fork
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.model.verdict import decide
from alignkit.results.summary import cautions, summarise
from alignkit.results.tables import build_tables
from alignkit.results.unmatched import unmatched_parts
from alignkit.runs.alignment import Alignment
from alignkit.runs.comparing import models_of, with_similarities
from alignkit.runs.encoding import encode, follow
from alignkit.runs.factory import ComponentFactory, checked_matching
from alignkit.runs.recipe import Recipe
from alignkit.runs.unused import unread_options, unused_for_names
from alignkit.search import SparseScores
from alignkit.training.launch import detect
from alignkit.training.seed_filtering import Log

progress = logging.getLogger("alignkit.progress")


def solve(
    problem: Problem,
    recipe: Recipe,
    registry: Registry,
    checkpoint: Path | None = None,
    log: Log | None = None,
) -> Alignment:
    """Align in memory. Only a `checkpoint` is written, and `log` hears of each round."""
    refuse_fork()
    started = time.monotonic()
    problem = _prepared(problem, recipe, registry)
    parts = ComponentFactory(recipe, problem, registry)
    if detect(recipe.trainer).rank > 0:
        follow(parts)
        raise SystemExit(0)  # the results are rank 0's to make
    parts.check_memory()
    with recording_reads(parts.options("matcher")) as read:
        matcher = parts.build("matcher")
        embeddings, record = encode(parts, checkpoint, log)
        progress.debug("Matching.")
        matching = checked_matching(matcher, embeddings, record.judgement)
    release_freed_memory()  # what threads have freed is of no use to this one
    verdict = decide(problem, record.judgement, matching)

    scores, probabilities = matching.scores, matching.probabilities
    if matching.score_kind == "probability" and isinstance(scores, SparseScores):
        probabilities = scores
    model, warnings = matching.model, [*record.judgement.warnings, *matching.warnings]
    if problem.fields is not None:
        model = {**(model or {}), "fields": problem.fields.parameters}
    warnings += problem.warnings
    warnings += unread_options(parts, {"matcher": read}) + unused_for_names(recipe)
    summary = summarise(problem, matching, verdict)
    warnings += cautions(summary, problem, matching)
    state = None if problem.fields is None else problem.fields.state
    info = {
        "summary": summary,
        "warnings": list(dict.fromkeys(warnings)),
        "score_kind": matching.score_kind,
        "plugins": parts.origins(),
        **models_of(state),
        "input_hashes": {},
        "dropped": {},
        "resumed_from_step": record.resumed_from_step,
        "seconds": time.monotonic() - started,
    }
    return Alignment(
        folder=None,
        problem=problem,
        recipe=recipe.recorded(),
        **build_tables(problem, scores, verdict),
        **unmatched_parts(problem, verdict.matches, scores, probabilities),
        info=info,
        history=record.history,
        scores=scores,
        contributions=matching.contributions,
        model=None if model is None else dict(model),
        encoded=embeddings,
        comparator_state=state,
    )


def _prepared(problem: Problem, recipe: Recipe, registry: Registry) -> Problem:
    if recipe.names != "none":
        progress.debug("Comparing names and fields.")
    problem = with_similarities(problem, recipe, registry)
    named = problem.fields is not None or problem.similarities
    if recipe.encoder and not len(problem.seeds) and not named:
        fix = "set names=text" if recipe.names == "none" else "give both graphs' nodes names"
        raise InputError(
            f"There are no seeds and no names for the encoder {recipe.encoder.name} to start from. "
            f"Give some pairs with --seeds or --trusted, or {fix}. The recipe robust needs "
            "neither, and its matches.tsv can then serve as the seeds."
        )
    return problem if recipe.overlap is None else replace(problem, overlap=recipe.overlap)
