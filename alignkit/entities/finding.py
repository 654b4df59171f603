"""Finds a merge's entities: for tables as one problem, and for graphs from their pairwise runs."""

from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.core.pairs import among, distinct, unshared
from alignkit.core.registry import Registry
from alignkit.entities.clustering import cluster
from alignkit.entities.inputs import MergeInputs
from alignkit.entities.knowledge import Knowledge
from alignkit.entities.pairwise import has_fields, read_links
from alignkit.entities.previous import PreviousMerge
from alignkit.fields.agglomeration import Barriers, components
from alignkit.fields.fit import BASE_RATE, CONFLICTS, LEARNT, LOOK_ALIKES
from alignkit.fields.grouping import Grouping
from alignkit.fields.known import Known
from alignkit.fields.large.sifted import by_keys_first, surveyed
from alignkit.fields.options import FieldOptions
from alignkit.fields.rules import Rules, check_compared
from alignkit.fields.stored import StoredModel
from alignkit.fields.survey import Survey
from alignkit.io.readers.related import TYPE_KEY
from alignkit.model.matching import Contributions
from alignkit.model.verdict import rounded
from alignkit.results.links import Links
from alignkit.results.merged.collection import Collection
from alignkit.runs.comparing import comparators_of, language_notice
from alignkit.runs.recipe import Recipe
from alignkit.runs.unused import unused_for_names

#: A model wants refitting once it has placed this share of the rows that it was fitted to, or if
#: the new links agree in a field by this much less than its own did.
WORN, DRIFT = 0.25, 0.2
FEWEST_LINKS = 20


@dataclass(frozen=True, eq=False)
class Merged:
    """Attributes:
    clusters, confidence: (N,) each node's entity, and the probability that it belongs there.
    pairs: the graphs of which `Merge.pair` gives a run.
    model, state, contributions: as a run has them, if the merge was one problem.
    ruled: if it was not, the schema by which its rules were applied.
    """

    clusters: Ints
    confidence: Floats
    links: Links
    pairs: list[tuple[str, str]]
    warnings: list[str] = field(default_factory=list)
    model: dict[str, Any] | None = None
    state: dict[str, Any] | None = None
    contributions: Contributions | None = None
    ruled: list[dict[str, Any]] = field(default_factory=list)


def is_one_problem(collection: Collection, known: Knowledge, recipe: Recipe) -> bool:
    """Two tables without duplicates are a plain run, and so are any for another method.

    Runs of two graphs cannot see duplicates, so databases that have some count as tables.
    """
    graphs = list(collection.graphs.values())
    linked = [graph for graph in graphs if len(graph.heads)]
    flat = len(graphs) == 1 or not linked
    flat |= not known.single.all() and all(map(_has_only_foreign_keys, linked))
    default = len(graphs) == 1 or (recipe.encoder is None and recipe.matcher.name == "consensus")
    many = len(graphs) > 2 or not known.single.all()
    return flat and default and many and recipe.names != "none" and all(map(has_fields, graphs))


def _has_only_foreign_keys(graph: Graph) -> bool:
    """Whether its nodes are rows of tables, and each refers to one other at most by a relation."""
    rows = graph.literals.filter(key=TYPE_KEY).height == graph.size
    return rows and len(distinct(np.c_[graph.heads, graph.kinds])) == len(graph.heads)


def merge_tables(inputs: MergeInputs, recipe: Recipe, registry: Registry, refit: bool) -> Merged:
    previous = inputs.previous
    stored = None if previous is None or refit else _still_valid(previous, inputs.known, recipe)

    def attempt(options: FieldOptions) -> Merged:
        own = recipe.model_copy(update={"fields": options})
        return _merged(inputs, own, registry, refit, stored)

    return by_keys_first(attempt, recipe.fields)


