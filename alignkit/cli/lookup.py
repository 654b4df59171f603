"""`alignkit lookup`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

Stored = Annotated[Path, typer.Argument(help="The folder of a finished run or merge.")]
As = Annotated[
    str | None,
    typer.Option("--as", metavar="NAME", help="On a merge, the graph whose columns a query has."),
]


def command(
    run: Stored,
    file: Annotated[str, typer.Argument(help="A table of records, with the source's columns.")],
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="[data.source_KEY=VALUE]...", help="How to read the table."),
    ] = None,
    graph: As = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="Candidates for each query.")] = 5,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new .csv, .tsv, .parquet or .xlsx file."),
    ] = None,
) -> None:
    """Find new records in a stored result, and say how sure each candidate is."""
    from alignkit.api import open_run
    from alignkit.io.readers.options import DataOptions
    from alignkit.io.readers.queries import read_queries
    from alignkit.io.writers.placing import place
    from alignkit.io.writers.tables import table_writer
    from alignkit.runs.recipe.model import validated
    from alignkit.runs.recipe.resolve import parse_overrides

    reading = {k.removeprefix("data."): v for k, v in parse_overrides(keys or ()).items()}
    queries = read_queries(file, validated(DataOptions, reading, "data"))
    found = open_run(run).lookup(queries, graph=graph, top=top)
    if out is None:
        typer.echo(found.write_csv(separator="\t", float_precision=4), nl=False)
    else:
        place({out: partial(table_writer(out), found)})
        typer.echo(out)
