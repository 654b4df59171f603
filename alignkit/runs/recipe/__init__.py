"""Recipes: YAML files that say which data, components and options a run uses."""

from alignkit.runs.recipe.files import bundled_recipes
from alignkit.runs.recipe.model import Recipe
from alignkit.runs.recipe.resolve import Overrides, load_recipe

__all__ = ["Overrides", "Recipe", "bundled_recipes", "load_recipe"]
