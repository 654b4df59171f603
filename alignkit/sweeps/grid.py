"""From `KEY=a,b,c` to one checked recipe for each run."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.io.readers.options import ROLES
from alignkit.runs.recipe import Overrides, load_recipe
from alignkit.runs.recipe.resolve import parse_overrides
from alignkit.sweeps.code import packages, source_hash

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Trial:
    """One run: the varied keys' values as text, its resolved recipe, and hashes of all else."""

    point: dict[str, str]
    recipe: dict[str, Any]
    inputs: list[str]
    code: list[str]

    @property
    def label(self) -> str:
        settings = self.point | {"seed": self.recipe["seed"]}
        return " ".join(f"{key}={value}" for key, value in settings.items())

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

    registry, hashed, source = Registry(), cache(_hashed), cache(source_hash)
    firsts: dict[str, Trial] = {}
    for combination in product(*axes.values()):
        changes = dict(zip(axes, combination, strict=True))
        point = {key: _text(value) for key, value in changes.items() if len(axes[key]) > 1}
        resolved = load_recipe(recipe, changes, registry).model_dump(mode="json")
        inputs = [hashed(path) for path in _files(resolved["data"])]
        trial = Trial(point, resolved, inputs, list(map(source, packages(resolved, registry))))
        if (twin := firsts.setdefault(trial.digest, trial)) is not trial:
            raise InputError(f"{twin.label} and {trial.label} are the same run. Leave one out.")
    return [
        replace(first, recipe=first.recipe | {"seed": first.recipe["seed"] + step})
        for step in range(seeds)
        for first in firsts.values()
    ]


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
