"""One run, from a checked recipe to its folder: files -> problem -> training -> matching."""

import gc
import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from alignkit.assembly import Assembly, checked_embeddings, checked_matching
from alignkit.data.options import ROLES
from alignkit.errors import InputError
from alignkit.judging import judge_rounds
from alignkit.problem import Inputs
from alignkit.recipe import Recipe
from alignkit.registry import Registry
from alignkit.run.folder import CHECKPOINT, check_usable, claimed, publishing
from alignkit.run.logs import Logs
from alignkit.run.result import Run, open_run
from alignkit.run.writing import write_results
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
    if detect(recipe.trainer).rank > 0:
        _follow(recipe, objects, registry)
        raise SystemExit(0)  # the results are rank 0's to make
    for failure in registry.failures:
        log.warning("%s", failure)
    check_usable(out, resume)
    inputs = _load(recipe, objects, registry)
    parts = Assembly(recipe, inputs.problem, registry)
    parts.check_memory()
    handler, matcher, encoder = map(parts.build, ("noise_handler", "matcher", "encoder"))
    sampler = parts.build("sampler") if parts.trainable else None

    record = _recorded(recipe)
    with (
        claimed(out, name, resume, record, inputs.hashes) as folder,
        Logs(folder, record) as logs,
    ):
        if sampler is None:
            rounds = recipe.trainer.rounds
            outcome = judge_rounds(encoder, handler, rounds, recipe.seed, logs.rounds)
        else:
            from alignkit.training.fit import fit

            saved = folder / CHECKPOINT
            outcome = fit(
                encoder, sampler, handler, recipe.trainer, recipe.seed, saved, logs.rounds
            )
        logs.rounds(outcome.history)
        embeddings = checked_embeddings(encoder, outcome.judgement)
        del encoder, sampler, handler  # the matcher may need their memory
        if parts.trainable:
            gc.collect()  # Lightning holds the optimiser in a cycle
        matching = checked_matching(matcher, embeddings, outcome.judgement)
        with publishing(folder, record) as staging:
            write_results(
                staging,
                recipe,
                inputs,
                embeddings=embeddings,
                judgement=outcome.judgement,
                matching=matching,
                history=outcome.history,
                resumed_from_step=outcome.resumed_from_step,
                started=started,
            )
        result = open_run(folder)
        logs.results(result)
    return result


def _follow(recipe: Recipe, objects: Mapping[str, Any], registry: Registry) -> None:
    """The part of a rank other than 0 under torchrun or srun. It never touches the folder."""
    if registry.load("encoder", recipe.encoder.name).trainable:
        from alignkit.training.fit import follow

        parts = Assembly(recipe, _load(recipe, objects, registry).problem, registry)
        follow(parts.build("encoder"), parts.build("sampler"), recipe.trainer, recipe.seed)


def _load(recipe: Recipe, objects: Mapping[str, Any], registry: Registry) -> Inputs:
    if recipe.data.dataset:
        from alignkit.datasets import load_dataset

        inputs = load_dataset(recipe.data.dataset, recipe.benchmark, recipe.seed)
    else:
        from alignkit.data.load import load_inputs

        inputs = load_inputs(recipe.data, objects, registry)
    if (answers := objects.get("answers", recipe.data.answers or None)) is not None:
        from alignkit.review.answers import apply_answers

        inputs = apply_answers(inputs, answers, recipe.data, registry)
    problem = inputs.problem
    if recipe.names != "none":
        from alignkit.likeness import build

        problem = replace(problem, likeness=build(problem.source, problem.target, recipe.names))
    if not len(problem.seeds) and not problem.likeness:
        fix = "set names=text" if recipe.names == "none" else "give both graphs' nodes names"
        raise InputError(
            "There are no seeds and no names to start from. "
            f"Give some pairs with --seeds or --trusted, or {fix}."
        )
    return replace(inputs, problem=problem)


def _recorded(recipe: Recipe) -> dict[str, Any]:
    """The recipe as plain values, with paths that hold in any working directory."""
    record = recipe.model_dump(mode="json")
    data = record["data"]
    for role in [*ROLES, "dataset"]:
        if isinstance(given := data.get(role), list):
            data[role] = [str(Path(path).absolute()) for path in given]
        elif given and (role, given) != ("dataset", "demo") and Path(given).exists():
            data[role] = str(Path(given).absolute())
    return record
