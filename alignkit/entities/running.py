"""One merge into a folder: the pairwise runs, the clustering, and the results."""

import shutil
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.atomic import writing
from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.entities.finding import Merged, is_one_problem, merge_runs, merge_tables
from alignkit.entities.inputs import MergeInputs
from alignkit.entities.knowledge import answer_sheet, seed_verdicts
from alignkit.entities.merge import Merge
from alignkit.entities.pairwise import Pairing, plan
from alignkit.entities.previous import PreviousMerge
from alignkit.entities.report import render
from alignkit.entities.scoring import scored
from alignkit.jobs.executor import Executor
from alignkit.results import store
from alignkit.results.folder import claimed, publishing
from alignkit.results.merged.graph import numbered
from alignkit.results.opening import FORMAT_VERSION
from alignkit.results.tables import write_json, write_table
from alignkit.runs.recipe import Recipe
from alignkit.runs.updates.changes import counted


def run(
    inputs: MergeInputs,
    recipe: Recipe,
    registry: Registry,
    executor: Executor,
    out: Path | None,
    resume: bool,
    started: float,
    refit: bool = False,
) -> Merge:
    collection, record = inputs.collection, recipe.recorded()
    as_one = is_one_problem(collection, inputs.known, recipe)
    pairings, repeating, warnings = (
        ([], [], []) if as_one else plan(collection, inputs.known, recipe)
    )
    with claimed(out, "merge", resume, record, inputs.hashes) as folder:
        if as_one:
            found = merge_tables(inputs, recipe, registry, refit)
            idle = (
                ["--jobs"] * (executor.jobs > 1)
                + ["--cluster"] * bool(executor.cluster)
                + ["overlap"] * (recipe.overlap is not None)
            )
            warnings += [
                f"Not used, since tables are merged as one problem: {', '.join(idle)}."
            ] * bool(idle)
        else:
            _run_pairs(pairings, inputs, executor, folder, refit)
            found = merge_runs(
                inputs, recipe, registry, folder, [p.names for p in pairings], repeating
            )
        merge, written = _described(inputs, found, folder)
        merge.recipe = record
        merge.info["warnings"] = [
            *inputs.warnings,
            *warnings,
            *found.warnings,
            *_warnings(merge, pairings),
        ]
        merge.metrics = scored(merge, inputs.listed["test"])
        merge.info["seconds"] = round(time.monotonic() - started, 2)
        _write(merge, written)
    return Merge(folder)


def _run_pairs(
    pairings: list[Pairing], inputs: MergeInputs, executor: Executor, folder: Path, refit: bool
) -> None:
    fresh = not (folder / "pairs").exists()
    earlier = inputs.previous.merge.folder if inputs.previous and not refit else None
    with writing(folder):
        (folder / "logs").mkdir(exist_ok=True)
    try:
        if failure := executor.run([pairing.job(folder, earlier) for pairing in pairings]):
            raise failure
    except InputError:
        for name in ("pairs", "logs") if fresh else ():  # so that the mended command can run
            shutil.rmtree(folder / name, ignore_errors=True)
        raise
    if not any((folder / "logs").iterdir()):
        (folder / "logs").rmdir()


