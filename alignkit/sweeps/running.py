"""The sweep, for Python and for the command line alike."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from alignkit.api import train
from alignkit.core.errors import AlignkitError, InputError, Stopped
from alignkit.core.signals import listening
from alignkit.jobs.executor import Executor
from alignkit.jobs.job import Job
from alignkit.runs.recipe import Overrides
from alignkit.sweeps import table
from alignkit.sweeps.grid import Trial, plan

MARKER = ".sweep"

log = logging.getLogger("alignkit")


def sweep(
    recipe: str | Path | Mapping[str, Any],
    grid: Overrides = (),
    *,
    seeds: int = 1,
    jobs: int = 1,
    metrics: Sequence[str] = (),
    out: str | Path | None = None,
    cluster: str | None = None,
) -> pl.DataFrame:
    """Run a recipe for every combination of values, but for the runs that `out` holds already.

    Args:
        grid: `{"encoder.dim": [32, 64]}` or `["encoder.dim=32,64"]`. One value fixes a key.
        seeds: how many runs each combination gets, counting up from the recipe's seed.
        jobs: how many runs go at once.
        metrics: the figures for summary.md and plot.png, such as `test_nodes.mrr`.
        out: the sweep's folder. By default `runs/sweep-RECIPE`.
        cluster: the address of a Dask scheduler, whose workers then do the runs.

    Returns:
        A row for each combination, with each figure's mean and, as `NAME.std`, its spread.
    """
    if seeds < 1 or jobs < 1:
        raise InputError("A sweep needs --seeds and --jobs of at least 1.")
    executor, planned = Executor(jobs, cluster), plan(recipe, grid, seeds)
    out = sweep_folder(recipe, out)
    try:
        _claim(out)
        trials = {trial.folder(out / "runs"): trial for trial in planned}
        failure = _run_missing(trials, out, executor)
        done = {folder: trial for folder, trial in trials.items() if _finished(folder)}
        summary = _write(done, metrics, out) if done else pl.DataFrame()
    except OSError as error:
        raise AlignkitError(f"Cannot write the sweep in {out}: {error}.") from error
    if failure:
        raise type(failure)(f"{failure}\nThe same command tries them again.")
    return summary


def sweep_folder(recipe: str | Path | Mapping[str, Any], out: str | Path | None) -> Path:
    name = "recipe" if isinstance(recipe, Mapping) else Path(recipe).stem
    return Path("runs", f"sweep-{name}") if out is None else Path(out)


def _finished(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def _stop(signal_number: int) -> None:
    raise Stopped("The sweep was stopped. The same command continues it.", signal_number)


@listening(_stop)
def _run_missing(trials: dict[Path, Trial], out: Path, executor: Executor) -> AlignkitError | None:
    jobs = [
        Job(
            trial.label,
            partial(train, trial.recipe, out=folder, resume=True),
            out / "logs" / f"{folder.name}.log",
        )
        for folder, trial in trials.items()
        if not _finished(folder)
    ]
    log.info("%d runs, of which %d are finished already.", len(trials), len(trials) - len(jobs))
    if outdated := sum(trial.outdated(out / "runs") for trial in trials.values()):
        log.warning("%d are repeated, since a plugin's code or alignkit's has changed.", outdated)
    return executor.run(jobs)


def _claim(out: Path) -> None:
    if out.exists() and not (out / MARKER).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is neither empty nor a sweep's folder. Name another with --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).touch()
    (out / "logs").mkdir(exist_ok=True)


def _write(trials: dict[Path, Trial], asked: Sequence[str], out: Path) -> pl.DataFrame:
    from alignkit.sweeps.plot import draw

    keys = list(next(iter(trials.values())).point)
    runs = table.collect(trials)
    summary, metrics = table.summarise(runs, keys), table.choose(runs, asked)
    runs.write_csv(out / "runs.tsv", separator="\t")
    summary.write_csv(out / "summary.tsv", separator="\t")
    (out / "summary.md").write_text(table.markdown(summary, keys, metrics), "utf-8")
    draw(summary, keys, metrics, out / "plot.png")
    return summary
