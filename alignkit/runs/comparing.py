"""Fits the evidence of names and fields that a recipe asks for."""

from dataclasses import replace

import numpy as np

from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.fields.builtin import DEFAULT
from alignkit.fields.contract import Comparator
from alignkit.fields.whole_nodes import OnDemand
from alignkit.runs.recipe import Recipe

MANY_SEEDS = 200  # with these, matchers learn more from the edges than from neighbours' names


def with_similarities(problem: Problem, recipe: Recipe, registry: Registry) -> Problem:
    """The problem with its `fields` fitted and its `similarities` on demand, as the recipe asks."""
    if recipe.names == "none" or problem.fields is not None:
        return problem
    from alignkit.fields.model import FittedFields  # Numba is slow to import

    survey = survey_of(problem, recipe, registry)
    overlap = problem.overlap if recipe.overlap is None else recipe.overlap
    fields = (
        FittedFields(problem, survey, recipe.fields.types, overlap) if survey.comparisons else None
    )
    if isinstance(problem.likeness, OnDemand) or not problem.likeness:
        problem = replace(problem, likeness=OnDemand(problem.source, problem.target, recipe.names))
    return replace(problem, fields=fields, warnings=tuple(survey.warnings))


def survey_of(problem: Problem, recipe: Recipe, registry: Registry) -> "Survey":
    from alignkit.fields.outside import Across, Ranked
    from alignkit.fields.survey import Survey

    given = {} if isinstance(problem.likeness, OnDemand) else dict(problem.likeness)
    if problem.outside is not None:
        given["outside scores"] = Ranked(problem.outside)
    return Survey(
        list(problem.graphs),
        [False, False],
        problem.seeds.pairs + np.array([0, problem.shape[0]]),
        comparators_of(recipe, registry),
        recipe.fields,
        {name: Across(similarity, problem.shape) for name, similarity in given.items()},
        len(problem.seeds) < MANY_SEEDS and all(len(graph.heads) for graph in problem.graphs),
    )


def comparators_of(recipe: Recipe, registry: Registry) -> dict[str, Comparator]:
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
