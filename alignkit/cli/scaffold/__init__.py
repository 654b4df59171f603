"""Writes a working plugin package from the templates beside this file."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from alignkit.core.errors import AlignkitError, InputError, unknown
from alignkit.core.registry import KINDS, Registry


def usage(name: str, kind: str) -> str:
    """A command that uses the new component."""
    commands = {
        "reader": f"alignkit align tests/sample.{name} tests/sample.{name}",
        "comparator": f"alignkit train robust comparators=builtin,{name}",
        "writer": f"alignkit export RUN --format {name}",
    }
    return commands.get(kind, f"alignkit train cpuga {kind}={name}")


def write_plugin(name: str, kind: str, folder: Path) -> None:
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(
            f"{name!r} cannot name a plugin. Start with a letter, and use lower-case letters, "
            "digits, - and _. To choose the folder, use --out."
        )
    words = re.split("[-_]", re.sub("^alignkit[-_](?=[a-z])", "", name))
    package = "_".join(["alignkit", *words])
    if name in Registry().names(kind) or find_spec(package):
        raise InputError(f"An installed plugin has the name {name!r} already. Choose another.")
    values = {
        "name": name,
        "kind": kind,
        "package": package,
        "project": package.replace("_", "-"),
        # The suffix keeps the class apart from keywords and from the names that it imports.
        "Class": "".join(word.capitalize() for word in [*words, *kind.split("_")]),
        "usage": usage(name, kind),
    }
    templates = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{package}/__init__.py": "hooks",
        f"src/{package}/{kind}.py": kind,
        f"tests/test_{package}.py": "reader_test" if kind == "reader" else "test",
    }
    if kind == "reader":
        templates[f"tests/sample.{name}"] = "reader_sample"
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is not an empty folder. Name another with --out.")
        for path, template in templates.items():
            text = files(__name__).joinpath(f"templates/{template}.txt").read_text("utf-8")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(Template(text).substitute(values), "utf-8")
    except OSError as error:
        raise AlignkitError(f"Cannot write {folder}: {error.strerror}.") from error
