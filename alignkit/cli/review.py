"""`alignkit review`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run or merge.")],
    budget: Annotated[int, typer.Option(metavar="N", help="How many pairs to ask about.")] = 100,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new .tsv or .xlsx file. By default RUN/review.tsv."),
    ] = None,
) -> None:
    """Write a sheet of the pairs whose answers would help most."""
    from alignkit.api import open_run

    path, earlier = open_run(run).review(budget, out), run / "answers.tsv"
    sheets = [earlier, path] if earlier.is_file() else [path]
    typer.echo(f"Wrote {path}")
    typer.echo("Type yes or no in its answer column, then repeat the run with")
    typer.echo("".join(f"  --answers {shlex.quote(str(sheet))}" for sheet in sheets))
