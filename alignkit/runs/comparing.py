"""Fits the evidence of names and fields that a recipe asks for."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from alignkit.core.errors import InputError, unknown
from alignkit.core.pairs import among, distinct, rows_of
from alignkit.core.problem import Problem, Seeds
from alignkit.core.registry import Registry
from alignkit.fields.builtin import DEFAULT, SEMANTIC
from alignkit.fields.contract import VALUES, Comparator
from alignkit.fields.languages import different_languages
from alignkit.fields.options import DEFAULT_MEGABYTES
from alignkit.fields.rules import check_compared
from alignkit.fields.synonyms import WithSynonyms
from alignkit.fields.whole_nodes import OnDemand
from alignkit.runs.recipe import Recipe

if TYPE_CHECKING:  # Numba is slow to import, and a recipe that compares no fields needs none of it
    from alignkit.fields.survey import Survey

MANY_SEEDS = 200  # with these, matchers learn more from the edges than from neighbours' names


def with_similarities(problem: Problem, recipe: Recipe, registry: Registry) -> Problem:
    """The problem with its `fields` fitted and its `similarities` on demand, as the recipe asks."""
    check_compared(recipe.fields, recipe.names != "none")
    if recipe.names == "none" or problem.fields is not None:
        return problem
    from alignkit.fields.large.sifted import by_keys_first

    return by_keys_first(
        lambda options: _fitted(problem, recipe.model_copy(update={"fields": options}), registry),
        recipe.fields,
    )


def _fitted(problem: Problem, recipe: Recipe, registry: Registry) -> Problem:
    assert recipe.names != "none"
    from alignkit.fields.model import FittedFields
    from alignkit.fields.stored import StoredModel

    survey = survey_of(problem, recipe, registry)
    problem, warnings = _under_rules(problem, survey)
    overlap, fields = problem.overlap if recipe.overlap is None else recipe.overlap, None
    if survey.comparisons:
        earlier = StoredModel.of(problem.warm_start.model if problem.warm_start else None, {})
        names = [one.description for one in survey.comparisons]
        fits = earlier.fits if earlier and earlier.comparisons == names else None
        fields = FittedFields(problem, survey, recipe.fields.types, overlap, fits)
    if isinstance(problem.likeness, OnDemand) or not problem.likeness:
        meaning = getattr(survey.comparators.get("meaning"), "options", None)
        problem = replace(problem, likeness=OnDemand(*problem.graphs, recipe.names, meaning))
    warnings += language_notice(survey, recipe)
    return replace(problem, fields=fields, warnings=(*survey.warnings, *warnings))


def language_notice(survey: "Survey", recipe: Recipe) -> list[str]:
    """A warning if inputs in different languages were compared by their spelling alone."""
    if any(name in survey.comparators for name in SEMANTIC):
        return []
    labelled = all(columns.label for columns in survey.columns)
    texts = [
        pl.concat(
            [
                VALUES.to_frame(),
                *([own.tables[own.label]] if labelled and own.label else own.tables.values()),
            ]
        )["text"]
        for own in survey.columns
    ]
    if not (found := different_languages(texts)):
        return []
    files = recipe.data.source, recipe.data.target
    command = "the same command with names=semantic"
    if all(isinstance(file, str | Path) and Path(file).exists() for file in files):
        command = f"alignkit align {shlex.join(map(str, files))} names=semantic"
    return [
        f"The inputs seem to be in different languages ({', '.join(found[:-1])} and {found[-1]}), "
        f"and only their spelling was compared. To compare their meaning, run {command}. It needs "
        f"the extra alignkit[semantic], and downloads a model of {DEFAULT_MEGABYTES} MB once."
    ]


def models_of(state: Mapping[str, Any] | None) -> dict[str, Any]:
    """For run.json: the sentence model that the comparators' state names, if there is one."""
    named = [
        array.tolist() for key, array in (state or {}).items() if key.endswith(".sentence_model")
    ]
    return {"meaning": dict(zip(("model", "revision"), named[0], strict=True))} if named else {}


