"""`alignkit export`."""

from pathlib import Path
from typing import Annotated

import typer

FORMATS = (
    "For the matches: sameas, sssom, alignment, csv, xlsx, parquet, or a plugin's. "
    "For the merged graph: tables, graphml or rdf."
)


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run or merge.")],
    format: Annotated[str, typer.Option("--format", metavar="NAME", help=FORMATS)] = "csv",
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out the matches below this confidence.")
    ] = 0.0,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="Write as many matches as keep this estimated precision."),
    ] = None,
    prefix: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=IRI", help="What a prefix of compact ids stands for."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A new file, or a folder for it. By default RUN."),
    ] = None,
) -> None:
    """Write a run's matches, or the merged graph, in a standard format."""
    from alignkit.api import open_run
    from alignkit.core.errors import InputError

    prefixes = {}
    for given in prefix or []:
        name, _, iri = given.partition("=")
        if not name or ":" not in iri:
            raise InputError(
                f"--prefix takes NAME=IRI, as in ex=http://example.org/, not {given!r}."
            )
        prefixes[name.removesuffix(":")] = iri
    opened = open_run(run)
    typer.echo(opened.export(format, out, min_confidence, precision=precision, prefixes=prefixes))
