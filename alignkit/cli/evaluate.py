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

    metrics = evaluate(run, test, **reading_options(reading))
    typer.echo(json.dumps(metrics, indent=2) if as_json else _lines(metrics))


def reading_options(items: list[str] | None) -> dict[str, str]:
    options = {}
    for item in items or []:
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"{item!r} is not of the form KEY=VALUE.")
        options[key.removeprefix("data.")] = value
    return options


def sample_line(found: dict[str, Any]) -> str:
    low, high = found["precision_interval"]
    return (
        f"precision {found['precision']:.3f} (95% interval: {low:.3f} to {high:.3f}): "
        f"{found['right']:,} right of {found['answered']:,} answered, "
        f"among {found['pairs']:,} pairs"
    )


def _lines(metrics: dict[str, Any]) -> str:
    from alignkit.review.evaluation.metrics import MEANINGS

    if "precision_interval" in metrics.get("matches", {}):
        return f"matches  {sample_line(metrics['matches'])}"
    width = max([16, *map(len, metrics)]) + 2
    return "\n".join(
        f"{group:<{width}}"
        + "  ".join(
            f"{key} {value:.3f}" for key, value in scores.items() if not isinstance(value, dict)
        )
        + (f"  ({MEANINGS[group]})" if group in MEANINGS else "")
        for group, scores in metrics.items()
    )
