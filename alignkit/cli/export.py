"""`alignkit export`."""

from pathlib import Path
from typing import Annotated

import typer

FORMATS = "sameas, sssom, alignment, csv, xlsx, parquet, or a plugin's."


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    format: Annotated[str, typer.Option("--format", metavar="NAME", help=FORMATS)] = "csv",
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out the matches below this confidence.")
    ] = 0.0,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="Write as many matches as keep this estimated precision."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. By default in the run folder.")
    ] = None,
) -> None:
    """Write a run's matches in a standard format."""
    from alignkit.pipeline.alignment import open_run

    typer.echo(open_run(run).export(format, out, min_confidence, precision=precision))
