"""The sweep, for Python and for the command line alike."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl
import yaml

from alignkit.api import train
from alignkit.core.errors import AlignkitError, InputError, Stopped
from alignkit.core.signals import listening
from alignkit.jobs.executor import Executor
from alignkit.jobs.job import Job
from alignkit.runs.recipe import Overrides
from alignkit.sweeps import table
from alignkit.sweeps.differences import differences
from alignkit.sweeps.grid import Planner, Recipes, Trial, listed, plan
from alignkit.training.validation import MONITOR

MARKER = ".sweep"
#: Combinations that a search tries at once on a cluster, whose size may change.
CLUSTER_TRIALS = 8

log = logging.getLogger("alignkit")


def sweep(
    recipe: Recipes,
    grid: Overrides = (),
    *,
    seeds: int = 1,
    jobs: int = 1,
    metrics: Sequence[str] = (),
    out: str | Path | None = None,
    cluster: str | None = None,
    trials: int | None = None,
) -> pl.DataFrame:
    """Run a recipe for every combination of values, but for the runs that `out` holds already.

    Args:
        recipe: a recipe, or a list of several to compare.
        grid: `{"encoder.dim": [32, 64]}` or `["encoder.dim=32,64"]`. One value fixes a key.
        seeds: how many runs each combination gets, counting up from the recipe's seed.
        jobs: how many runs go at once.
        metrics: the figures for summary.md and plot.png, such as `test_nodes.mrr`.
        out: the sweep's folder. By default `runs/sweep-RECIPE`.
        cluster: the address of a Dask scheduler, whose workers then do the runs.
        trials: try only this many combinations, which Optuna chooses by their validation MRR.
            A key may then have a range, such as `"0.001..0.1"`.

    Returns:
        A row for each combination, with each figure's mean and, as `NAME.std`, its spread.
    """
    if seeds < 1 or jobs < 1 or (trials is not None and trials < 1):
        raise InputError("A sweep needs --seeds, --jobs and --trials of at least 1.")
    executor, home = Executor(jobs, cluster), sweep_folder(recipe, out)
    done: dict[Path, Trial] = {}
    failures: list[AlignkitError] = []

    def run(planned: list[Trial]) -> dict[Path, Trial]:
        _claim(home)
        folders = {trial.folder(home / "runs"): trial for trial in planned}
        failures.extend(filter(None, [_run_missing(folders, home, executor)]))
        finished = {folder: trial for folder, trial in folders.items() if _finished(folder)}
        done.update(finished)
        return finished

    try:
        best = None
        if trials is None:
            run(plan(recipe, grid, seeds))
        else:
            from alignkit.sweeps.tuning import tune

            (planner := Planner(recipe, grid, seeds)).check_size(trials)
            best = tune(planner, trials, CLUSTER_TRIALS if cluster else -(-jobs // seeds), run)
        summary = _write(done, metrics, home, best) if done else pl.DataFrame()
    except OSError as error:
        raise AlignkitError(f"Cannot write the sweep in {home}: {error}.") from error
    if failures:
        lines = [*map(str, failures), "The same command tries them again."]
        raise type(failures[0])("\n".join(lines))
    return summary


def sweep_folder(recipe: Recipes, out: str | Path | None) -> Path:
    names = ("recipe" if isinstance(one, Mapping) else Path(one).stem for one in listed(recipe))
    return Path("runs", "-".join(["sweep", *names])) if out is None else Path(out)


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
            trial.gpus,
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


def _write(
    trials: dict[Path, Trial], asked: Sequence[str], out: Path, best: Trial | None
) -> pl.DataFrame:
    """`best` is what a search found, whose combinations are not compared on the test pairs."""
    from alignkit.sweeps.plot import draw, draw_search

    keys = list(next(iter(trials.values())).point)
    runs = table.collect(trials)
    summary, metrics = table.summarise(runs, keys), table.choose(runs, asked)
    for stale in ("best.yaml", "differences.tsv"):
        (out / stale).unlink(missing_ok=True)
    ending = ""
    if best:
        summary = summary.sort(MONITOR, descending=True, maintain_order=True)
        metrics = list(dict.fromkeys([MONITOR, *asked]))
        (out / "best.yaml").write_text(yaml.safe_dump(best.recipe, sort_keys=False), "utf-8")
        ending = f"\nThe best is {best.combination}, whose recipe is in best.yaml.\n"
    elif len(gaps := differences(trials, runs, metrics)):
        gaps.write_csv(out / "differences.tsv", separator="\t")
        ending = f"\n{table.differences_markdown(gaps)}"
    runs.write_csv(out / "runs.tsv", separator="\t")
    summary.write_csv(out / "summary.tsv", separator="\t")
    (out / "summary.md").write_text(table.markdown(summary, keys, metrics) + ending, "utf-8")
    if best:
        draw_search(summary, keys, MONITOR, out / "plot.png")
    else:
        draw(summary, keys, metrics, out / "plot.png")
    return summary