def _merged(
    inputs: MergeInputs, recipe: Recipe, registry: Registry, refit: bool, stored: StoredModel | None
) -> Merged:
    collection, known, previous = inputs.collection, inputs.known, inputs.previous
    settled = _settled(previous) if previous and stored else None
    told = Known(known.trusted, known.forbidden, known.answered, known.seeds, known.prior)
    survey = _survey(
        collection, known, recipe, registry, told.unanswered(collection.size), stored, settled
    )
    if told.of_first_copies(survey.distinct) is None:
        survey = _survey(collection, known, recipe, registry, told, stored, settled)
    if not survey.comparisons:
        raise InputError(
            "The tables have no field in common by which to compare their rows. Name columns that "
            "correspond with fields.pairs, and see what was read with alignkit inspect."
        )
    trusted = _trusted(collection, known, survey.rules)
    hints = logit(known.prior.astype(float).clip(0.02, 0.98))
    hints = np.nan_to_num(hints - np.nansum(hints) / max(np.isfinite(hints).sum(), 1))
    possible = survey.allows(*known.seeds.T)
    given = Known(trusted, known.forbidden, known.answered, known.seeds[possible], hints[possible])
    grouping = Grouping(survey, given, settled, stored.fits[0] if stored else None)
    found = grouping.entities()

    confidence = rounded(found.confidence.clip(0, 1))
    names = [BASE_RATE, *(one.name for one in survey.comparisons), LOOK_ALIKES, CONFLICTS]
    names += [LEARNT] * bool(found.fit.lesson)
    model = {"fields": survey.description | {"fits": [found.fit.to_json()]}}
    merged = Merged(
        found.groups,
        confidence,
        Links(found.pairs, found.probability, collection.owner),
        [
            (a, b)
            for a, b in combinations_with_replacement(collection.names, 2)
            if a != b or not known.single[collection.names.index(a)]
        ],
        [*survey.warnings, *language_notice(survey, recipe), *unused_for_names(recipe)],
        model | {"rows_fitted": collection.size, "rows_placed": 0},
        survey.state,
        Contributions(names, found.pairs, found.shares),
    )
    if previous and stored and settled is not None:
        together = np.diff(found.groups[grouping.pairs])[:, 0] == 0
        together &= (previous.entity[grouping.pairs] < 0).any(1)  # a changed row differs by nature
        merged = _carried_on(
            merged, previous, settled, grouping.similarity[together] - found.fit.usual
        )
    elif previous and not refit:
        note = (
            "The model was fitted anew, since the tables, the recipe or the known pairs are "
            "others, or the earlier merge holds no model."
        )
        merged.warnings.append(note)
    merged.confidence[trusted] = 1
    return merged


def merge_runs(
    inputs: MergeInputs,
    recipe: Recipe,
    registry: Registry,
    folder: Path,
    pairs: list[tuple[str, str]],
    repeating: list[int],
) -> Merged:
    """From the finished runs of `pairs`, and the duplicates within the graphs `repeating`."""
    collection, known, within = inputs.collection, inputs.known, []
    check_compared(recipe.fields, recipe.names != "none")
    for at in repeating:
        graph, none = collection.graphs[collection.names[at]], known.trusted[:0]
        survey = Survey([graph], [True], none, comparators_of(recipe, registry), recipe.fields)
        found = Grouping(survey, Known(none, none, none, none, np.empty(0))).entities()
        same = np.diff(found.groups[found.pairs])[:, 0] == 0
        sure = np.where(
            same, found.confidence[found.pairs].min(1), found.probability.clip(max=0.49)
        )
        within.append(Links(found.pairs + collection.starts[at], sure, collection.owner))
    rules, schema = Rules([], {}, FieldOptions()), []
    if recipe.fields.never_differ or recipe.fields.within or recipe.fields.same_if:
        told = Known(known.trusted, known.forbidden, known.answered, known.seeds, known.prior)
        survey = _survey(collection, known, recipe, registry, told)
        rules, schema = survey.rules, survey.description["schema"]
    single = np.where(known.single[collection.owner], collection.owner, -1)
    links, barriers = (
        read_links(folder, pairs, collection, within),
        Barriers(known.forbidden, list(rules.parting.values()), single),
    )
    own = [(collection.names[at],) * 2 for at in repeating]
    return Merged(
        *cluster(links, _trusted(collection, known, rules), barriers),
        links,
        sorted(pairs + own),
        ruled=schema,
    )


def _survey(
    collection: Collection,
    known: Knowledge,
    recipe: Recipe,
    registry: Registry,
    told: Known,
    stored: StoredModel | None = None,
    settled: Ints | None = None,
) -> Survey:
    return surveyed(
        list(collection.graphs.values()),
        list(~known.single),
        np.r_[told.trusted, told.seeds],
        comparators_of(recipe, registry),
        recipe.fields,
        stored=stored,
        asking=None if settled is None else settled < 0,
        apart=told.forbidden,
    )


