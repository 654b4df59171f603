"""The figures of a sweep's runs, and their mean and spread over seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from alignkit.core.errors import unknown
from alignkit.runs.alignment import open_run
from alignkit.sweeps.grid import Trial
from alignkit.training.options import TrainerOptions
from alignkit.training.validation import MONITOR

HEADLINES = ("all_nodes.hits@1", "all_nodes.hits@10", "test_nodes.hits@1", "matches.f1", "seeds.f1")
WITHOUT_TEST = ("summary.matches", "summary.estimated_precision")


def collect(trials: Mapping[Path, Trial]) -> pl.DataFrame:
    """A row for each run: the keys that vary, `seed`, `folder`, and its figures as floats."""
    rows = []
    for folder, trial in trials.items():
        run = open_run(folder)
        cost = {key: run.info[key] for key in ("summary", "seconds", "peak_memory_bytes")}
        origin = {"seed": trial.recipe["seed"], "folder": folder.name}
        figures = run.metrics | {MONITOR: validation_score(folder)} | cost
        rows.append(trial.point | origin | _flat(figures))
    return pl.DataFrame(rows, infer_schema_length=None)


def validation_score(folder: Path) -> float | None:
    """The validation MRR of the round with which a run matched, if it has validation pairs."""
    run = open_run(folder)
    if not (scores := [row[MONITOR] for row in run.history if MONITOR in row]):
        return None
    return max(scores) if TrainerOptions(**run.recipe["trainer"]).keeps_best else scores[-1]


def _flat(figures: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    flat: dict[str, float] = {}
    for key, value in figures.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            flat[prefix + key] = float(value)
    return flat


def summarise(runs: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """A row for each point: `runs`, each figure's mean, and its sample deviation as `NAME.std`."""
    columns = [pl.len().alias("runs")]
    for name in _figures(runs):
        columns += [pl.col(name).mean(), pl.col(name).std().alias(f"{name}.std")]
    return runs.group_by(keys, maintain_order=True).agg(columns) if keys else runs.select(columns)


def choose(runs: pl.DataFrame, asked: Sequence[str]) -> list[str]:
    """The figures to show."""
    figures = _figures(runs)
    for name in asked:
        if name not in figures:
            raise unknown("metric", name, figures)
    usual = [[name for name in names if name in figures] for names in (HEADLINES, WITHOUT_TEST)]
    return list(dict.fromkeys(asked)) or usual[0] or usual[1]


def _figures(runs: pl.DataFrame) -> list[str]:
    return [name for name, kind in runs.schema.items() if kind == pl.Float64]


def markdown(summary: pl.DataFrame, keys: list[str], metrics: list[str]) -> str:
    metrics = list(dict.fromkeys([*metrics, "seconds"]))
    lines = [[*keys, "runs", *metrics]]
    for row in summary.iter_rows(named=True):
        point = [row[key].replace("|", r"\|") for key in keys]
        lines.append([*point, str(row["runs"]), *(_cell(row, name) for name in metrics)])
    return _aligned(lines)


def differences_markdown(differences: pl.DataFrame) -> str:
    lines = [["combination", "against", "metric", "difference", "95% interval"]]
    for *texts, _, difference, low, high in differences.iter_rows():
        interval = "too few seeds" if low is None else f"{low:+.3f} to {high:+.3f}"
        lines.append(
            [*(text.replace("|", r"\|") for text in texts), f"{difference:+.3f}", interval]
        )
    return _aligned(lines)


def _aligned(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _cell(row: Mapping[str, Any], name: str) -> str:
    digits = 3 if name != "seconds" and (row[name] or 0) <= 1 else 1
    figures = (row[name], row[f"{name}.std"])
    return " ± ".join(f"{figure:.{digits}f}" for figure in figures if figure is not None)
