"""Finds plugins through the `alignkit` entry-point group, built-in or not."""

import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pluggy

from alignkit.core import hooks
from alignkit.core.errors import InputError, unknown

KINDS = (
    "encoder",
    "sampler",
    "noise_handler",
    "pseudo_labeler",
    "matcher",
    "comparator",
    "reader",
    "writer",
)
#: Classes that Python passed in place of a name, and that may have no module to be imported from.
_GIVEN: dict[str, type] = {}


def name_of(component: type) -> str:
    """The name under which any registry of this process finds a class that no plugin offers."""
    name = f"{component.__module__}:{component.__qualname__}"
    _GIVEN[name] = component
    return name


@dataclass(frozen=True)
class Entry:
    """One name that a plugin offers."""

    kind: str
    name: str
    package: str
    target: type | str
    version: str | None = None

    def load(self) -> Any:
        try:
            return resolve_name(self.target) if isinstance(self.target, str) else self.target
        except Exception as error:
            raise InputError(
                f"The {self.kind} {self.name!r} of {self.package} failed to import: {error!r}. "
                "Repair or uninstall that plugin."
            ) from error


class Registry:
    """The names on offer. A broken plugin is reported in `failures` and costs only its own."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self._entries: dict[str, dict[str, list[Entry]]] = {k: defaultdict(list) for k in KINDS}
        # pluggy's own loader would stop at the first plugin that fails.
        for point, version in _installed(tuple(map(_stamp, sys.path))):
            try:
                offered = _offers(point, version)
            except Exception as error:
                self.failures.append(f"The plugin {point.module} failed to load: {error!r}")
                continue
            for entry in offered:
                self._entries[entry.kind][entry.name].append(entry)

    def entries(self, kind: str) -> list[Entry]:
        return [entry for name in self.names(kind) for entry in self._entries[kind][name]]

    def names(self, kind: str) -> list[str]:
        return sorted(self._entries[kind])

    def load(self, kind: str, name: str) -> Any:
        """The class registered under a name, or the one that `module:Class` names."""
        if ":" in name:
            return _class_at(kind, name)
        claims = self._entries[kind].get(name)
        if not claims:
            raise InputError(" ".join([str(unknown(kind, name, self.names(kind))), *self.failures]))
        if len(claims) > 1:
            rivals = " and ".join(entry.package for entry in claims)
            raise InputError(f"{rivals} both offer the {kind} {name!r}. Rename or uninstall one.")
        return claims[0].load()

    def origin(self, kind: str, name: str) -> dict[str, str | None]:
        """The package behind a component, and the version of its distribution if it has one."""
        claims = self._entries[kind].get(name) or [Entry(kind, name, name.partition(":")[0], name)]
        return {"name": name, "package": claims[0].package, "version": claims[0].version}


def _class_at(kind: str, name: str) -> Any:
    try:
        found = _GIVEN.get(name) or resolve_name(name)
    except Exception as error:
        raise InputError(
            f"The {kind} {name!r} cannot be imported: {error!r}. Put its module on PYTHONPATH, "
            "or pass the class itself from Python."
        ) from error
    bases = {base.__name__ for base in getattr(found, "__mro__", ())}
    if (wanted := kind.title().replace("_", "")) not in bases:
        raise InputError(f"{name} cannot be the {kind}: it is no subclass of alignkit.{wanted}.")
    return found


def _stamp(folder: str) -> tuple[str, int]:
    """It changes when something is installed there."""
    try:
        return folder, Path(folder).stat().st_mtime_ns
    except OSError:
        return folder, 0


@lru_cache(1)
def _installed(stamps: object) -> list[tuple[EntryPoint, str | None]]:
    """Each plugin with its version. To find them takes a look at every installed package."""
    points = entry_points(group="alignkit")
    versions = {dist: dist.version for dist in {point.dist for point in points} if dist}
    return [(point, versions[point.dist] if point.dist else None) for point in points]


def _offers(point: EntryPoint, version: str | None) -> list[Entry]:
    manager = pluggy.PluginManager("alignkit")
    manager.add_hookspecs(hooks)
    manager.register(point.load(), point.name)
    manager.check_pending()  # refuses a misspelt hook
    return [
        Entry(kind, name, point.module, target, version)
        for kind in KINDS
        for offer in getattr(manager.hook, f"alignkit_{kind}s")()
        for name, target in offer.items()
    ]
