"""Finds the settings that had no effect on a run."""

from collections.abc import Mapping

from alignkit.core.contracts import Options
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import Recipe
from alignkit.training.seed_filtering import TrainingRecord


def unused_settings(
    parts: ComponentFactory, reads: Mapping[str, set[str]], record: TrainingRecord
) -> list[str]:
    """Warnings for what differs from its default. `reads` has the options that were read."""
    recipe, warnings = parts.recipe, []
    own_sampler = recipe.sampler.name != Recipe.model_fields["sampler"].default.name
    if not parts.trainable:
        idle = [f"trainer.{key}" for key in _changed(recipe.trainer)]
        used = ["trainer.accelerator", *["trainer.rounds"] * bool(recipe.encoder)]
        idle = [key for key in idle if key not in used]
        idle += ["sampler"] * own_sampler + ["pseudo_labeler"] * bool(recipe.pseudo_labeler)
        idle += ["data.validation"] * bool(recipe.data.validation)
        if idle:
            warnings.append(f"Not used, since this recipe trains nothing: {', '.join(idle)}.")
    elif record.resumed_from_step:  # an earlier process may have used any of them
        return []
    elif own_sampler and not record.sampled:
        warnings.append(
            f"The sampler {recipe.sampler.name!r} was not used: the encoder never draws from it."
        )
    return warnings + unread_options(parts, reads)


def unread_options(parts: ComponentFactory, reads: Mapping[str, set[str]]) -> list[str]:
    warnings = []
    for kind, read in reads.items():
        # Whatever copies or dumps the options takes them all at once.
        unread = [] if "__dict__" in read else _changed(parts.options(kind))
        if keys := ", ".join(f"{kind}.{key}" for key in unread if key not in read):
            name = getattr(parts.recipe, kind).name
            warnings.append(f"Not used, since the {kind} {name!r} never read them: {keys}.")
    return warnings


def unused_for_names(recipe: Recipe) -> list[str]:
    """A warning for the keys on fields and meaning that the recipe's `names` leaves idle."""
    idle = [f"meaning.{key}" for key in _changed(recipe.meaning)]
    if recipe.names == "none":
        idle += [f"fields.{key}" for key in _changed(recipe.fields)]
        idle += ["comparators"] * bool(recipe.comparators)
    else:
        semantic = recipe.names == "semantic" or recipe.comparators is not None
        idle = [key for key in idle if key != "meaning.synonyms" and not semantic]
    return [f"Not used, since names={recipe.names}: {', '.join(idle)}."] * bool(idle)


def _changed(options: Options) -> list[str]:
    fields = type(options).model_fields.items()
    defaults = {key: field.get_default(call_default_factory=True) for key, field in fields}
    return [key for key, default in defaults.items() if vars(options)[key] != default]
