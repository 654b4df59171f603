"""`alignkit evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from alignkit.core.errors import InputError


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a run or merge, or a file of pairs.")],
    test: Annotated[
        Path, typer.Option(metavar="FILE", help="Pairs, or a merge's entities, known to be right.")
    ],
    reading: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KEY=VALUE]...",
            help="How to read the files, as in data.test_columns=target,source.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all, as in metrics.json.")] = False,
) -> None:
    """Score a run, a merge or another tool's pairs against what is known to be right."""
    from alignkit.api import evaluate

    options = {}
    for item in reading or []:
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"{item!r} is not of the form KEY=VALUE.")
        options[key.removeprefix("data.")] = value
    metrics = evaluate(run, test, **options)
    typer.echo(json.dumps(metrics, indent=2) if as_json else _lines(metrics))


def _lines(metrics: dict[str, Any]) -> str:
    from alignkit.review.evaluation.metrics import MEANINGS

    width = max([16, *map(len, metrics)]) + 2
    return "\n".join(
        f"{group:<{width}}"
        + "  ".join(
            f"{key} {value:.3f}" for key, value in scores.items() if not isinstance(value, dict)
        )
        + (f"  ({MEANINGS[group]})" if group in MEANINGS else "")
        for group, scores in metrics.items()
    )
