"""`alignkit inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from alignkit.cli.train import RECIPE_HELP, Answers, separated
from alignkit.core.errors import InputError

Pairs = Annotated[Path | None, typer.Option(metavar="FILE", help="Pairs, as for `align`.")]


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE [TARGET]] [KEY=VALUE]...",
            help="The arguments of `align`, or any one file.",
        ),
    ] = None,
    seeds: Pairs = None,
    trusted: Pairs = None,
    test: Pairs = None,
    answers: Answers = None,
    recipe: Annotated[str, typer.Option(metavar="RECIPE", help=RECIPE_HELP)] = "robust",
    # Taken and ignored, so that an `align` command is checked by changing its first word.
    previous: Annotated[Path | None, typer.Option(hidden=True)] = None,
    out: Annotated[Path | None, typer.Option(hidden=True)] = None,
    resume: Annotated[bool, typer.Option("--resume", hidden=True)] = False,
    refit: Annotated[bool, typer.Option("--refit", hidden=True)] = False,
) -> None:
    """Show how each file is understood, with counts and problems, and align nothing."""
    from alignkit.runs.inspection import inspect

    paths, overrides = separated(words or [])
    if len(paths) > 2 or not (words or seeds or trusted or test or recipe != "robust"):
        raise InputError(
            "Give one file or two graphs, and pairs with --seeds, --trusted or --test."
        )
    source, target, *_ = *paths, None, None
    found = inspect(
        source,
        target,
        seeds,
        trusted=trusted,
        test=test,
        answers=answers or None,
        recipe=recipe,
        overrides=overrides,
    )
    if text := str(found):
        typer.echo(text)
    if found.errors:
        raise InputError("\n".join(found.errors))
