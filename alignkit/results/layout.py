"""Which file of a run folder holds which part of a result, in every released format."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from alignkit.core.errors import InputError
from alignkit.core.forks import refuse_fork
from alignkit.results import store
from alignkit.results.tables import read_table, write_json, write_table

#: Format 1 has no unmatched.tsv, model or contributions, and lists neither its files nor its rows.
#: Format 2 stores no comparators' state, and has a run for each two tables of a merge.
FORMAT_VERSION = 3


class Place(NamedTuple):
    """An `optional` part is None if its file was never written. `only` names a kind of result."""

    file: str
    load: Callable[..., Any]
    save: Callable[[Path, Any], None] | None
    only: str | None = None
    optional: bool = False

    def read(self, folder: Path, *more: Any) -> Any:
        if not self.file.endswith((".json", ".yaml", ".npz")):  # the others are read by Polars
            refuse_fork()
        try:
            return self.load(folder / self.file, *more)
        except InputError:
            raise
        except Exception as error:  # each format's library has its own errors for a damaged file
            raise damaged(folder / self.file, error) from error


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"Cannot read {path}: {cause}. Restore it, or repeat the run.")


class _Facts(dict[str, Any]):
    """An object in run.json, where a missing key means that the file is damaged."""

    def __init__(self, path: Path, items: dict[str, Any]) -> None:
        super().__init__(items)
        self.path = path

    def __missing__(self, key: str) -> Any:
        raise damaged(self.path, f"it has no {key!r}")


def _facts(path: Path) -> _Facts:
    facts = json.loads(path.read_bytes(), object_hook=partial(_Facts, path))
    if not isinstance(facts, _Facts):
        raise ValueError("it is no JSON object")
    return facts


_JSON = (lambda path: json.loads(path.read_bytes())), write_json
_TABLE = read_table, write_table
_SCORES = store.load_scores, store.save_scores
#: The recipe and run.json are written apart, since they mark a run as begun and as finished.
PLACES = {
    "info": Place("run.json", _facts, None),
    "recipe": Place("recipe.yaml", lambda path: yaml.safe_load(path.read_bytes()), None),
    "metrics": Place("metrics.json", *_JSON),
    "model": Place("model.json", *_JSON, optional=True),
    "seeds": Place("seeds.tsv", *_TABLE),
    "changes": Place("changes.tsv", *_TABLE, optional=True),
    "contributions": Place(
        "state/contributions.npz", store.load_contributions, store.save_fields, optional=True
    ),
    "comparator_state": Place(
        "state/comparators.npz", store.load_state, store.save_state, optional=True
    ),
    "matches": Place("matches.tsv", *_TABLE, "run"),
    "candidates": Place("candidates.tsv", *_TABLE, "run"),
    "unmatched": Place("unmatched.tsv", *_TABLE, "run"),
    "problem": Place("state", store.load_problem, store.save_problem, "run"),
    "truth": Place("state/truth.npz", store.load_truth, store.save_fields, "run"),
    "history": Place("state/history.json", *_JSON, "run"),
    "scores": Place("state/scores.npz", *_SCORES, "run"),
    "encoded": Place("state/embeddings.npz", *_SCORES, "run", optional=True),
    "ranks": Place("state/ranks.npz", store.load_ranks, store.save_ranks, "run"),
    "entities": Place("entities.tsv", *_TABLE, "merge"),
    "collection": Place("state", store.load_collection, store.save_collection, "merge"),
    "links": Place("state/links.npz", store.load_links, store.save_links, "merge"),
    "known": Place("state/known.npz", store.load_arrays, store.save_arrays, "merge"),
}
