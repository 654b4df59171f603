"""`alignkit list`."""

import json
from typing import Annotated, Any

import typer


def command(
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with each option's help.")
    ] = False,
) -> None:
    """List the components with their options, the recipes and the data sets."""
    from alignkit.cli.catalogue import catalogue

    found = catalogue()
    for failure in found["failures"]:
        typer.echo(failure, err=True)
    if as_json:
        typer.echo(json.dumps(found, indent=2))
        return
    for section, entries in found.items():
        if section != "failures":
            typer.echo(f"{section}:\n" + "".join(_describe(entry) for entry in entries))


def _describe(entry: dict[str, Any]) -> str:
    import textwrap

    package = f" [{entry['package']}]" if "package" in entry else ""
    options = " ".join(
        f"{name}={json.dumps(option['default'], separators=(',', ':')).strip(chr(34))}"
        for name, option in entry.get("options", {}).items()
    )
    lines = [f"  {entry['name']}{package}: {entry['summary']}"]
    lines += textwrap.wrap(options, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines) + "\n"
