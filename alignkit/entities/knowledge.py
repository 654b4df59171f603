"""What the user knows of a merge: seeds, trusted entities and answers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.errors import InputError
from alignkit.core.pairs import among, distinct, pairs_within
from alignkit.entities.entity_files import Listed
from alignkit.fields.agglomeration import components
from alignkit.results.merged.collection import Collection

Said = dict[tuple[int, ...], bool | None]


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Pairs of nodes, numbered through all graphs and the lower first.

    Attributes:
        single: (K,) the graphs that have no duplicates.
        seeds, prior: (M, 2) pairs that may be wrong, and (M,) the user's confidence or NaN.
        trusted: (T, 2) every pair that the trusted entities and the answers of yes imply.
        forbidden: (F, 2) the answers of no.
        answered: (A, 2) the answers of both kinds.
    """

    single: Mask
    seeds: Ints
    prior: Floats
    trusted: Ints
    forbidden: Ints
    answered: Ints


def combine(
    collection: Collection, single: Mask, seeds: Listed, trusted: Listed, yes: Ints, no: Ints
) -> Knowledge:
    """Refuses trusted entities and answers that cannot all be right."""
    groups = components(collection.size, np.r_[trusted.pairs()[0], yes])
    certain = pairs_within(groups)
    graphs = collection.owner[certain]
    for one, other in certain[(graphs[:, 0] == graphs[:, 1]) & single[graphs[:, 0]]][:1]:
        name, ids = collection.names[collection.owner[one]], collection.nodes["node"][[one, other]]
        raise InputError(
            f"The trusted entities and answers put {ids[0]!r} and {ids[1]!r} of the graph {name} "
            f"in one entity. Correct them, or allow it with --duplicates {name}."
        )
    for one, other in collection.ids[no[among(no, certain)][:1].ravel()].reshape((-1, 2)):
        raise InputError(
            f"The answer no to {one!r} = {other!r} contradicts the trusted entities and the "
            "answers of yes, which join the two. Change or remove one of them."
        )
    pairs, prior = seeds.pairs()
    is_open = ~among(pairs, np.r_[certain, no])
    return Knowledge(single, pairs[is_open], prior[is_open], certain, no, distinct(np.r_[yes, no]))


def answered_pairs(collection: Collection, answers: pl.DataFrame) -> tuple[Ints, Ints, list[str]]:
    """The pairs answered yes and no, and warnings. Of two answers to a pair the later counts."""
    said, gone = _said(collection, answers)
    note = f"{len(gone):,} answers name a node that no graph has, and are left out"
    warnings = [f"{note} (the first: {place})." for place in gone[:1]]
    return _pairs_with(said, True), _pairs_with(said, False), warnings


def withdrawn_pairs(collection: Collection, answers: pl.DataFrame) -> Ints:
    """The pairs whose earlier answers the sheets take back."""
    return _pairs_with(_said(collection, answers.filter(pl.col("answer").is_null()))[0], None)


def _said(collection: Collection, answers: pl.DataFrame) -> tuple[Said, list[str]]:
    """The last word on each pair, and the places of the answers that name an unknown node."""
    said, gone = {}, []
    for *ids, answer, place in answers.select("source", "target", "answer", "place").iter_rows():
        nodes = [collection.find(text) for text in ids]
        for text, found in zip(ids, nodes, strict=True):
            if len(found) > 1:
                spelled = " or ".join(map(repr, collection.ids[found]))
                raise InputError(f"{place}: several graphs have a node {text!r}. Write {spelled}.")
        if not all(nodes):
            gone += [place] * (answer is not None)
        elif nodes[0] != nodes[1]:
            said[tuple(sorted(nodes[0] + nodes[1]))] = answer
    return said, gone


def _pairs_with(said: Said, word: bool | None) -> Ints:
    return distinct(np.array([p for p in said if said[p] == word], np.int64).reshape(-1, 2))


def answer_sheet(collection: Collection, known: Knowledge) -> pl.DataFrame:
    """The answers that a merge was given, as the rows of a review sheet."""
    sources, targets = (collection.ids[nodes] for nodes in known.answered.T)
    words = pl.Series(np.where(among(known.answered, known.forbidden), "no", "yes"))
    return pl.DataFrame({"source": sources, "target": targets, "answer": words}).sort(pl.all())


def seed_verdicts(collection: Collection, entity: Ints, **listed: Listed) -> pl.DataFrame:
    """A row for each membership in `trusted` and `seeds`, the rejected first.

    A seed's node is kept if it ended in one entity with another node of that seed.
    """
    tables = []
    for role, rows in listed.items():
        together = pl.len().over("seed", "entity") > 1
        verdict = pl.when(together).then(pl.lit("kept")).otherwise(pl.lit("rejected"))
        tables.append(
            collection.nodes[rows.node]
            .select(seed=rows.entity, graph="graph", node="node", entity=entity[rows.node])
            .filter(pl.len().over("seed") > 1)
            .with_columns(verdict=pl.lit("trusted") if role == "trusted" else verdict)
        )
    return pl.concat(tables).sort(pl.col("verdict") != "rejected", maintain_order=True)
