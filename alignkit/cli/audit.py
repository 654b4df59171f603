"""`alignkit audit`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from alignkit.cli.evaluate import reading_options, sample_line
from alignkit.core.errors import InputError


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run or merge.")],
    reading: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KEY=VALUE]...",
            help="How to read the sheet, as in data.answers_encoding=cp1252.",
        ),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="How many pairs to draw.  [default: 100]")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="SHEET", help="A new .tsv or .xlsx file. By default RUN/audit.tsv."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Draws another sample.")] = 0,
    answers: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="The sample, with yes or no filled in.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Draw a random sample of the pairs found, or measure the precision from a filled one."""
    from alignkit.api import open_run
    from alignkit.entities.review import claims_of_merge
    from alignkit.io.readers.options import DataOptions
    from alignkit.review.audit import audit, claims_of_run, write_sample
    from alignkit.runs.recipe.model import validated

    if (sample is not None or out) if answers else (as_json or reading):
        raise InputError(
            "An audit has two steps: draw a sheet with --sample and --out, and then give the "
            "filled sheet as --answers, with --json or reading options if you like."
        )
    result = open_run(run)
    claims = claims_of_merge(result) if result.is_merge else claims_of_run(result)
    if answers is None:
        size = 100 if sample is None else sample
        path = write_sample(claims, size, out, seed)
        total = len(claims.pairs)
        typer.echo(f"Wrote {path}, with {min(size, total):,} of the {total:,} pairs found.")
        typer.echo("Type yes or no in its answer column, from the top and skipping none. Then run")
        typer.echo(f"  {shlex.join(['alignkit', 'audit', str(run), '--answers', str(path)])}")
        return
    found = audit(claims, answers, validated(DataOptions, reading_options(reading), "data"))
    typer.echo(json.dumps(found, indent=2) if as_json else f"{sample_line(found).capitalize()}.")
