"""Evidence that ignores edges: comparators of names and fields, and the model that weighs them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.similarity.builtin import DEFAULT
from alignkit.similarity.contract import Comparator
from alignkit.similarity.names import names_of
from alignkit.similarity.released import OnDemand, build

if TYPE_CHECKING:
    from alignkit.recipe import Recipe

__all__ = ["build", "comparators_of", "names_of", "with_similarities"]


def with_similarities(problem: Problem, recipe: "Recipe", registry: Registry) -> Problem:
    """The problem with its `fields` fitted and its `similarities` on demand, as the recipe asks."""
    if recipe.names == "none" or problem.fields is not None:
        return problem
    # Numba is slow to import, and callers of `names_of` alone need none of it.
    from alignkit.similarity.fitting import fit_fields
    from alignkit.similarity.survey import Survey

    survey = Survey(problem, comparators_of(recipe, registry), recipe.fields)
    overlap = problem.overlap if recipe.overlap is None else recipe.overlap
    fields = fit_fields(survey, overlap) if survey.comparisons else None
    if isinstance(problem.likeness, OnDemand) or not problem.likeness:
        problem = replace(problem, likeness=OnDemand(problem.source, problem.target, recipe.names))
    return replace(problem, fields=fields, warnings=tuple(survey.discovery.warnings))


def comparators_of(recipe: "Recipe", registry: Registry) -> dict[str, Comparator]:
    """Those that the recipe lists, or else the built-in ones."""
    chosen: dict[str, dict] = {}
    if recipe.comparators is not None:
        chosen = {choice.name: choice.options for choice in recipe.comparators}
    else:
        chosen = {name: {} for name in DEFAULT}
    if recipe.names == "semantic":
        chosen.setdefault("meaning", {})
    classes = {name: registry.load("comparator", name) for name in chosen}
    return {name: one(one.Options(**chosen[name])) for name, one in classes.items()}
