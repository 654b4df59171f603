"""Builds the register in which `lookup` finds a result's records."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.core.graph import Graph
from alignkit.core.registry import Registry
from alignkit.fields import mapped
from alignkit.fields.comparisons import Comparison
from alignkit.fields.indexes.bags import Bags
from alignkit.fields.indexes.dense import Dense
from alignkit.fields.mapped import Arrays, Strings
from alignkit.fields.mixture import Rivals
from alignkit.fields.model import FittedFields
from alignkit.fields.register import FILE, Register, holders_of, postings_of, values_of
from alignkit.fields.rules import JOINING, PARTING, rule_values
from alignkit.fields.schema import INDIVIDUAL
from alignkit.fields.stored import StoredModel
from alignkit.fields.survey import Survey
from alignkit.fields.weights import rarities
from alignkit.runs.comparing import comparators_of
from alignkit.runs.recipe import load_recipe


def write_register(folder: Path, result: Any) -> None:
    register = register_of(result)
    mapped.save(folder / FILE, register.about, register.arrays)


def register_of(result: Any) -> Register:
    """A run's targets, or all the nodes of a merge."""
    is_merge = result.is_merge
    if is_merge:
        graphs, entity, first = dict(result.collection.graphs), result.entity, 0
        ids, taken = pl.Series(np.arange(entity.max() + 1)).cast(pl.String), None
    else:
        source, target = result.problem.graphs
        graphs, entity, first = (
            {"source": source, "target": target},
            np.arange(target.size),
            source.size,
        )
        ids, matches = pl.Series(target.ids, dtype=pl.String), result.matches
        taken = np.bincount(result.pairs(matches)[:, 1], matches["confidence"], target.size)
    sizes, askers = [g.size for g in graphs.values()], list(graphs)[: None if is_merge else 1]
    about = {
        "columns": {name: _columns(graphs[name]) for name in askers},
        "with_edges": [name for name in askers if len(graphs[name].heads)],
        "askers": first or len(entity),
        "fields": [],
    }
    parts: dict[str, Arrays] = {"ids": Strings.of(ids)._asdict()}
    arrays = {
        "entity": entity.astype(np.int32),
        "graphs": np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)[first:],
    }
    if taken is not None:
        arrays["free"], about["free"] = (1 - taken).astype(np.float32), 1 - taken.mean()
        if isinstance(fields := result.problem.fields, FittedFields):
            parts["rivals"] = _rivals(fields, first, taken)

    if model := StoredModel.of(result.model, result.comparator_state):
        recipe = load_recipe(result.recipe, (), registry := Registry())
        survey = getattr(result.comparator_state, "survey", None) or Survey(
            list(graphs.values()),
            [g["duplicates"] for g in result.info["graphs"]] if is_merge else [False, False],
            np.empty((0, 2), np.int64),
            comparators_of(recipe, registry),
            recipe.fields,
            stored=model,
            asking=np.zeros(sum(sizes), bool),
        )
        for field in survey.compared:
            keys, parts[f"values/{field.name}"] = values_of(field, first)
            own = {"name": field.name, "kind": field.kind, "is_label": field.is_label, "keys": keys}
            nodes = field.target["node"]
            filled = nodes.filter(nodes < about["askers"]).n_unique() / about["askers"]
            about["fields"].append(own | {"filled": filled})
        for one, field in zip(survey.schema, survey.fields, strict=True):
            ruled = [
                key
                for key in (*PARTING, JOINING)
                if any(map(one.is_called, getattr(recipe.fields, key)))
            ]
            if ruled or one.kind == "code":
                parts[f"holders/{one.name}"] = holders_of(values := rule_values(field)[first:])
            for key in ruled:  # an entity holds the value of any of its members
                held = np.zeros(len(ids), np.uint64)
                np.maximum.at(held, entity, values)
                parts[f"holders/{one.name}"]["joining" if key == JOINING else "parting"] = held
        names = [one["name"] for one in model.comparisons]
        counts = np.r_[np.ones(first), 1 / np.bincount(entity)[entity]]
        parts["rarity"] = {}
        for one in survey.comparisons:
            if isinstance(one.similarity, Bags) and _searches(one, survey):
                parts[f"postings/{one.name}"] = postings_of(one.similarity.target, first)
            if isinstance(one.similarity, Dense) and "includes" in one.description:
                owners, vectors = one.similarity.owners[1], one.similarity.scores.target
                parts[f"vectors/{one.name}"] = {
                    "owners": (owners - first)[owners >= first].astype(np.int32),
                    "vectors": vectors[owners >= first].astype(np.float32),
                }
            if one.values is not None and one.name in names:
                parts["rarity"][str(names.index(one.name))] = rarities([one], counts)[first:, 0]
    arrays |= {f"{part}/{k}": array for part, own in parts.items() for k, array in own.items()}
    return Register(about, arrays)


def _rivals(fields: FittedFields, first: int, taken: Floats) -> Arrays:
    """Each target's fit and the level of its rivals, and what that counts in each fit.

    A target's own match is no rival, since a query may be that record again.
    """
    fits, rivals, ends = zip(*fields._fits, strict=True)
    used = [~np.isnan(own.best[first:, 0]) for own in rivals]
    number = np.argmax(used + 1e-12 * np.array([[fit.true_pairs] for fit in fits]), axis=0)
    level = np.empty(len(taken), np.float32)
    for at, (fit, own) in enumerate(zip(fits, rivals, strict=True)):
        rows = np.flatnonzero(number == at)
        levels = Rivals(own.best[first + rows]).levels(fit.spacing)
        level[rows] = taken[rows] * levels[:, 0] + (1 - taken[rows]) * levels[:, -1]
    weight = np.minimum([own[1] for own in ends], 0.5)
    return {"fit": number.astype(np.int16), "level": level, "weight": weight}


def _searches(one: Comparison, survey: Survey) -> bool:
    """Whole records find what most single fields would, but not a name that alone agrees."""
    about = one.description
    naming = about["role"] == INDIVIDUAL and about["kind"] in ("name", "set")
    return one.proposes and (naming or about["kind"] == "record" or len(survey.schema) == 1)


def _columns(graph: Graph) -> list[str]:
    labels = graph.keyed_labels["key"].unique(maintain_order=True)
    return list(
        dict.fromkeys([*labels, *graph.literals["key"].unique().sort(), *graph.feature_names])
    )
