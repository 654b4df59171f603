"""Uses what a finished run has trained: to start another run from, or as an encoder."""

from pathlib import Path
from typing import Any

import numpy as np

from alignkit.core.errors import InputError
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.results.folder import CHECKPOINT, FREE_KEYS, flattened
from alignkit.results.result import Result
from alignkit.runs.comparing import with_similarities
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe

#: The parts of a recipe on which a checkpoint depends.
TRAINED = ("encoder", "noise_handler", "sampler", "pseudo_labeler", "trainer", "seed")


def checkpoint_to_start_from(parts: ComponentFactory) -> Path | None:
    """That of `trainer.from_run`, once it is clear that this run would have trained the same."""
    if not parts.recipe.trainer.from_run:
        return None
    run = _trained(folder := Path(parts.recipe.trainer.from_run).expanduser())
    old = flattened(load_recipe(run.recipe, (), Registry()).recorded())
    new = flattened(parts.recipe.recorded())
    free = FREE_KEYS | {"trainer.from_run"}
    changes = [
        f"{key} was {old.get(key)!r} and is now {new.get(key)!r}"
        for key in old | new
        if key.split(".")[0] in TRAINED and key not in free and old.get(key) != new.get(key)
    ]
    if not _same(run.problem, parts.problem):
        changes.insert(0, "the graphs or the seeds differ")
    if changes:
        raise InputError(
            f"Cannot start from the run in {folder}: {'; '.join(changes[:5])}. "
            f"Use {folder / 'recipe.yaml'} as the recipe, or leave out trainer.from_run."
        )
    return folder / CHECKPOINT


def load_encoder(run: Any) -> Any:
    """The `TrainableEncoder` that a run, or the run in a folder, matched with.

    It is on the CPU, in evaluation mode, with the run's last anchors.
    """
    import torch

    from alignkit.training import checkpoint

    stored, registry = _trained(folder := Path(getattr(run, "folder", run))), Registry()
    recipe = load_recipe(stored.recipe, (), registry)
    problem = with_similarities(stored.problem, recipe, registry)
    encoder = ComponentFactory(recipe, problem, registry).build("encoder")
    state = checkpoint.load(folder / CHECKPOINT) or {}
    state = state.get("best") or state
    encoder.load_state_dict(state["encoder"])
    with torch.no_grad():
        encoder.set_anchors(state["judgement"]["weights"])
    return encoder.eval()


def _trained(folder: Path) -> Result:
    run = Result.open(folder)
    if not (folder / CHECKPOINT).is_file():
        raise InputError(f"{folder} has no {CHECKPOINT}. Only a recipe that trains writes one.")
    return run


def _same(old: Problem, new: Problem) -> bool:
    def arrays(problem: Problem) -> list[Any]:
        edges = [part for g in problem.graphs for part in (g.ids, g.heads, g.tails, g.kinds)]
        return [*edges, problem.seeds.pairs, problem.seeds.trusted]

    return all(map(np.array_equal, arrays(old), arrays(new)))
