"""One run into a folder: load, solve, score, save."""

import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alignkit.core.problem import Inputs
from alignkit.core.registry import Registry
from alignkit.results.folder import CHECKPOINT, check_usable, claimed
from alignkit.results.logs import Logs
from alignkit.results.result import Result
from alignkit.results.tables import SCHEMAS
from alignkit.review.evaluation.evaluate import scored
from alignkit.review.evaluation.metrics import seed_metrics
from alignkit.runs.alignment import Alignment, Run, open_run
from alignkit.runs.loading import load
from alignkit.runs.recipe import Recipe, load_recipe
from alignkit.runs.saving import write_results
from alignkit.runs.solve import solve
from alignkit.runs.updates.changes import counted, match_changes
from alignkit.runs.updates.previous import Previous, check_apart
from alignkit.training.launch import detect
from alignkit.training.seed_filtering import Row, TrainingRecord

log = logging.getLogger("alignkit")


def run(
    recipe: Recipe,
    objects: Mapping[str, Any],
    registry: Registry,
    name: str,
    out: Path | None,
    resume: bool,
    previous: Path | None = None,
    refit: bool = False,
) -> Run:
    """`objects` holds what Python passed in place of files, and `name` starts a new folder's."""
    started = time.monotonic()
    if detect(recipe.trainer).rank > 0:  # it trains and exits, and never touches the folder
        inputs, earlier = _carried_on(load(recipe, objects, registry), recipe, previous, refit)
        if earlier and not refit and earlier.stands(inputs.problem, recipe.recorded()):
            raise SystemExit(0)  # rank 0 repeats that result, and will not train
        solve(inputs.problem, recipe, registry)
    for failure in registry.failures:
        log.warning("%s", failure)
    check_usable(out, resume)
    inputs = load(recipe, objects, registry)
    if (devices := detect(recipe.trainer).devices) == 1:
        return run_inputs(
            inputs, recipe, registry, name, out, resume, previous, started, refit=refit
        )
    from alignkit.compute.threads import standing_in_for  # which imports Numba

    with standing_in_for(devices):  # the other ranks' cores are idle outside training
        return run_inputs(
            inputs, recipe, registry, name, out, resume, previous, started, refit=refit
        )


def run_inputs(
    inputs: Inputs,
    recipe: Recipe,
    registry: Registry,
    name: str,
    out: Path | None,
    resume: bool,
    previous: Path | None = None,
    started: float | None = None,
    *,
    merge_graphs: tuple[str, str] | None = None,
    refit: bool = False,
) -> Run:
    """All that follows the loading, which began at the time `started`.

    `merge_graphs` names the graphs of a run within a merge, which alone holds the answers.
    """
    started, record = started or time.monotonic(), recipe.recorded()
    if previous is not None:
        check_apart(previous, out)
    inputs, earlier = _carried_on(inputs, recipe, previous, refit, answers=not merge_graphs)

    def completed(stored: dict[str, Any]) -> dict[str, Any]:
        return load_recipe(stored, (), registry).recorded()

    with (
        claimed(out, name, resume, record, inputs.hashes, completed) as folder,
        Logs(folder, record) as logs,
    ):
        if earlier and not refit and earlier.stands(inputs.problem, record):
            alignment = _repeated(earlier.run, inputs, record)
        else:
            history: list[Row] = []

            def report(training: TrainingRecord) -> None:
                history[:] = _scored_rounds(training, inputs)
                logs.rounds(history)

            alignment = solve(inputs.problem, recipe, registry, folder / CHECKPOINT, report)
            alignment.history = history
        if earlier:
            alignment.changes = match_changes(earlier, alignment)
            origin = {"folder": str(Path(str(previous)).absolute())}
            alignment.info["previous"] = origin | counted(alignment.changes)
        if merge_graphs:
            alignment.info["merge_graphs"] = list(merge_graphs)
        alignment.truth = inputs.truth
        alignment.metrics, alignment.ranks = scored(alignment, inputs.truth)
        alignment.info |= {
            "warnings": [*inputs.warnings, *alignment.info["warnings"]],
            "input_warnings": len(inputs.warnings),
            "input_hashes": inputs.hashes,
            "dropped": inputs.dropped,
            "seconds": time.monotonic() - started,
        }
        write_results(folder, alignment, alignment.encoded)
        logs.results(alignment)
    return open_run(folder)


def _carried_on(
    inputs: Inputs, recipe: Recipe, previous: Path | None, refit: bool, answers: bool = True
) -> tuple[Inputs, Previous | None]:
    """The inputs with what the run in `previous` adds to them, and that run."""
    if previous is None:
        return inputs, None
    earlier = Previous(open_run(previous), inputs.problem)
    inputs = earlier.with_answers(inputs) if answers else inputs
    return inputs if refit else earlier.with_warm_start(inputs, recipe.recorded()), earlier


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
