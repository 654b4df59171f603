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
from alignkit.runs.alignment import Alignment, Run, open_run
from alignkit.runs.loading import load
from alignkit.runs.recipe import Recipe, load_recipe
from alignkit.runs.saving import write_results
from alignkit.runs.solve import solve
from alignkit.runs.updates.changes import counted, match_changes
from alignkit.runs.updates.previous import Previous, check_apart
from alignkit.training.launch import detect

log = logging.getLogger("alignkit")


def run(
    recipe: Recipe,
    objects: Mapping[str, Any],
    registry: Registry,
    name: str,
    out: Path | None,
    resume: bool,
    previous: Path | None = None,
) -> Run:
    """`objects` holds what Python passed in place of files, and `name` starts a new folder's."""
    started = time.monotonic()
    if detect(recipe.trainer).rank > 0:  # it trains and exits, and never touches the folder
        solve(load(recipe, objects, registry).problem, recipe, registry)
    for failure in registry.failures:
        log.warning("%s", failure)
    check_usable(out, resume)
    inputs = load(recipe, objects, registry)
    return run_inputs(inputs, recipe, registry, name, out, resume, previous, started)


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
    carry_answers: bool = True,
) -> Run:
    """All that follows the loading, which began at the time `started`.

    A merge turns `carry_answers` off, since it has settled which earlier answers still hold.
    """
    started, record, earlier = started or time.monotonic(), recipe.recorded(), None
    if previous is not None:
        check_apart(previous, out)
        earlier = Previous(open_run(previous), inputs.problem)
        inputs = earlier.with_answers(inputs) if carry_answers else inputs
        inputs = earlier.with_warm_start(inputs, record)

    def completed(stored: dict[str, Any]) -> dict[str, Any]:
        return load_recipe(stored, (), registry).recorded()

    with (
        claimed(out, name, resume, record, inputs.hashes, completed) as folder,
        Logs(folder, record) as logs,
    ):
        if earlier and earlier.stands(inputs.problem, record):
            alignment = _repeated(earlier.run, inputs, record)
        else:
            alignment = solve(inputs.problem, recipe, registry, folder / CHECKPOINT, logs.rounds)
        if earlier:
            alignment.changes = match_changes(earlier, alignment)
            origin = {"folder": str(Path(str(previous)).absolute())}
            alignment.info["previous"] = origin | counted(alignment.changes)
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


def _repeated(run: Result, inputs: Inputs, record: dict[str, Any]) -> Alignment:
    """An earlier result that still stands, without what it said of the files that it read."""
    parts = (*SCHEMAS, "history", "scores", "contributions", "model", "encoded")
    return Alignment(
        **{name: getattr(run, name) for name in parts},
        problem=inputs.problem,
        recipe=record,
        info=run.info | {"warnings": run.info["warnings"][run.info.get("input_warnings", 0) :]},
    )