def _trusted(collection: Collection, known: Knowledge, rules: Rules) -> Ints:
    """The trusted pairs and those that `fields.same_if` adds, unless they contradict anything."""
    trusted, ids = known.trusted, collection.ids
    for rule, chain in rules.joined():
        trusted = np.r_[trusted, chain]
        groups = components(collection.size, trusted)
        for one, other in known.forbidden[np.diff(groups[known.forbidden])[:, 0] == 0][:1].tolist():
            raise InputError(
                f"{rule} joins {ids[one]!r} and {ids[other]!r}, to which the answer was no. "
                "Correct their values or the answer, or drop the rule."
            )
        nodes = np.flatnonzero(known.single[collection.owner])
        nodes = nodes[np.argsort(groups[nodes], kind="stable")]
        twice = (np.diff(groups[nodes]) == 0) & (np.diff(collection.owner[nodes]) == 0)
        for one, other in np.c_[nodes[:-1], nodes[1:]][twice][:1].tolist():
            name = collection.names[collection.owner[one]]
            raise InputError(
                f"{rule} puts {ids[one]!r} and {ids[other]!r} of the graph {name} in one entity. "
                f"Correct their values, or allow it with --duplicates {name}."
            )
    rules.check(
        components(collection.size, trusted),
        ids,
        "trusted entities, answers or fields.same_if would",
    )
    return distinct(trusted)


def _still_valid(previous: PreviousMerge, known: Knowledge, recipe: Recipe) -> StoredModel | None:
    """The earlier model, unless today's tables, recipe or known pairs call for another."""
    merge, today = previous.merge, recipe.recorded()
    graphs = [(graph["name"], not graph["duplicates"]) for graph in merge.info["graphs"]]
    same = graphs == list(zip(previous.collection.names, known.single.tolist(), strict=True))
    same &= all(merge.recipe.get(key) == today[key] for key in ("names", "comparators", "fields"))
    for name in ("seeds", "trusted", "forbidden"):
        moved = np.sort(previous.forward[merge.known[name]], axis=1)
        same &= not len(unshared(getattr(known, name), moved[moved[:, 0] >= 0]))
    return StoredModel.of(merge.model, merge.comparator_state) if same else None


def _settled(previous: PreviousMerge) -> Ints:
    """(N,) the earlier entity of each row that is neither new nor changed, and otherwise -1."""
    changed = np.concatenate([revision.new_values for revision in previous.revisions.values()])
    return np.where(changed, -1, previous.entity)


def _carried_on(merged: Merged, previous: PreviousMerge, settled: Ints, drift: Floats) -> Merged:
    """With what the earlier merge knew of the settled rows. `drift` is (links, F)."""
    merge, forward = previous.merge, previous.forward
    stay = (forward >= 0) & (settled[forward] >= 0)
    alone = [np.bincount(groups)[groups] == 1 for groups in (merge.entity, merged.clusters)]
    kept = stay & (alone[0] == alone[1][forward])
    merged.confidence[forward[kept]] = merge.confidence[kept]

    assert merged.contributions is not None and merged.model is not None
    pairs = np.sort(forward[merge.links.pairs], axis=1)
    rows = stay[merge.links.pairs].all(1) & ~among(pairs, merged.links.pairs)
    pairs = np.r_[merged.links.pairs, pairs[rows]]
    probability = np.r_[merged.links.probability, merge.links.probability[rows]]
    shares = np.r_[merged.contributions.values, merge.contributions.values[rows]]
    model = merge.model | {"rows_placed": merge.model["rows_placed"] + int((settled < 0).sum())}

    counts = np.isfinite(drift).sum(0)
    worse = (np.nansum(drift, 0) < -DRIFT * counts) & (counts >= FEWEST_LINKS)
    causes = [
        f"{model['rows_placed']:,} rows were placed since it was fitted to {model['rows_fitted']:,}"
    ]
    causes *= model["rows_placed"] > WORN * model["rows_fitted"]
    fields = dict.fromkeys(
        model["fields"]["comparisons"][at]["field"] for at in np.flatnonzero(worse)
    )
    causes += [f"the new rows agree less in {', '.join(fields)}"] * bool(fields)
    note = f"The data has drifted from the stored model: {'; '.join(causes)}. Run with --refit."
    return replace(
        merged,
        links=replace(merged.links, pairs=pairs, probability=probability),
        warnings=merged.warnings + [note] * bool(causes),
        model=model,
        contributions=replace(merged.contributions, pairs=pairs, values=shares),
    )
