"""`alignkit sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from alignkit.cli.train import RECIPE_HELP, Cluster, Jobs


def command(
    recipe: Annotated[str, typer.Argument(help=f"{RECIPE_HELP} Commas part several.")],
    grid: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=a,b,c]...", help="Values to try. One value fixes a key."),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs for each combination.")] = 1,
    trials: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Let Optuna choose N combinations by validation MRR. Allows KEY=LOW..HIGH.",
        ),
    ] = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A figure to show, as test_nodes.mrr. May be repeated."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default runs/sweep-RECIPE.")
    ] = None,
) -> None:
    """Run a recipe over a grid of values, and tabulate and plot the results."""
    from alignkit.sweeps.running import sweep, sweep_folder

    out = sweep_folder(recipe, out)
    sweep(
        recipe,
        grid or (),
        seeds=seeds,
        jobs=jobs,
        metrics=metric or (),
        out=out,
        cluster=cluster,
        trials=trials,
    )
    typer.echo((out / "summary.md").read_text("utf-8"))
    typer.echo(f"In {out}: summary.md, summary.tsv, runs.tsv, plot.png and the runs.")
