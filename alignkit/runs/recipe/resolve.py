"""From a recipe file and overrides to a recipe with every option checked and written out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.registry import Registry, name_of
from alignkit.fields.builtin import DEFAULT
from alignkit.io.readers.options import GRAPH_ROLES, NODE_ROLES, PAIR_ROLES
from alignkit.runs.recipe.files import find_recipe, parse_yaml, read_recipe
from alignkit.runs.recipe.model import COMPONENTS, Choice, Recipe, validated

Overrides = Mapping[str, Any] | Sequence[str]
USER_FILES = (*GRAPH_ROLES, *PAIR_ROLES, *NODE_ROLES, "scores")
#: What fills a slot that the recipe leaves at null, once an option or another component needs it.
STANDBY = {"encoder": "propagation", "noise_handler": "consensus", "pseudo_labeler": "mutual"}


def load_recipe(
    given: str | Path | Mapping[str, Any], overrides: Overrides, registry: Registry
) -> Recipe:
    content = _copied(given) if isinstance(given, Mapping) else read_recipe(find_recipe(given))
    for kind in COMPONENTS:
        if isinstance(content.get(kind), str | type):
            content[kind] = {"name": content[kind]}
    if isinstance(listed := (changes := parse_overrides(overrides)).get("comparators"), str):
        changes["comparators"] = listed.split(",")
    _apply(changes, content)
    if isinstance(listed := content.get("comparators"), list):
        listed = [c for entry in listed for c in (DEFAULT if entry == "builtin" else [entry])]
        listed = [{"name": c} if isinstance(c, str | type) else c for c in listed]
        content["comparators"] = list(map(_named, listed))
    content |= {kind: _named(content[kind]) for kind in COMPONENTS}
    recipe = _with_standbys(validated(Recipe, content), registry)

    if recipe.data.dataset:
        _refuse_own_files(recipe)

    def completed(kind: str, choice: Choice) -> Choice:
        options = validated(registry.load(kind, choice.name).Options, choice.options, kind)
        return Choice(name=choice.name, **options.model_dump(mode="json"))

    complete: dict[str, Any] = {}
    for kind in COMPONENTS:
        choice: Choice | None = getattr(recipe, kind)
        idle = kind == "sampler" and not trains(recipe, registry)
        if choice is None or (idle and choice.name in registry.names(kind) and not choice.options):
            continue  # it will not run, and loading a sampler would import torch
        complete[kind] = completed(kind, choice)
    if recipe.comparators is not None:
        complete["comparators"] = [completed("comparator", c) for c in recipe.comparators]
    return recipe.model_copy(update=complete)


def _copied(value: Any) -> Any:
    """A copy that overrides may change. Objects, such as callbacks, stay the caller's own."""
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def _named(choice: Any) -> Any:
    """A choice whose class, if it gives one, is replaced by a name."""
    if isinstance(choice, dict) and isinstance(choice.get("name"), type):
        return choice | {"name": name_of(choice["name"])}
    return choice


def trains(recipe: Recipe, registry: Registry) -> bool:
    return recipe.encoder is not None and registry.load("encoder", recipe.encoder.name).trainable


def _with_standbys(recipe: Recipe, registry: Registry) -> Recipe:
    """An encoder for a component that reads its scores, and a handler to keep it from bad seeds."""
    encoder, handler = recipe.encoder, recipe.noise_handler
    if encoder is None and (
        registry.load("matcher", recipe.matcher.name).needs_encoder
        or (handler and registry.load("noise_handler", handler.name).revises)
    ):
        encoder = Choice(name=STANDBY["encoder"])
    if encoder and not handler:
        handler = Choice(name=STANDBY["noise_handler"])
    return recipe.model_copy(update={"encoder": encoder, "noise_handler": handler})


def _refuse_own_files(recipe: Recipe) -> None:
    for key in (*USER_FILES, "directed"):
        if getattr(recipe.data, key) is not None:
            raise InputError(
                f"data.{key} does not go with data.dataset, which brings its own graphs and pairs. "
                "Remove one of them; your own files need data.source and data.target."
            )


def parse_overrides(overrides: Overrides) -> dict[str, Any]:
    """Dotted keys and their values, from a mapping or from `KEY=VALUE` words."""
    if isinstance(overrides, Mapping):
        return dict(overrides)
    parsed = {}
    for word in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, text = word.partition("=")
        if not equals or not key:
            raise InputError(f"{word!r} is not an override. Write KEY=VALUE, as in encoder.dim=64.")
        # File names, column names and separators must not be read as YAML.
        of_a_file = key.startswith(("data.", "graphs."))
        verbatim = of_a_file and text != "null" and not text.startswith(("[", "{"))
        parsed[key] = text if verbatim else parse_yaml(text, f"The value of {key}")
    return parsed


def _apply(changes: dict[str, Any], content: dict[str, Any]) -> None:
    if "data.source" in changes or "data.target" in changes:
        changes = {"data.dataset": None} | changes
    elif changes.get("data.dataset"):
        changes = {f"data.{role}": None for role in USER_FILES} | changes
    # A component is swapped before its options are set, whichever was typed first.
    for kind in COMPONENTS:
        default = Recipe.model_fields[kind].default
        content.setdefault(kind, default and default.model_dump())
        for key in (kind, f"{kind}.name"):
            if key in changes:
                choice = changes.pop(key)
                named = None if choice is None else {"name": choice}
                content[kind] = dict(choice) if isinstance(choice, Mapping) else named
        if content[kind] is None and any(key.startswith(f"{kind}.") for key in changes):
            content[kind] = {"name": STANDBY.get(kind)}
    for key, value in changes.items():
        *parents, last = key.split(".")
        section = content
        for parent in parents:
            if section.get(parent) is None:
                section[parent] = {}
            section = section[parent]
            if not isinstance(section, dict):
                raise InputError(f"Cannot set {key}: {parent} takes a value, not further keys.")
        section[last] = value
