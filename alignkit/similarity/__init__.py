"""Similarities that ignore edges: of names, of literals and of numeric features."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.scores import Similarity
from alignkit.similarity.names import names_of

if TYPE_CHECKING:
    from alignkit.recipe import Recipe

__all__ = ["build", "names_of", "with_similarities"]


def with_similarities(problem: Problem, recipe: "Recipe", registry: Registry) -> Problem:
    """The problem with the similarities that the recipe asks for."""
    if recipe.names == "none" or problem.similarities:
        return problem
    return replace(problem, likeness=build(problem.source, problem.target, recipe.names))


def build(
    source: Graph, target: Graph, names: Literal["text", "semantic"]
) -> dict[str, Similarity]:
    """Similarities in [0, 1], each under its key if both graphs have something to compare.

    The keys are `names`, `meaning` (with `semantic`), `literals` and `features`.
    """
    # Numba is slow to import, and callers of `names_of` alone need none of it.
    from alignkit.similarity.attributes import feature_likeness, literal_likeness
    from alignkit.similarity.meaning import meaning_likeness
    from alignkit.similarity.spelling import spelling_likeness

    tables = names_of(source), names_of(target)
    shape = source.size, target.size
    found = {
        "names": spelling_likeness(shape, *tables),
        "meaning": meaning_likeness(shape, *tables) if names == "semantic" else None,
        "literals": literal_likeness(source, target),
        "features": feature_likeness(source, target),
    }
    return {key: similarity for key, similarity in found.items() if similarity is not None}