def _under_rules(problem: Problem, survey: "Survey") -> tuple[Problem, list[str]]:
    """The problem with the pairs that `fields.same_if` makes trusted, and warnings."""
    if not survey.rules.joining and not survey.rules.parting:
        return problem, []
    from alignkit.fields.agglomeration import components

    seeds, size, warnings = problem.seeds, problem.shape[0], []
    ids, trusted = (
        pl.concat(graph.id_column for graph in problem.graphs),
        seeds.pairs[seeds.trusted],
    )
    for rule, chain in survey.rules.joined():
        across = chain[(chain[:, 0] < size) & (chain[:, 1] >= size)]
        once = (np.bincount(chain.ravel(), minlength=len(ids))[across] == 1).all(1)
        if not once.all():
            warnings.append(
                f"{rule}: {(~once).sum():,} values stand twice in one input, as that of "
                f"{ids[int(across[~once][0, 0])]!r} does, and were left to the model. Matches are "
                "one to one; merge with --duplicates joins them all."
            )
        new = across[once] - survey.starts[:2]
        trusted = distinct(np.r_[trusted, new])
        clash = among(new, problem.forbidden)
        for side in (0, 1):
            clash |= np.bincount(trusted[:, side])[new[:, side]] > 1
        for one, other in across[once][clash][:1].tolist():
            raise InputError(
                f"{rule} joins {ids[one]!r} and {ids[other]!r}, against a trusted pair, an answer "
                "or another rule. Correct their values or the known pairs, or drop the rule."
            )
    groups = components(len(ids), trusted + survey.starts[:2])
    survey.rules.check(groups, ids, "a trusted pair, an answer or fields.same_if would")
    pairs = distinct(np.r_[seeds.pairs, trusted])
    prior = np.r_[seeds.prior, np.nan][rows_of(pairs, seeds.pairs)].astype(np.float32)
    return replace(problem, seeds=Seeds(pairs, among(pairs, trusted), prior)), warnings


def survey_of(problem: Problem, recipe: Recipe, registry: Registry) -> "Survey":
    from alignkit.fields.columns import same_key, short
    from alignkit.fields.context import context_of, holds_terms
    from alignkit.fields.large.sifted import Sifted, is_large
    from alignkit.fields.outside import Across, Ranked
    from alignkit.fields.survey import Survey

    given = {} if isinstance(problem.likeness, OnDemand) else dict(problem.likeness)
    if problem.outside is not None:
        given["outside scores"] = Ranked(problem.outside)
    seeds = problem.seeds.pairs[~among(problem.seeds.pairs, problem.answered)]
    comparators = comparators_of(recipe, registry, all(map(holds_terms, problem.graphs)))
    known, graphs = seeds + np.array([0, problem.shape[0]]), list(problem.graphs)
    if not given and is_large(graphs, comparators, recipe.fields):
        return Sifted(graphs, [False, False], known, comparators, recipe.fields)
    survey = Survey(
        graphs,
        [False, False],
        known,
        comparators,
        recipe.fields,
        {name: Across(similarity, problem.shape) for name, similarity in given.items()},
        len(problem.seeds) < MANY_SEEDS and all(len(graph.heads) for graph in graphs),
    )
    keys = [key for columns in survey.columns for key in columns.keys]
    for name in recipe.meaning.fields:
        if name != "*" and not any(same_key(name, key) for key in keys):
            raise unknown("field in meaning.fields", name, set(map(short, keys)))
    survey.comparisons += context_of(survey)
    return survey


def comparators_of(
    recipe: Recipe, registry: Registry, terms: bool = False
) -> dict[str, Comparator]:
    """Those that the recipe lists, or else the built-in ones. `terms` is true for ontologies."""
    chosen: dict[str, dict] = {}
    if recipe.comparators is not None:
        chosen = {choice.name: choice.options for choice in recipe.comparators}
    else:
        chosen = {name: {} for name in DEFAULT}
    if recipe.names == "semantic":
        chosen |= {name: chosen.get(name, {"fields": recipe.meaning.fields}) for name in SEMANTIC}
    shared = {
        "model": recipe.meaning.model,
        "accelerator": recipe.trainer.accelerator,
        "leads": terms,
    }
    chosen |= {name: shared | chosen[name] for name in SEMANTIC if name in chosen}
    classes = {name: registry.load("comparator", name) for name in chosen}
    made = {name: one(one.Options(**chosen[name])) for name, one in classes.items()}
    if path := recipe.meaning.synonyms:
        return {name: WithSynonyms(one, path) for name, one in made.items()}
    return made
