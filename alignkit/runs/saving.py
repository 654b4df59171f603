"""Writes a result into its run folder."""

import logging
import sys
import time
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from alignkit.results import store, tables
from alignkit.results.folder import publishing
from alignkit.results.opening import FORMAT_VERSION
from alignkit.results.result import Result
from alignkit.review.answers import answers_of
from alignkit.review.report import render
from alignkit.search import Scores

PACKAGES = (
    "alignkit",
    "numpy",
    "scipy",
    "polars",
    "numba",
    "torch",
    "pytorch-lightning",
    "torch-geometric",
    "pyro-ppl",
)


def write_results(folder: Path, result: Result, embeddings: Scores | None) -> None:
    """Put all results into a folder that has been claimed."""
    logging.getLogger("alignkit.progress").debug("Writing the results.")
    started = time.monotonic() - result.info["seconds"]
    with publishing(folder, result.recipe) as staging:
        for name in tables.SCHEMAS:
            tables.write_table(getattr(result, name), staging / f"{name}.tsv")
        if len(result.problem.answered):
            tables.write_table(answers_of(result.problem), staging / "answers.tsv")
        if result.changes is not None:
            tables.write_table(result.changes, staging / "changes.tsv")
        tables.write_json(result.metrics, staging / "metrics.json")
        if result.model is not None:
            tables.write_json(result.model, staging / "model.json")
        _write_state(staging / "state", result, embeddings)
        (staging / "report.html").write_text(render(result), encoding="utf-8")
        written = {
            "rows": {name: len(getattr(result, name)) for name in tables.SCHEMAS},
            "files": sorted(p.relative_to(staging).as_posix() for p in staging.rglob("*.*")),
            "versions": {package: _version(package) for package in PACKAGES},
            "seconds": round(time.monotonic() - started, 2),
            "peak_memory_bytes": _peak_memory(),
        }
        info = {"format_version": FORMAT_VERSION} | result.info | written
        tables.write_json(info, staging / "run.json")


def _write_state(state: Path, result: Result, embeddings: Scores | None) -> None:
    state.mkdir()
    store.save_problem(state, result.problem)
    store.save_truth(state, result.truth)
    store.save_scores(state / "scores.npz", result.scores)
    store.save_arrays(state / "ranks.npz", ranks=result.ranks)
    tables.write_json(result.history, state / "history.json")
    if embeddings is not None:
        store.save_scores(state / "embeddings.npz", embeddings)
    if result.comparator_state is not None:
        store.save_state(state / "comparators.npz", result.comparator_state)
    if result.contributions is not None:
        store.save_contributions(state / "contributions.npz", result.contributions)


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _peak_memory() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else KiB
    return peak * (1 if sys.platform == "darwin" else 1024)
