"""`alignkit serve`."""

import os
from typing import Annotated

import typer

from alignkit.cli.lookup import As, Stored
from alignkit.core.errors import InputError


def command(
    run: Stored,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    graph: As = None,
    query_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column that a reconciled cell stands for."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond loopback, set ALIGNKIT_TOKEN.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name of this machine. May be repeated."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A site that may call, beside a local OpenRefine."),
    ] = None,
) -> None:
    """Answer look-ups over HTTP, as JSON and as a Reconciliation Service for OpenRefine."""
    try:
        from alignkit.service.guards import Access
        from alignkit.service.serving import serve
    except ModuleNotFoundError as error:
        raise InputError(
            f'serve needs {error.name}. Run pip install ".[serve]" in a clone of alignkit.'
        ) from None

    token = os.environ.get("ALIGNKIT_TOKEN") or None
    serve(run, Access(host, token, allow_host or (), allow_origin or ()), port, graph, query_column)
