"""`alignkit merge`."""

from pathlib import Path
from typing import Annotated

import typer

from alignkit.cli.train import (
    RECIPE_HELP,
    Answers,
    Cluster,
    Jobs,
    Out,
    Previous,
    Refit,
    Resume,
    separated,
)


def command(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="GRAPH... [KEY=VALUE]...",
            help="Graphs, and recipe keys to change. graphs.NAME.KEY says how to read one graph.",
        ),
    ],
    seeds: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Entities that may be wrong: entity, graph, node."),
    ] = None,
    trusted: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Entities known to be right.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Entities to score the result on.")
    ] = None,
    answers: Answers = None,
    duplicates: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A graph that may hold duplicates. May be repeated."),
    ] = None,
    recipe: Annotated[str, typer.Option(metavar="RECIPE", help=RECIPE_HELP)] = "robust",
    previous: Previous = None,
    refit: Refit = False,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    out: Out = None,
    resume: Resume = False,
) -> None:
    """Find one set of entities in several graphs, or the duplicates in one."""
    from alignkit.cli.summary import summary
    from alignkit.entities.api import merge

    graphs, overrides = separated(words)
    found = merge(
        graphs,
        seeds,
        trusted=trusted,
        test=test,
        answers=answers or None,
        duplicates=duplicates or (),
        recipe=recipe,
        overrides=overrides,
        previous=previous,
        refit=refit,
        out=out,
        resume=resume,
        jobs=jobs,
        cluster=cluster,
    )
    typer.echo(summary(found))
