"""The `state` folder of a run: arrays in .npz and text in Parquet, with nothing pickled."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core import scratch
from alignkit.core.graph import NODE_TABLES, PART, VALUE_TABLES, Document, Graph
from alignkit.core.problem import SIDES, Problem, Seeds, Truth
from alignkit.model.matching import Contributions
from alignkit.results.links import Links
from alignkit.results.merged.collection import Collection
from alignkit.search import Scores, SparseScores, VectorScores

_TEXTS = ("ids", "relations", "feature_names")
_LATER_TABLES = ("written", "types")  # which runs of the first format lack
_PAIRS = ("forbidden", "answered", "validation")
_ARRAYS = ("heads", "tails", "kinds", "weights", "directed", "features", "input_order")


def save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    np.savez(path, **{name: value for name, value in arrays.items() if value is not None})


def load_arrays(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as file:
        return {name: array if array.ndim else array.item() for name, array in file.items()}


def save_state(path: Path, state: dict[str, Any]) -> None:
    np.savez_compressed(path, **state)  # its tables of hashed tokens are mostly zeros


def load_state(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def save_graph(state: Path, side: str, graph: Graph) -> None:
    save_arrays(state / f"{side}.npz", {name: getattr(graph, name) for name in _ARRAYS})
    texts = graph.id_column, graph.relations, graph.feature_names
    for name, own in zip(_TEXTS, texts, strict=True):
        table = pl.DataFrame({"text": own}, {"text": pl.String})
        table.write_parquet(state / f"{side}_{name}.parquet")
    for name in NODE_TABLES:
        with (state / f"{side}_{name}.parquet").open("wb") as file:
            graph.scan(name).sink_parquet(file, compression_level=1)
    if graph.prefixes:
        (state / f"{side}_prefixes.json").write_text(json.dumps(graph.prefixes), "utf-8")
    if graph.document:
        (state / f"{side}_document.{graph.document.syntax}.gz").write_bytes(graph.document.packed)


def save_problem(state: Path, problem: Problem) -> None:
    for side, graph in zip(SIDES, problem.graphs, strict=True):
        save_graph(state, side, graph)
    pairs = {name: getattr(problem, name) for name in _PAIRS}
    save_arrays(state / "seeds.npz", pairs | vars(problem.seeds))
    if problem.outside is not None:
        save_scores(state / "outside.npz", problem.outside)


def load_graph(state: Path, side: str) -> Graph:
    parts: dict[str, Any] = load_arrays(state / f"{side}.npz")
    for name in _TEXTS + NODE_TABLES:
        path = state / f"{side}_{name}.parquet"
        if name in _LATER_TABLES and not path.exists():
            continue
        # Of a large table's values, few may ever be read.
        if name in VALUE_TABLES and len(parts["ids"]) > PART and not len(parts["heads"]):
            with path.open("rb") as file:
                parts[name] = scratch.scanned(file)
            parts[name].collect_schema()  # which fails if the file is cut short
            continue
        table = pl.read_parquet(path, glob=False)
        parts[name] = table["text"] if name in _TEXTS else table
    parts |= {name: parts[name].to_list() for name in _TEXTS if name != "ids"}
    if (prefixes := state / f"{side}_prefixes.json").exists():
        parts["prefixes"] = json.loads(prefixes.read_bytes())
    for path in state.glob(f"{side}_document.*.gz"):
        parts["document"] = Document(path.suffixes[0][1:], path.read_bytes())
    return Graph(**parts)


def load_problem(state: Path) -> Problem:
    graphs = [load_graph(state, side) for side in SIDES]
    seeds = load_arrays(state / "seeds.npz")
    pairs = {name: seeds.pop(name) for name in _PAIRS if name in seeds}
    outside = load_scores(state / "outside.npz") if (state / "outside.npz").exists() else None
    assert outside is None or isinstance(outside, SparseScores)
    return Problem(graphs[0], graphs[1], Seeds(**seeds), outside=outside, **pairs)


def save_collection(state: Path, collection: Collection) -> None:
    for at, graph in enumerate(collection.graphs.values()):
        save_graph(state, str(at), graph)


def load_collection(state: Path, names: list[str]) -> Collection:
    return Collection({name: load_graph(state, str(at)) for at, name in enumerate(names)})


def save_links(path: Path, links: Links) -> None:
    save_arrays(path, {"pairs": links.pairs, "probability": links.probability})


def load_links(path: Path, owner: Ints) -> Links:
    return Links(**load_arrays(path), owner=owner)


def save_ranks(path: Path, ranks: Floats) -> None:
    save_arrays(path, {"ranks": ranks})


def load_ranks(path: Path) -> Floats:
    return load_arrays(path)["ranks"]


def save_fields(path: Path, holder: Truth | Contributions) -> None:
    save_arrays(path, vars(holder))


def load_truth(path: Path) -> Truth:
    return Truth(**load_arrays(path))


def load_contributions(path: Path) -> Contributions:
    parts = load_arrays(path)
    return Contributions(parts.pop("features").tolist(), **parts)


def save_scores(path: Path, scores: Scores) -> None:
    assert isinstance(scores, SparseScores | VectorScores)
    names = [field.name for field in fields(scores) if field.name != "device"]
    save_arrays(path, {name: getattr(scores, name) for name in names})


def load_scores(path: Path) -> Scores:
    parts = load_arrays(path)
    if "metric" in parts:
        return VectorScores(**parts)
    return SparseScores(tuple(parts.pop("shape").tolist()), **parts)
