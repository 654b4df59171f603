"""One merge into a folder: the pairwise runs, the clustering, and the results."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.atomic import writing
from alignkit.core.errors import InputError
from alignkit.entities.finding import Merged, is_one_problem, merge_runs, merge_tables
from alignkit.entities.inputs import MergeInputs
from alignkit.entities.knowledge import answer_sheet, seed_verdicts
from alignkit.entities.merge import Merge
from alignkit.entities.pairwise import Pairing, plan
from alignkit.entities.previous import PreviousMerge
from alignkit.entities.report import render
from alignkit.entities.scoring import scored
from alignkit.jobs.executor import Executor
from alignkit.jobs.parts import connected
from alignkit.results.layout import FORMAT_VERSION
from alignkit.results.merged.graph import numbered
from alignkit.runs.comparing import models_of
from alignkit.runs.saving import Request, write_results


def run(request: Request, inputs: MergeInputs, executor: Executor) -> Merge:
    collection, recipe, registry = inputs.collection, request.recipe, request.registry
    as_one = is_one_problem(collection, inputs.known, recipe)
    pairings, repeating, warnings = (
        ([], [], []) if as_one else plan(collection, inputs.known, recipe)
    )
    with (
        connected(executor.cluster if as_one else None) as cluster,
        replace(request, cluster=cluster).claim(inputs.hashes) as folder,
    ):
        if as_one:
            found = merge_tables(inputs, recipe, registry, request.refit)
            given = {"--jobs": executor.jobs > 1, "overlap": recipe.overlap is not None}
            if idle := ", ".join(name for name, is_set in given.items() if is_set):
                warnings.append(f"Not used, since tables are merged as one problem: {idle}.")
        else:
            earlier = None if request.refit else request.previous
            _run_pairs(pairings, executor, folder, earlier)
            pairs = [pairing.names for pairing in pairings]
            found = merge_runs(inputs, recipe, registry, folder, pairs, repeating)
        merge, beside = _described(inputs, found, folder)
        merge.recipe, merge.metrics = recipe.recorded(), scored(merge, inputs.listed["test"])
        merge.info["warnings"] = [*warnings, *found.warnings, *_warnings(merge, pairings)]
        merge.info |= models_of(found.state)
        request.record(merge, inputs.hashes, inputs.warnings)
        write_results(folder, merge, render, beside)
    return Merge.open(folder)


def _run_pairs(
    pairings: list[Pairing], executor: Executor, folder: Path, earlier: Path | None
) -> None:
    fresh = not (folder / "pairs").exists()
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
    entity, confidence = numbered(collection, found.clusters), found.confidence
    entity = previous.kept_ids(entity) if previous else entity
    given = {role: inputs.listed[role] for role in ("seeds", "trusted")}
    seeds = seed_verdicts(collection, entity, **given)
    tables = {"answers": answer_sheet(collection, known)} if len(known.answered) else {}
    shared = (sizes := np.bincount(entity))[entity] > 1
    judged = confidence[shared & (confidence < 1)]
    verdicts = seeds["verdict"]
    info: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "kind": "merge",
        "summary": {
            "nodes": collection.size,
            "entities": int(np.count_nonzero(sizes)),
            "shared_entities": int((sizes > 1).sum()),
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
    }
    if found.model is not None:
        info["schema"] = [
            _of_field(one, collection.names) for one in found.model["fields"]["schema"]
        ]
    if found.ruled:
        info["rules_schema"] = found.ruled
    if previous:
        tables["retired"] = _retired(previous, entity)
    parts = {name: part for name, part in vars(known).items() if name != "single"}
    parts["given"] = inputs.listed["trusted"].pairs()[0]
    merge = Merge(
        folder,
        info=info,
        collection=collection,
        entities=collection.members(entity, confidence),
        _by_node=(entity, confidence),
        seeds=seeds,
        changes=previous and previous.changes(entity, confidence, known),
        links=found.links,
        known=parts,
        model=found.model,
        comparator_state=found.state,
        contributions=found.contributions,
    )
    return merge, tables


def _of_field(field: dict[str, Any], names: list[str]) -> dict[str, Any]:
    columns = {name: keys for name, keys in zip(names, field["columns"], strict=True) if keys}
    return {key: field[key] for key in ("name", "kind", "role")} | {"columns": columns}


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
