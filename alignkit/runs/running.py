"""One run into a folder: load, solve, score, save."""

from collections.abc import Mapping
from typing import Any

from alignkit.core import scratch
from alignkit.core.problem import Inputs
from alignkit.results.folder import CHECKPOINT
from alignkit.results.logs import Logs
from alignkit.results.result import Result
from alignkit.results.tables import SCHEMAS
from alignkit.review.evaluation.evaluate import scored
from alignkit.review.evaluation.metrics import seed_metrics
from alignkit.runs.alignment import Alignment, Run
from alignkit.runs.loading import load
from alignkit.runs.saving import Request, write_run
from alignkit.runs.solve import solve
from alignkit.runs.updates.changes import match_changes
from alignkit.runs.updates.previous import Previous
from alignkit.training.launch import detect
from alignkit.training.seed_filtering import Row, TrainingRecord


def run(request: Request, objects: Mapping[str, Any]) -> Run:
    """`objects` holds what Python passed in place of files."""
    recipe, registry = request.recipe, request.registry
    if detect(recipe.trainer).rank > 0:  # it trains and exits, and never touches the folder
        inputs, _, stands = _carried_on(load(recipe, objects, registry), request)
        if stands:
            raise SystemExit(0)  # rank 0 repeats that result, and will not train
        solve(inputs.problem, recipe, registry)
    request.check()
    with scratch.beside(request.out):
        inputs = load(recipe, objects, registry)
    if (devices := detect(recipe.trainer).devices) == 1:
        return run_inputs(request, inputs)
    from alignkit.compute.threads import standing_in_for  # which imports Numba

    with standing_in_for(devices):  # the other ranks' cores are idle outside training
        return run_inputs(request, inputs)


def run_inputs(request: Request, inputs: Inputs, within: tuple[str, str] | None = None) -> Run:
    """`within` names the graphs of a run within a merge, which alone holds the answers."""
    recipe, record = request.recipe, request.recipe.recorded()
    inputs, earlier, stands = _carried_on(inputs, request, answers=not within)
    with request.claim(inputs.hashes) as folder, Logs(folder, record) as logs:
        if earlier and stands:
            found = _repeated(earlier.run, inputs, record)
        else:
            history: list[Row] = []

            def report(training: TrainingRecord) -> None:
                history[:] = _scored_rounds(training, inputs)
                logs.rounds(history)

            found = solve(inputs.problem, recipe, request.registry, folder / CHECKPOINT, report)
            found.history = history
        found.changes = match_changes(earlier, found) if earlier else None
        found.truth = inputs.truth
        found.metrics, found.ranks = scored(found, inputs.truth)
        found.info |= {"dropped": inputs.dropped} | ({"merge_graphs": [*within]} if within else {})
        request.record(found, inputs.hashes, inputs.warnings)
        write_run(folder, found, spent=True)
        logs.results(found)
    return Run.open(folder)


def _carried_on(
    inputs: Inputs, request: Request, answers: bool = True
) -> tuple[Inputs, Previous | None, bool]:
    """The inputs with what the previous run adds, that run, and whether its result stands."""
    if request.previous is None:
        return inputs, None, False
    earlier, record = (
        Previous(Result.open(request.previous), inputs.problem),
        request.recipe.recorded(),
    )
    inputs = earlier.with_answers(inputs) if answers else inputs
    if request.refit:
        return inputs, earlier, False
    inputs = earlier.with_warm_start(inputs, record)
    return inputs, earlier, earlier.stands(inputs.problem, record)


def _scored_rounds(record: TrainingRecord, inputs: Inputs) -> list[Row]:
    """The history with the evaluator's seed F1. It is a copy, since components read the rows."""
    rows = [dict(row) for row in record.history]
    for number, kept in record.kept.items():
        if found := seed_metrics(inputs.problem, kept, inputs.truth):
            rows[number - 1]["seed_f1"] = found["seeds"]["f1"]
    return rows


def _repeated(run: Result, inputs: Inputs, record: dict[str, Any]) -> Alignment:
    """An earlier result that still stands, without what it said of the files that it read."""
    parts = (*SCHEMAS, "history", "scores", "contributions", "model", "encoded", "comparator_state")
    return Alignment(
        **{name: getattr(run, name) for name in parts},
        problem=inputs.problem,
        recipe=record,
        info=run.info | {"warnings": run.info["warnings"][run.info.get("input_warnings", 0) :]},
    )
