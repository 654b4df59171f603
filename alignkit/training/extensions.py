"""Builds the Lightning callbacks and loggers that a recipe names."""

from pkgutil import resolve_name
from typing import Any

from pytorch_lightning import Callback
from pytorch_lightning.loggers import Logger

from alignkit.core.errors import InputError
from alignkit.training.options import TrainerOptions


def extensions(options: TrainerOptions) -> tuple[list[Callback], list[Logger]]:
    return (
        [_built(given, "callbacks", Callback) for given in options.callbacks],
        [_built(given, "loggers", Logger) for given in options.loggers],
    )


def _built(given: Any, key: str, base: type) -> Any:
    """A bare name is one of Lightning's own classes; any other is written `module:Class`."""
    if isinstance(given, base):
        return given
    arguments = dict(given) if isinstance(given, dict) else {"name": given}
    # Loggers take a `name` of their own, so the class may stand under `class` instead.
    name = arguments.pop("class" if "class" in arguments else "name", None)
    try:
        if not isinstance(name, str):
            raise TypeError(f"it is no pytorch_lightning {base.__name__}, nor the name of one")
        found = resolve_name(name if ":" in name else f"pytorch_lightning.{key}:{name}")
        if not (isinstance(found, type) and issubclass(found, base)):
            raise TypeError(f"it is no pytorch_lightning {base.__name__}")
        return found(**arguments)
    except Exception as error:
        raise InputError(f"trainer.{key}: cannot use {name or given!r}: {error}.") from error
