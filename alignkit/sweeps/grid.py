"""From `KEY=a,b,c` to one checked recipe for each run."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from alignkit.errors import InputError
from alignkit.recipe import Overrides, load_recipe
from alignkit.recipe.resolve import parse_overrides
from alignkit.registry import Registry

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Trial:
    """One run: the values of the keys that vary, as text, and its resolved recipe."""

    point: dict[str, str]
    recipe: dict[str, Any]

    @property
    def label(self) -> str:
        settings = self.point | {"seed": self.recipe["seed"]}
        return " ".join(f"{key}={value}" for key, value in settings.items())

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.recipe, sort_keys=True).encode()).hexdigest()[:10]

    def folder(self, parent: Path) -> Path:
        """Found by the recipe's hash, so that a run is shared by every grid that holds it."""
        name = re.sub(r"[^\w.=]+", "_", self.label, flags=re.ASCII)[-120:]
        return next(parent.glob(f"*-{self.digest}"), parent / f"{name}-{self.digest}")


def plan(recipe: str | Path | Mapping[str, Any], grid: Overrides, seeds: int) -> list[Trial]:
    """Every combination, with all of the first seed's runs before the second's."""
    axes, count = _axes(grid), seeds
    for key, values in axes.items():
        count *= len(values)
        if not values:
            raise InputError(f"{key} has no value. Give it one or more.")
    if count > MAX_RUNS:
        raise InputError(f"The grid has {count:,} runs, over the limit of {MAX_RUNS:,}.")
    if len(axes.get("seed", ())) > 1:
        raise InputError("To vary the seed, use --seeds N. `seed=` sets the first of them.")

    registry = Registry()
    firsts: dict[str, Trial] = {}
    for combination in product(*axes.values()):
        changes = dict(zip(axes, combination, strict=True))
        point = {key: _text(value) for key, value in changes.items() if len(axes[key]) > 1}
        trial = Trial(point, load_recipe(recipe, changes, registry).model_dump(mode="json"))
        if (twin := firsts.setdefault(trial.digest, trial)) is not trial:
            raise InputError(f"{twin.label} and {trial.label} are the same run. Leave one out.")
    return [
        Trial(first.point, first.recipe | {"seed": first.recipe["seed"] + step})
        for step in range(seeds)
        for first in firsts.values()
    ]


def _axes(grid: Overrides) -> dict[str, list[Any]]:
    if isinstance(grid, Mapping):
        return {k: list(v) if isinstance(v, list | tuple | range) else [v] for k, v in grid.items()}
    axes = {}
    for word in [grid] if isinstance(grid, str) else grid:
        key, equals, text = word.partition("=")
        if key in axes:
            raise InputError(f"{key} is given twice. List its values once, as {key}=a,b.")
        axes[key] = [parse_overrides([key + equals + value])[key] for value in _values(text)]
    return axes


def _values(text: str) -> list[str]:
    """Split at the commas that are outside brackets. A lone comma is a value."""
    values, depth = [""], 0
    for character in text:
        depth += (character in "[{") - (character in "]}")
        if character == "," and not depth:
            values.append("")
        else:
            values[-1] += character
    return [value.strip() for value in values if value.strip()] or [text]


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | Path) else json.dumps(value, default=str)
