"""Which code a run would execute, so that a sweep repeats the runs of code that has changed."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.jobs.code import source_hash
from alignkit.runs.recipe.model import COMPONENTS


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


def code_hash(package: str) -> str:
    if package == "__main__" or find_spec(package) is None:
        raise InputError(
            "A sweep's runs are processes of their own, which cannot import a class that a script "
            "or notebook defines. Move it to a module."
        )
    return source_hash(package)
