"""Which code a run would execute, so that a sweep repeats the runs of code that has changed."""

import hashlib
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.runs.recipe.model import COMPONENTS

SUFFIXES = (".py", ".so", ".pyd")


def packages(recipe: Mapping[str, Any], registry: Registry) -> list[str]:
    """The top-level packages of the core and of every plugin that a resolved recipe may call."""
    chosen = {kind: [recipe[kind]["name"]] for kind in COMPONENTS if recipe.get(kind)}
    if not recipe["data"]["dataset"]:
        chosen["reader"] = registry.names("reader")
    if recipe["comparators"] is not None:
        chosen["comparator"] = [choice["name"] for choice in recipe["comparators"]]
    elif recipe["names"] != "none":
        chosen["comparator"] = registry.names("comparator")
    modules = {"alignkit"}
    for kind, names in chosen.items():
        modules |= {name for name in names if ":" in name}  # a class given as module:Class
        for entry in registry.entries(kind):
            if entry.name in names:
                target = entry.target
                modules |= {entry.package, target if isinstance(target, str) else target.__module__}
    return sorted({module.partition(":")[0].partition(".")[0] for module in modules})


def source_hash(package: str) -> str:
    """A SHA-256 of the code in a package or a lone module."""
    digest = hashlib.sha256()
    if package == "__main__" or (spec := find_spec(package)) is None:
        raise InputError(
            "A sweep's runs are processes of their own, which cannot import a class that a script "
            "or notebook defines. Move it to a module."
        )
    folders = spec.submodule_search_locations
    files = [path for folder in folders or () for path in Path(folder).rglob("*")]
    for path in sorted(files) if folders else [Path(str(spec.origin))]:
        if path.suffix in SUFFIXES and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()
