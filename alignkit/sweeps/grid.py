"""From `KEY=a,b,c` to one checked recipe for each run."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.io.readers.options import ROLES
from alignkit.runs.recipe import Overrides, load_recipe
from alignkit.runs.recipe.resolve import parse_overrides, trains
from alignkit.sweeps.code import code_hash, packages

MAX_RUNS = 10_000
RECIPE = "recipe"
Recipes = str | Path | Mapping[str, Any] | Sequence[str | Path]


@dataclass(frozen=True)
class Trial:
    """One run: the varied keys' values as text, its resolved recipe, and hashes of all else."""

    point: dict[str, str]
    recipe: dict[str, Any]
    inputs: list[str]
    code: list[str]
    trains: bool

    @property
    def combination(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.point.items())

    @property
    def label(self) -> str:
        return f"{self.combination} seed={self.recipe['seed']}".lstrip()

    @property
    def gpus(self) -> int:
        trainer = self.recipe["trainer"]
        return trainer["devices"] if self.trains and trainer["accelerator"] != "cpu" else 0

    @property
    def digest(self) -> str:
        return _digest([self.recipe, self.inputs])

    def folder(self, parent: Path) -> Path:
        """Found by its digest, so that a run is shared by every grid that holds it."""
        name = re.sub(r"[^\w.=]+", "_", self.label, flags=re.ASCII)[-120:]
        ending = f"{self.digest}-{_digest(self.code)}"
        return next(parent.glob(f"*-{ending}"), parent / f"{name}-{ending}")

    def outdated(self, parent: Path) -> bool:
        """Whether only other code has made this run."""
        return not self.folder(parent).exists() and any(parent.glob(f"*-{self.digest}*"))


class Planner:
    """Resolves combinations of values into runs. Several recipes are the values of `recipe`."""

    def __init__(self, recipes: Recipes, grid: Overrides, seeds: int) -> None:
        self.axes, self.seeds = {RECIPE: listed(recipes)} | _axes(grid), seeds
        for key, values in self.axes.items():
            if not values:
                raise InputError(f"{key} has no value. Give it one or more.")
        if len(self.axes.get("seed", ())) > 1:
            raise InputError("To vary the seed, use --seeds N. `seed=` sets the first of them.")
        self._registry, self._hashed, self._source = Registry(), cache(_hashed), cache(code_hash)

    def check_size(self, combinations: int) -> None:
        if (count := combinations * self.seeds) > MAX_RUNS:
            raise InputError(f"The grid has {count:,} runs, over the limit of {MAX_RUNS:,}.")

    def trial(self, values: dict[str, Any], varied: list[str]) -> Trial:
        """The run of the first seed, given a value for every key."""
        changes = {key: value for key, value in values.items() if key != RECIPE}
        recipe = load_recipe(values[RECIPE], changes, self._registry)
        resolved = recipe.model_dump(mode="json")
        return Trial(
            {key: _text(values[key]) for key in varied},
            resolved,
            [self._hashed(path) for path in _files(resolved["data"])],
            list(map(self._source, packages(resolved, self._registry))),
            trains(recipe, self._registry),
        )

    def repeated(self, firsts: Collection[Trial]) -> list[Trial]:
        """All of the first seed's runs, then the second's."""
        return [
            replace(first, recipe=first.recipe | {"seed": first.recipe["seed"] + step})
            for step in range(self.seeds)
            for first in firsts
        ]


def plan(recipes: Recipes, grid: Overrides, seeds: int) -> list[Trial]:
    """Every combination, for every seed."""
    planner = Planner(recipes, grid, seeds)
    axes, firsts = planner.axes, dict[str, Trial]()
    planner.check_size(prod(map(len, axes.values())))
    varied = [key for key, values in axes.items() if len(values) > 1]
    for combination in product(*axes.values()):
        trial = planner.trial(dict(zip(axes, combination, strict=True)), varied)
        if (twin := firsts.setdefault(trial.digest, trial)) is not trial:
            raise InputError(f"{twin.label} and {trial.label} are the same run. Leave one out.")
    return planner.repeated(firsts.values())


def listed(recipes: Recipes) -> list[Any]:
    """Commas part several recipes, unless a file has that very name."""
    if isinstance(recipes, str) and not Path(recipes).is_file():
        return recipes.split(",")
    return [recipes] if isinstance(recipes, str | Path | Mapping) else list(recipes)


def _digest(identity: object) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:10]


def _files(data: dict[str, Any]) -> list[str]:
    given = [data[role] for role in ROLES if data.get(role)]
    return [path for paths in given for path in (paths if isinstance(paths, list) else [paths])]


def _hashed(path: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check that path.") from error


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
