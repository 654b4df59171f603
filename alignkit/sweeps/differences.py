"""How far each combination is from the first on the same data, by a paired bootstrap."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import grouped
from alignkit.review.evaluation.metrics import DIRECTIONS, PROTOCOLS
from alignkit.runs.alignment import open_run
from alignkit.sweeps.grid import Trial

RESAMPLES = 2000
LEVEL = 0.95
#: Resampling fewer runs than this, and nothing within them, gives far too narrow an interval.
LEAST_SEEDS = 5
OF_RANKS = re.compile(r"(\w+)\.(?:(\w+)\.)?(?:hits@(\d+)|mrr)")
SCHEMA = pl.Schema(
    dict.fromkeys(("combination", "against", "metric"), pl.String)
    | {"seeds": pl.Int64}
    | dict.fromkeys(("difference", "low", "high"), pl.Float64)
)


def differences(trials: Mapping[Path, Trial], runs: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """A row for each combination and figure. `runs` has a row of figures for each of `trials`."""
    by_data: dict[str, dict[str, dict[int, tuple[Path, Any]]]] = defaultdict(dict)
    for (folder, trial), figures in zip(trials.items(), runs.iter_rows(named=True), strict=True):
        data = json.dumps([trial.recipe["data"], trial.recipe["benchmark"]], sort_keys=True)
        by_data[data].setdefault(trial.combination, {})[trial.recipe["seed"]] = folder, figures
    rows = []
    for combinations in by_data.values():
        (against, base), *others = combinations.items()
        for label, own in others:
            for name in names:
                paired = [(own[seed], base[seed]) for seed in own if seed in base]
                paired = [both for both in paired if None not in (run[1][name] for run in both)]
                if paired:
                    rows.append((label, against, name, len(paired), *_compared(paired, name)))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _compared(paired: list[Any], name: str) -> tuple[float, float | None, float | None]:
    """The mean difference, and its interval if there is one."""
    gaps = [np.array([own[name] - base[name]]) for (_, own), (_, base) in paired]
    mean, items = float(np.mean(gaps)), [np.zeros(1, np.int64)] * len(gaps)
    if (parts := OF_RANKS.fullmatch(name)) and parts[1] in PROTOCOLS:
        runs = [(open_run(own), open_run(base)) for (own, _), (base, _) in paired]
        gaps = [_by_pair(own.ranks, parts) - _by_pair(base.ranks, parts) for own, base in runs]
        tests = [own.truth.test for own, _ in runs]
        items = np.split(grouped(np.concatenate(tests))[1], np.cumsum(list(map(len, tests)))[:-1])
    elif len(gaps) < LEAST_SEEDS:
        return mean, None, None
    return mean, *interval(gaps, items)


def _by_pair(ranks: Floats, name: re.Match[str]) -> Floats:
    """(T,) each test pair's term of a figure, from the ranks (protocol, direction, T)."""
    protocol, direction, cutoff = name.groups()
    chosen = ranks[PROTOCOLS.index(protocol)]
    chosen = chosen[[DIRECTIONS.index(direction)]] if direction else chosen
    return np.mean(chosen <= int(cutoff) if cutoff else 1 / chosen, axis=0)


def interval(gaps: Sequence[Floats], items: Sequence[Ints]) -> tuple[float, float]:
    """The percentile interval of the mean over seeds of each seed's mean gap.

    `items` numbers the test pair of each gap. Seeds and pairs are both resampled, and a pair has
    one weight under all seeds, since testing it again is no new evidence about other pairs.
    """
    rng, count = np.random.default_rng(0), 1 + max(int(numbers.max()) for numbers in items)
    means = np.empty(RESAMPLES)
    for draw in range(RESAMPLES):
        weights = rng.exponential(size=count)  # the Bayesian bootstrap, whose weights are never 0
        drawn = rng.integers(len(gaps), size=len(gaps))
        means[draw] = np.mean([np.average(gaps[i], weights=weights[items[i]]) for i in drawn])
    low, high = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)
