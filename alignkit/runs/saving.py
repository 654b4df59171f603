"""The steps that every run and merge takes into its folder: check, claim, and write."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import psutil

from alignkit.core import mapped, scratch
from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.jobs.parts import in_parts
from alignkit.results.folder import check_usable, claimed, publishing
from alignkit.results.layout import FORMAT_VERSION, PLACES
from alignkit.results.result import Result
from alignkit.results.tables import write_json, write_table
from alignkit.review import report
from alignkit.review.answers import answers_of
from alignkit.runs.recipe import Recipe, load_recipe
from alignkit.runs.updates.changes import counted

if TYPE_CHECKING:
    from alignkit.jobs.cluster import Cluster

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


@dataclass(frozen=True)
class Request:
    """What a run or a merge was asked for, apart from its inputs.

    Attributes:
        name: how the name of a new folder starts, if there is no `out`.
        previous: the folder of the result to carry on from.
        cluster: where the parts of long stages run, if not here.
    """

    recipe: Recipe
    registry: Registry
    name: str
    out: Path | None
    resume: bool = False
    previous: Path | None = None
    refit: bool = False
    cluster: "Cluster | None" = None
    started: float = field(default_factory=time.monotonic)

    def check(self) -> None:
        """Refuse a folder that cannot be written, before anything is read."""
        for failure in self.registry.failures:
            logging.getLogger("alignkit").warning("%s", failure)
        if (
            self.out
            and self.previous
            and self.out.resolve().is_relative_to(self.previous.resolve())
        ):
            raise InputError(
                f"--out lies in {self.previous}, which is never altered. Name a new folder."
            )
        check_usable(self.out, self.resume)

    @contextmanager
    def claim(self, hashes: dict[str, str]) -> Iterator[Path]:
        def completed(stored: dict[str, Any]) -> dict[str, Any]:
            return load_recipe(stored, (), self.registry).recorded()

        started = self.recipe.recorded(), hashes, completed
        with (
            claimed(self.out, self.name, self.resume, *started) as folder,
            in_parts(folder, self.cluster),
            scratch.beside(folder),
        ):
            yield folder

    def record(self, result: Result, hashes: dict[str, str], warnings: Sequence[str]) -> None:
        """Tell a result what it was made from. The `warnings` are those about the inputs."""
        if self.previous and result.changes is not None:
            origin = {"folder": str(self.previous.absolute())}
            result.info["previous"] = origin | counted(result.changes)
        result.info |= {
            "warnings": [*warnings, *result.info["warnings"]],
            "input_warnings": len(warnings),
            "input_hashes": hashes,
            "seconds": time.monotonic() - self.started,
        }


def write_run(folder: Path, run: Result, spent: bool = False) -> None:
    beside = {"answers": answers_of(run.problem)} if len(run.problem.answered) else {}
    write_results(folder, run, report.render, beside, spent)


def write_results(
    folder: Path,
    result: Result,
    render: Callable[[Any], str],
    beside: Mapping[str, pl.DataFrame],
    spent: bool = True,
) -> None:
    """Put a result, its report and the tables `beside` it into a folder that has been claimed.

    One that is `spent` by this lets go of its fitted fields, which leaves room for the report.
    """
    logging.getLogger("alignkit.progress").debug("Writing the results.")
    started = time.monotonic() - result.info["seconds"]
    parts = {
        name: getattr(result, name)
        for name, place in PLACES.items()
        if place.save and result.has(name)
    }
    if "problem" in parts:
        parts["problem"] = replace(result.problem, fields=None)
    rows = {name: len(part) for name, part in parts.items() if isinstance(part, pl.DataFrame)}
    with publishing(folder, result.recipe) as staging, ThreadPoolExecutor(1) as pool:
        (staging / "state").mkdir()
        saves = [
            pool.submit(_saved, save, staging / PLACES[name].file, part)
            for name, part in parts.items()
            if part is not None and (save := PLACES[name].save)
        ]
        if result.comparator_state is not None:
            from alignkit.fields.register import FILE  # Numba is slow to import
            from alignkit.runs.indexing import register_parts

            saves.append(pool.submit(_saved, mapped.save, staging / FILE, *register_parts(result)))
            if spent:
                getattr(result.comparator_state, "__dict__", {}).pop("survey", None)
            if spent and not result.is_merge:
                result.problem = replace(result.problem, fields=None)
        (staging / "report.html").write_text(render(result), encoding="utf-8")
        for name, table in beside.items():
            write_table(staging / f"{name}.tsv", table)
        for pending in saves:
            pending.result()
        written = {
            "rows": rows,
            "files": sorted(p.relative_to(staging).as_posix() for p in staging.rglob("*.*")),
            "versions": {package: _version(package) for package in PACKAGES},
            "seconds": round(time.monotonic() - started, 2),
            "peak_memory_bytes": _peak_memory(),
        }
        write_json(staging / "run.json", {"format_version": FORMAT_VERSION} | result.info | written)


def _saved(save: Callable[..., None], path: Path, *content: Any) -> None:
    """While the report is drawn, there is time to wait for the disk too."""
    save(path, *content)
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file.fileno())


@cache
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
