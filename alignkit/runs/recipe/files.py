"""Finds recipe files and parses their YAML, within limits."""

import logging
from pathlib import Path
from typing import Any

import yaml

from alignkit.core.errors import InputError, unknown

MAX_BYTES = 2**18
MAX_VALUES = 10_000  # after aliases are expanded
MAX_DEPTH = 20

log = logging.getLogger("alignkit")


def bundled_recipes() -> dict[str, Path]:
    package = Path(__file__).parents[2]
    # A wheel holds the recipes inside the package; a checkout holds them beside it.
    folder = next(f for f in (package / "recipes", package.parent / "recipes") if f.is_dir())
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_recipe(given: str | Path) -> Path:
    path, bundled = Path(given), bundled_recipes()
    if path.is_file():
        return path
    if str(given) in bundled:
        return bundled[str(given)]
    if path.stem in bundled and path == Path("recipes", f"{path.stem}.yaml"):
        log.info("There is no file %s here, so the bundled recipe %r is used.", given, path.stem)
        return bundled[path.stem]
    raise InputError(f"{given} is not a file. {unknown('bundled recipe', path.stem, bundled)}")


def read_recipe(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a recipe.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    content = parse_yaml(text, str(path))
    if not isinstance(content, dict) or not content:
        raise InputError(f"{path} is not a recipe: it should hold keys such as `encoder:`.")
    return content


def parse_yaml(text: str, origin: str) -> Any:
    try:
        _check(yaml.compose(text, yaml.SafeLoader), origin)
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).replace('in "<unicode string>", ', "at ")
        raise InputError(f"{origin} is not valid YAML: {cause}") from error
    except RecursionError as error:
        raise InputError(f"{origin} nests deeper than the limit of {MAX_DEPTH}.") from error


def _check(root: yaml.Node | None, origin: str) -> None:
    """Refuse a document that expands too far, or that gives a key twice."""
    pending = [(root, 0)]
    for _ in range(MAX_VALUES):
        if not pending:
            return
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise InputError(f"{origin} nests deeper than the limit of {MAX_DEPTH}.")
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                where = f"{origin}, line {key.start_mark.line + 1}"
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(f"{where}: a key must be a plain word.")
                if key.value in seen:
                    raise InputError(f"{where}: the key {key.value!r} stands twice. Keep one.")
                seen.add(key.value)
                pending.append((value, depth + 1))
    raise InputError(f"{origin} expands past the limit of {MAX_VALUES:,} values.")