def _described(
    inputs: MergeInputs, found: Merged, folder: Path
) -> tuple[Merge, dict[str, pl.DataFrame]]:
    collection, known, previous = inputs.collection, inputs.known, inputs.previous
    clusters, confidence = found.clusters, found.confidence
    entity = numbered(collection, clusters)
    entity = previous.kept_ids(entity) if previous else entity
    entities = collection.nodes.select(
        entity=entity, graph="graph", node="node", confidence=confidence
    ).sort("entity", "graph", "node")
    given = {role: inputs.listed[role] for role in ("seeds", "trusted")}
    tables = {"entities": entities, "seeds": seed_verdicts(collection, entity, **given)}

    if len(known.answered):
        tables["answers"] = answer_sheet(collection, known)
    shared = np.bincount(entity)[entity] > 1
    judged = confidence[shared & (confidence < 1)]
    verdicts = tables["seeds"]["verdict"]
    info: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "kind": "merge",
        "summary": {
            "nodes": collection.size,
            "entities": len(np.unique(entity)),
            "shared_entities": len(np.unique(entity[shared])),
            "memberships": int(shared.sum()),
            "estimated_precision": float(judged.mean()) if len(judged) else None,
        }
        | {f"seeds_{v}": int((verdicts == v).sum()) for v in ("trusted", "kept", "rejected")},
        "graphs": [
            {
                "name": name,
                "nodes": graph.size,
                "edges": len(graph.heads),
                "duplicates": not known.single[at],
                "memberships": int(shared[collection.owner == at].sum()),
            }
            for at, (name, graph) in enumerate(collection.graphs.items())
        ],
        "graph_keys": {key: str(value) for key, value in inputs.own_keys.items()},
        "pairs": list(map(list, found.pairs)),
        "next_entity": max(
            int(entity.max()) + 1, previous.merge.info["next_entity"] if previous else 0
        ),
        "input_hashes": inputs.hashes,
        "versions": {"alignkit": version("alignkit")},
    }
    if found.model is not None:
        schema = found.model["fields"]["schema"]
        info["schema"] = [
            {key: one[key] for key in ("name", "kind", "role")}
            | {
                "columns": {
                    n: keys
                    for n, keys in zip(collection.names, one["columns"], strict=True)
                    if keys
                }
            }
            for one in schema
        ]
    if previous:
        tables["retired"] = _retired(previous, entity)
        tables["changes"] = previous.changes(entity, confidence, known)
        info["previous"] = {"folder": str(previous.merge.folder.absolute())} | counted(
            tables["changes"]
        )
    parts = {
        name: getattr(known, name)
        for name in ("seeds", "prior", "trusted", "forbidden", "answered")
    }
    parts["given"] = inputs.listed["trusted"].pairs()[0]
    merge = Merge(
        folder,
        info=info,
        collection=collection,
        entities=entities,
        links=found.links,
        known=parts,
        model=found.model,
        comparator_state=found.state,
        contributions=found.contributions,
    )
    return merge, tables


def _retired(previous: PreviousMerge, entity: Ints) -> pl.DataFrame:
    """Each earlier id that is gone, with the entities that took its nodes, or with none."""
    now = pl.Series(np.append(entity, -1)[previous.forward]).replace(-1, None)
    moved = pl.DataFrame({"entity": previous.merge.entity, "successor": now})
    gone = moved.filter(~pl.col("entity").is_in(pl.Series(entity).implode())).unique()
    taken = pl.col("successor").is_not_null()
    return gone.filter(taken | ~taken.any().over("entity")).sort(pl.all())


def _warnings(merge: Merge, pairings: list[Pairing]) -> list[str]:
    """Those of the pairwise runs, each once."""
    runs: dict[str, list[str]] = {}
    for pairing in pairings:
        for warning in merge.pair(*pairing.names).info["warnings"]:
            runs.setdefault(warning, []).append(pairing.label)
    return [f"{'; '.join(labels)}: {warning}" for warning, labels in runs.items()]


def _write(merge: Merge, tables: dict[str, pl.DataFrame]) -> None:
    with publishing(merge.folder, merge.recipe) as staging:
        for name, table in tables.items():
            write_table(table, staging / f"{name}.tsv")
        (state := staging / "state").mkdir()
        for at, graph in enumerate(merge.collection.graphs.values()):
            store.save_graph(state, str(at), graph)
        links = merge.links
        store.save_arrays(state / "links.npz", pairs=links.pairs, probability=links.probability)
        store.save_arrays(state / "known.npz", **merge.known)
        if merge.model is not None:
            write_json(merge.model, staging / "model.json")
            store.save_state(state / "comparators.npz", merge.comparator_state)
            store.save_contributions(state / "contributions.npz", merge.contributions)
        merge.info["files"] = sorted(
            p.relative_to(staging).as_posix() for p in staging.rglob("*.*")
        )
        (staging / "report.html").write_text(render(merge), "utf-8")
        write_json(merge.metrics, staging / "metrics.json")
        write_json(merge.info, staging / "run.json")
