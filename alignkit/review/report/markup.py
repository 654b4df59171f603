"""What the page of a run and the page of a merge have in common."""

import json
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import Any

import yaml

ASSETS = Path(__file__).with_name("assets")
Figure = tuple[str, str, str]  # its name, its value and a note


def inlined(paths: Iterable[Path]) -> str:
    return "\n".join(path.read_text("utf-8") for path in paths)


def summary_parts(
    figures: Iterable[Figure], warnings: Iterable[str], recipe: dict[str, Any]
) -> dict[str, str]:
    """The HTML for the placeholders of those names."""
    return {
        "figures": "".join(
            f"<div><dt>{name}</dt><dd><b>{value}</b><small>{note}</small></dd></div>"
            for name, value, note in figures
        ),
        "warnings": "".join(f"<li>{escape(warning)}</li>" for warning in warnings),
        "recipe": escape(yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True)),
    }


def script_json(data: Any, default: Callable[[Any], Any] | None = None) -> str:
    """JSON that is safe inside a script element."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=default)
    return text.replace("<", "\\u003c")
