"""What is installed: components, recipes and data sets."""

from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.registry import KINDS, Entry, Registry
from alignkit.io.datasets import describe
from alignkit.runs.recipe import bundled_recipes


def catalogue() -> dict[str, list[Any]]:
    """What `alignkit list --json` prints. `failures` names the plugins that cannot be used."""
    registry = Registry()
    found: dict[str, list[Any]] = {f"{kind}s": [] for kind in KINDS}
    failures = list(registry.failures)
    for kind in KINDS:
        for entry in registry.entries(kind):
            try:
                found[f"{kind}s"].append(_describe(entry))
                registry.load(kind, entry.name)  # refuses a name that two plugins claim
            except InputError as error:
                failures.append(str(error))
    found["recipes"] = [
        {"name": name, "summary": _heading(path.read_text(encoding="utf-8"))}
        for name, path in bundled_recipes().items()
    ]
    found["datasets"] = [{"name": name, "summary": line} for name, line in describe().items()]
    return found | {"failures": list(dict.fromkeys(failures))}


def _describe(entry: Entry) -> dict[str, Any]:
    component = entry.load()
    schema = component.Options.model_json_schema() if hasattr(component, "Options") else {}
    return {
        "name": entry.name,
        "package": entry.package,
        "summary": (component.__doc__ or "").strip().partition("\n")[0],
        "options": {
            name: {"default": field.get("default"), "help": field.get("description", "")}
            for name, field in schema.get("properties", {}).items()
        },
    }


def _heading(recipe: str) -> str:
    """A recipe's first comment that is not the command that runs it."""
    comments = (line.strip("# ") for line in recipe.splitlines() if line.startswith("#"))
    return next((line for line in comments if line and "alignkit " not in line), "")
