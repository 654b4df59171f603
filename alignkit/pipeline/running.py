"""One run into a folder: load, solve, score, save."""

import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alignkit.core.registry import Registry
from alignkit.evaluation.evaluate import scored
from alignkit.pipeline.alignment import Run, open_run
from alignkit.pipeline.loading import load
from alignkit.pipeline.saving import write_results
from alignkit.pipeline.solve import solve
from alignkit.recipe import Recipe, load_recipe
from alignkit.results.folder import CHECKPOINT, check_usable, claimed
from alignkit.results.logs import Logs
from alignkit.training.launch import detect

log = logging.getLogger("alignkit")


def run(
    recipe: Recipe,
    objects: Mapping[str, Any],
    registry: Registry,
    name: str,
    out: Path | None,
    resume: bool,
) -> Run:
    """`objects` holds what Python passed in place of files, and `name` starts a new folder's."""
    started = time.monotonic()
    if detect(recipe.trainer).rank > 0:  # it trains and exits, and never touches the folder
        solve(load(recipe, objects, registry).problem, recipe, registry)
    for failure in registry.failures:
        log.warning("%s", failure)
    check_usable(out, resume)
    inputs, record = load(recipe, objects, registry), recipe.recorded()

    def completed(stored: dict[str, Any]) -> dict[str, Any]:
        return load_recipe(stored, (), registry).recorded()

    with (
        claimed(out, name, resume, record, inputs.hashes, completed) as folder,
        Logs(folder, record) as logs,
    ):
        alignment = solve(inputs.problem, recipe, registry, folder / CHECKPOINT, logs.rounds)
        alignment.truth = inputs.truth
        alignment.metrics, alignment.ranks = scored(alignment, inputs.truth)
        alignment.info |= {
            "warnings": [*inputs.warnings, *alignment.info["warnings"]],
            "input_hashes": inputs.hashes,
            "dropped": inputs.dropped,
            "seconds": time.monotonic() - started,
        }
        write_results(folder, alignment, alignment.encoded)
        logs.results(alignment)
    return open_run(folder)
