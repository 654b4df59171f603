"""`alignkit export`."""

import re
from pathlib import Path
from typing import Annotated

import typer

FORMATS = (
    "For the matches: sameas, sssom, alignment, csv, xlsx, parquet, or a plugin's. "
    "For one row an entity: golden. For the merged graph: tables, graphml, rdf or rdf-plain. "
    "By default csv, or database if --out names one."
)
RULES = (
    "How a golden record gets a field: commonest, longest, all, prefer:GRAPH,... or "
    "newest:COLUMN,... golden=RULE is for all other fields."
)


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run or merge.")],
    keys: Annotated[
        list[str] | None, typer.Argument(metavar="[golden.FIELD=RULE]...", help=RULES)
    ] = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=FORMATS)] = None,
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
    iris_of: Annotated[
        str | None, typer.Option(metavar="GRAPH", help="In rdf, keep this graph's IRIs.")
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="A new file, a folder for it, or a database. By default RUN."
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a database's tables of the same names.")
    ] = False,
) -> None:
    """Write a result's matches, golden records or merged graph into a file or a database."""
    from alignkit.api import open_run
    from alignkit.core.errors import InputError
    from alignkit.io.databases.address import database_at
    from alignkit.results.merged.golden import ANY_FIELD

    prefixes = {}
    for given in prefix or []:
        name, _, iri = given.partition("=")
        if not name or ":" not in iri:
            raise InputError(
                f"--prefix takes NAME=IRI, as in ex=http://example.org/, not {given!r}."
            )
        prefixes[name.removesuffix(":")] = iri
    rules = {}
    for given in keys or []:
        if not (rule := re.fullmatch(r"golden(?:\.(.+))?=(.+)", given)):
            raise InputError(f"{given!r} is no rule. Write golden.FIELD=RULE, or golden=RULE.")
        rules[rule[1] or ANY_FIELD] = rule[2]
    written = open_run(run).export(
        format or ("database" if out and database_at(out) else "csv"),
        out,
        min_confidence,
        precision=precision,
        prefixes=prefixes,
        rules=rules,
        iris_of=iris_of,
        replace=replace,
    )
    typer.echo(written)
