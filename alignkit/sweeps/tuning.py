"""Lets Optuna choose a sweep's combinations by their validation MRR."""

import logging
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from alignkit.core.errors import InputError
from alignkit.sweeps.grid import Planner, Trial
from alignkit.sweeps.table import validation_score

try:
    import optuna
    from optuna import distributions
except ImportError as missing:
    raise InputError("--trials needs Optuna: pip install 'alignkit[optuna]'.") from missing

NUMBER = r"([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
RANGE = re.compile(rf"{NUMBER}\.\.{NUMBER}")
#: A range whose ends differ by this factor is searched on a log scale.
WIDE = 20
RANDOM_TRIALS = 6  # before the scores guide the search

log = logging.getLogger("alignkit")


def tune(
    planner: Planner, count: int, at_once: int, run: Callable[[list[Trial]], Mapping[Path, Trial]]
) -> Trial | None:
    """The first run of the best of `count` combinations; None if all failed.

    `run` gives those of some runs that have finished. The sampler is seeded and hears the scores in
    a fixed order, so the same command asks for the same runs again and needs no storage.
    """
    space = {key: _distribution(key, values) for key, values in planner.axes.items()}
    space = {key: found for key, found in space.items() if not found.single()}
    if not space:
        raise InputError("--trials needs a key to search, as KEY=a,b,c or KEY=LOW..HIGH.")
    lowest = {key: getattr(found, "low", 0) for key, found in space.items()}

    def planned(params: dict[str, Any]) -> list[Trial]:
        chosen = {key: _value(planner.axes[key], params.get(key, 0)) for key in planner.axes}
        return planner.repeated([planner.trial(chosen, list(space))])

    _check(planned, space, lowest)
    verbosity, scored = optuna.logging.get_verbosity(), []
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=RANDOM_TRIALS)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for done in range(0, count, at_once):
            asked = [study.ask(space) for _ in range(min(at_once, count - done))]
            groups = [planned(one.params) for one in asked]
            finished = run([trial for group in groups for trial in group])
            scores = {trial.digest: _score(folder) for folder, trial in finished.items()}
            for one, group in zip(asked, groups, strict=True):
                if any(trial.digest not in scores for trial in group):
                    study.tell(one, state=optuna.trial.TrialState.FAIL)
                    continue
                study.tell(one, score := fmean(scores[trial.digest] for trial in group))
                log.info("Trial %d: %.3f for %s", one.number + 1, score, group[0].combination)
                scored.append((score, group[0]))
    finally:
        optuna.logging.set_verbosity(verbosity)
    return max(scored, key=lambda entry: entry[0])[1] if scored else None


def _ends(values: list[Any]) -> tuple[str, ...]:
    found = RANGE.fullmatch(values[0]) if len(values) == 1 and isinstance(values[0], str) else None
    return found.groups() if found else ()


def _distribution(key: str, values: list[Any]) -> distributions.BaseDistribution:
    """A list's values may be mappings, so Optuna chooses among their places."""
    if not (ends := _ends(values)):
        return distributions.CategoricalDistribution(range(len(values)))
    low, high = map(float, ends)
    if low >= high:
        raise InputError(f"The range of {key} is empty. Write it as LOW..HIGH.")
    wide = 0 < WIDE * low <= high
    if all(end.lstrip("+-").isdigit() for end in ends):
        return distributions.IntDistribution(int(low), int(high), log=wide)
    return distributions.FloatDistribution(low, high, log=wide)


def _value(values: list[Any], drawn: Any) -> Any:
    if not _ends(values):
        return values[drawn]
    return drawn if isinstance(drawn, int) else float(f"{drawn:.3g}")


def _check(planned: Callable[..., list[Trial]], space: dict[str, Any], lowest: dict) -> None:
    """Refuse a bad value or a bad end of a range now, and not when Optuna comes to it."""
    for key, found in space.items():
        for drawn in getattr(found, "choices", None) or [found.low, found.high]:
            if not planned(lowest | {key: drawn})[0].trains:
                raise InputError("--trials needs a recipe that trains, as only those validate.")


def _score(folder: Path) -> float:
    if (score := validation_score(folder)) is None:
        raise InputError(
            "--trials searches by the validation MRR, and there are no validation pairs. "
            "Give a file as data.validation, or set trainer.validation_share."
        )
    return score
