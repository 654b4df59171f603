"""From the data that a recipe names to a problem, with its truth beside it."""

import logging
from collections.abc import Mapping
from typing import Any

from alignkit.core.forks import refuse_fork
from alignkit.core.problem import Inputs
from alignkit.core.registry import Registry
from alignkit.runs.recipe import Recipe


def load(recipe: Recipe, objects: Mapping[str, Any], registry: Registry) -> Inputs:
    """`objects` holds what Python passed in place of files, by role."""
    refuse_fork()
    logging.getLogger("alignkit.progress").debug("Reading the inputs.")
    if recipe.data.dataset:
        from alignkit.io.datasets import load_dataset

        inputs = load_dataset(recipe.data.dataset, recipe.benchmark, recipe.seed)
    else:
        from alignkit.io.readers.load import Loader

        loader = Loader(recipe.data, objects, registry)
        if sizes := loader.large_sizes():
            from alignkit.fields.large import room  # which imports Numba

            room.foresee(sizes)
        inputs = loader.inputs()
    if (answers := objects.get("answers", recipe.data.answers or None)) is not None:
        from alignkit.review.answers import apply_answers

        inputs = apply_answers(inputs, answers, recipe.data, registry)
    return inputs
