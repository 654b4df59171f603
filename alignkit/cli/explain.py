"""`alignkit explain`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run or merge.")],
    source_id: Annotated[str, typer.Argument(help="A node of the first graph, or any of a merge.")],
    target_id: Annotated[
        str | None,
        typer.Argument(help="The node to compare it with. By default its match."),
    ] = None,
) -> None:
    """Print a node's candidates and, for one of them, both records and the model's reasons."""
    from alignkit.api import open_run

    typer.echo(open_run(run).explain(source_id, target_id))
