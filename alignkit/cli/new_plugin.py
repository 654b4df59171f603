"""`alignkit new-plugin`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

KINDS = "encoder, sampler, noise_handler, pseudo_labeler, matcher, comparator, reader or writer."


def command(
    name: Annotated[str, typer.Argument(help="The component's name in recipes.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=KINDS)],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder. By default NAME.")
    ] = None,
) -> None:
    """Write a plugin package that installs and passes its tests, to start from."""
    from alignkit.cli.scaffold import usage, write_plugin

    kind, folder = kind.replace("-", "_"), out or Path(name)
    write_plugin(name, kind, folder)
    steps = (
        f"cd {shlex.quote(str(folder))}",
        'pip install -e ".[test]"',
        "pytest",
        usage(name, kind),
    )
    typer.echo("\n  ".join([f"Wrote the {kind} {name!r} to {folder}. Next:", *steps]))
