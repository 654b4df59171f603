"""Reads a result from its run folder, in any released format."""

import json
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from alignkit.core.errors import InputError
from alignkit.core.forks import refuse_fork
from alignkit.results import store
from alignkit.results.result import Result
from alignkit.results.tables import read_table
from alignkit.results.unmatched import unmatched_table
from alignkit.search import SparseScores

#: Format 1 has no unmatched.tsv, model or contributions, and lists neither its files nor its rows.
#: Format 2 stores no comparators' state, and has a run for each two tables of a merge.
FORMAT_VERSION = 3


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


class _Facts(dict[str, Any]):
    """An object in run.json, where a missing key means that the file is damaged."""

    def __init__(self, path: Path, items: dict[str, Any]) -> None:
        super().__init__(items)
        self.path = path

    def __missing__(self, key: str) -> Any:
        raise _damaged(self.path, f"it has no {key!r}")


def _facts(path: Path) -> _Facts:
    facts = json.loads(path.read_bytes(), object_hook=partial(_Facts, path))
    if not isinstance(facts, _Facts):
        raise ValueError("it is no JSON object")
    return facts


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"Cannot read {path}: {cause}. Restore it, or repeat the run.")


def _changes(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path.read_bytes(), separator="\t", quote_char=None, infer_schema=False)
    return table.with_columns(pl.col("^.*confidence$").cast(pl.Float64))


def _part(name: str, reader: Callable[[Path], Any], optional: bool = False) -> Any:
    """An attribute that is read on first use. An optional one is None if it was never written."""

    def read(self: "StoredFolder") -> Any:
        absent = optional and name not in self.info.get("files", ["state/embeddings.npz"])
        return None if absent else self._read(name, reader)

    return cached_property(read)


def _table(name: str) -> Any:
    return cached_property(lambda self: self._table(name))


class StoredFolder:
    """What the folders of a run and of a merge both hold."""

    folder: Path

    info = _part("run.json", _facts)
    recipe = _part("recipe.yaml", lambda path: yaml.safe_load(path.read_bytes()))
    metrics = _part("metrics.json", _json)
    model = _part("model.json", _json, optional=True)
    contributions = _part("state/contributions.npz", store.load_contributions, optional=True)
    comparator_state = _part("state/comparators.npz", store.load_state, optional=True)

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _read(self, name: str, reader: Callable[[Path], Any]) -> Any:
        if not name.endswith((".json", ".yaml", ".npz")):  # the others are read by Polars
            refuse_fork()
        try:
            return reader(self.folder / name)
        except InputError:
            raise
        except Exception as error:  # each format's library has its own errors for a damaged file
            raise _damaged(self.folder / name, error) from error


class StoredResult(StoredFolder, Result):
    folder: Path

    matches, candidates, seeds = _table("matches"), _table("candidates"), _table("seeds")
    history = _part("state/history.json", _json)
    problem = _part("state", store.load_problem)
    truth = _part("state", store.load_truth)
    scores = _part("state/scores.npz", store.load_scores)
    ranks = _part("state/ranks.npz", lambda path: store.load_arrays(path)["ranks"])
    changes = _part("changes.tsv", _changes, optional=True)
    encoded = _part("state/embeddings.npz", store.load_scores, optional=True)

    @cached_property
    def unmatched(self) -> pl.DataFrame:  # type: ignore[override]
        if self.info["format_version"] > 1:
            return self._table("unmatched")
        scores = self.scores
        rated = self.score_kind == "probability" and isinstance(scores, SparseScores)
        matches = self.pairs(self.matches)
        return unmatched_table(self.problem, matches, scores, scores if rated else None)

    def _table(self, name: str) -> pl.DataFrame:
        summary = self.info["summary"]
        seeds = sum(summary[f"seeds_{verdict}"] for verdict in ("trusted", "kept", "rejected"))
        rows = self.info.get("rows", {"matches": summary["matches"], "seeds": seeds}).get(name)
        table: pl.DataFrame = self._read(f"{name}.tsv", lambda path: read_table(path, rows))
        return table


def is_merge(folder: Path) -> bool:
    return (folder / "run.json").is_file() and StoredFolder(folder).info.get("kind") == "merge"


def check_finished(run: StoredResult) -> None:
    folder = run.folder
    if not (folder / "run.json").is_file():
        if (folder / "recipe.yaml").is_file():
            raise InputError(f"The run in {folder} has not finished. Continue it with --resume.")
        raise InputError(f"{folder} is not a run folder: it has no run.json.")
    if is_merge(folder):
        raise InputError(f"{folder} is a merge, not a run of two graphs.")
    check_version(run)


def check_version(stored: StoredFolder) -> None:
    version = stored.info.get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{stored.folder} has format version {version}, and this alignkit reads up to "
            f"{FORMAT_VERSION}. Upgrade alignkit."
        )
