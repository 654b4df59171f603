"""Builds the register in which `lookup` finds a result's records."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core import mapped
from alignkit.core.graph import Graph
from alignkit.core.mapped import Arrays, Strings
from alignkit.core.registry import Registry
from alignkit.fields.indexes.bags import Bags
from alignkit.fields.indexes.dense import Dense
from alignkit.fields.large.sifted import surveyed
from alignkit.fields.mixture import Rivals
from alignkit.fields.model import FittedFields
from alignkit.fields.options import FieldOptions
from alignkit.fields.register import Register, holders_of, postings_of
from alignkit.fields.rules import JOINING, PARTING, rule_values
from alignkit.fields.schema import INDIVIDUAL
from alignkit.fields.stored import StoredModel
from alignkit.fields.survey import Survey
from alignkit.runs.comparing import comparators_of
from alignkit.runs.recipe import load_recipe


def register_of(result: Any) -> Register:
    about, arrays = register_parts(result)
    return Register(about, mapped.whole(arrays))


def register_parts(result: Any) -> tuple[dict[str, Any], Arrays]:
    """A run's targets, or all the nodes of a merge. `first` is the number of the first of them."""
    about: dict[str, Any] = {"fields": []}
    parts: dict[str, Arrays] = {}
    arrays: Arrays = {}
    if result.is_merge:
        graphs, entity, first = dict(result.collection.graphs), result.entity, 0
        ids, askers = pl.Series(np.arange(entity.max() + 1)).cast(pl.String), list(graphs)
    else:
        source, target = result.problem.graphs
        graphs, askers = {"source": source, "target": target}, ["source"]
        entity, first, ids = np.arange(target.size), source.size, target.id_column
        matches = result.matches
        taken = np.bincount(result.match_pairs[:, 1], matches["confidence"], target.size)
        arrays["free"], about["free"] = (1 - taken).astype(np.float32), 1 - taken.mean()
        if isinstance(result.problem.fields, FittedFields):
            parts["rivals"] = _rivals(result.problem.fields, first, taken.astype(float))
    sizes = [graph.size for graph in graphs.values()]
    about["columns"] = {name: _columns(graphs[name]) for name in askers}
    about["with_edges"] = [name for name in askers if len(graphs[name].heads)]
    about["askers"], parts["ids"] = first or len(entity), Strings.of(ids)._asdict()
    arrays["entity"] = entity.astype(np.int32)
    arrays["graphs"] = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)[first:]

    if model := StoredModel.of(result.model, result.comparator_state):
        recipe = load_recipe(result.recipe, (), registry := Registry())
        survey = getattr(result.comparator_state, "survey", None) or surveyed(
            list(graphs.values()),
            [g["duplicates"] for g in result.info["graphs"]] if result.is_merge else [False] * 2,
            np.empty((0, 2), np.int64),
            comparators_of(recipe, registry),
            recipe.fields,
            stored=model,
            asking=np.zeros(sum(sizes), bool),
        )
        parts |= dict(_values(survey, first, about))
        searches = dict(_searches(survey, first))
        parts |= searches | dict(_holders(survey, recipe.fields, first, entity, not searches))
        names = [one["name"] for one in model.comparisons]
        counts = np.r_[np.ones(first), 1 / np.bincount(entity)[entity]]
        parts["state"] = result.comparator_state  # mapped, its tables need no unpacking
        rarity = survey.rarities(counts)  # a large run has it already
        parts["rarity"] = {
            str(names.index(one.name)): rarity[first:, at]
            for at, one in enumerate(survey.comparisons)
            if one.values is not None and one.name in names
        }
    arrays |= {f"{part}/{k}": array for part, own in parts.items() for k, array in own.items()}
    return about, arrays


def _values(survey: Survey, first: int, about: dict[str, Any]) -> Iterator[tuple[str, Arrays]]:
    """Each field's values, which is described in `about`."""
    for field, keys, filled, values in survey.values_from(first, about["askers"]):
        yield f"values/{field.name}", values
        facts = {"name": field.name, "kind": field.kind, "is_label": field.is_label}
        about["fields"].append(facts | {"keys": keys, "filled": filled / about["askers"]})


def _searches(survey: Survey, first: int) -> Iterator[tuple[str, Arrays]]:
    """Whole records find what most single fields would, but not a name that alone agrees."""
    if keys := survey.index_from(first):
        yield "keys", keys
    for one in survey.comparisons:
        about, similarity = one.description, one.similarity
        naming = about["role"] == INDIVIDUAL and about["kind"] in ("name", "set")
        wanted = one.proposes and (naming or about["kind"] == "record" or len(survey.schema) == 1)
        if isinstance(similarity, Bags) and wanted:
            yield f"postings/{one.name}", postings_of(similarity.target, first)
        if isinstance(similarity, Dense) and "includes" in about:
            owners, vectors = similarity.owners[1] - first, similarity.scores.target
            own = {"owners": owners.astype(np.int32), "vectors": vectors.astype("f", copy=False)}
            yield f"vectors/{one.name}", {k: array[owners >= 0] for k, array in own.items()}


def _holders(
    survey: Survey, options: FieldOptions, first: int, entity: Ints, every: bool
) -> Iterator[tuple[str, Arrays]]:
    """Who has which value, in the fields of codes and of rules, or in `every` field."""
    fields = {field.name: field for field in survey.fields}
    for one in survey.schema:
        ruled = [k for k in (*PARTING, JOINING) if any(map(one.is_called, getattr(options, k)))]
        if ruled or (fields and (every or one.kind == "code")):
            values = survey.rules.values[one.name] if ruled else rule_values(fields[one.name])
            holders = holders_of(values[first:])
            for key in ruled:  # an entity holds the value of any of its members
                held = np.zeros(entity.max() + 1, np.uint64)
                np.maximum.at(held, entity, holders["values"])
                holders["joining" if key == JOINING else "parting"] = held
            yield f"holders/{one.name}", holders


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


def _columns(graph: Graph) -> list[str]:
    head = next(graph.parts()) if graph.on_disk else graph
    labels = [*head.keyed_labels["key"].unique(maintain_order=True), *graph.keys["written"]]
    labels = [key for key in labels if key not in graph.feature_names]
    return list(dict.fromkeys([*labels, *sorted(graph.keys["literals"]), *graph.feature_names]))
