"""The questions whose answers would help a merge most, and the pairs that an audit samples.

An answer settles every pair between the two groups that its link joins or would join. So a link
that is right with probability p is worth p (1 - p) times the number of those pairs. Where the
merge has a model of its own, an answer also teaches that, and questions are chosen for this first.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among, pairs_within, rows_of
from alignkit.entities.clustering import affinities
from alignkit.entities.entity_files import located
from alignkit.fields.agglomeration import Barriers, history
from alignkit.fields.competition import is_best
from alignkit.fields.teaching import Decisions
from alignkit.results.links import Links
from alignkit.results.merged.collection import Collection
from alignkit.results.result import Result
from alignkit.review.audit import Claims
from alignkit.review.questions import MOST_SOURCES
from alignkit.review.records import neighbour_names, values_of, with_fields
from alignkit.review.sheet import save_sheet
from alignkit.review.telling import compared, reason, telling

POOL = 50  # times the budget: the links that compete, since each entity gets only one question


def write_sheet(merge: Result, budget: int, path: str | Path | None) -> Path:
    return save_sheet(lambda: questions(merge, budget), budget, merge.folder, path)


def claims_of_merge(merge: Result) -> Claims:
    """A merge claims every two nodes that share an entity."""
    pairs = pairs_within(merge.entity)
    return Claims(
        pairs[~among(pairs, merge.known["trusted"])],
        lambda drawn: _describe(merge, drawn, merge.confidence[drawn].min(1)),
        lambda table: np.sort(located(table, merge.collection), axis=1),
        merge.folder,
    )


def questions(merge: Result, budget: int) -> pl.DataFrame:
    pairs, chance, reasons = chosen_links(merge, budget)
    return _describe(merge, pairs, chance).with_columns(
        asked_as=pl.Series(reasons, dtype=pl.String)
    )


def chosen_links(merge: Result, budget: int) -> tuple[Ints, Floats, list[str]]:
    """(Q, 2) the pairs to ask about, (Q,) their chances of a yes, and why each is asked."""
    links, clusters = _sampled(merge), merge.clusters
    pairs, ends = links.pairs, clusters[links.pairs]
    joined = ends[:, 0] == ends[:, 1]
    nodes, linked, affinity = affinities(links, clusters)
    both = [
        affinity[rows_of(np.c_[pairs[:, end], ends[:, 1 - end]], np.c_[nodes, linked])]
        for end in (0, 1)
    ]
    chance = np.where(joined, merge.confidence[pairs].min(1), np.minimum(*both))
    sizes = np.bincount(clusters)[ends]
    is_open = ~among(pairs, np.r_[merge.known["trusted"], merge.known["forbidden"]])
    is_open &= ~_contradicts_known(merge, pairs)
    worth = is_open * chance * (1 - chance) * np.where(joined, sizes[:, 0] - 1, sizes.prod(1))
    ranked = np.lexsort((-links.probability, -worth))[: POOL * budget]
    chosen: dict[int, str] = {}
    asked: set[int] = set()
    for row in _telling(merge, pairs, is_open, budget):
        if len(chosen) == budget:
            break
        chosen[row] = reason(chance[row])
        asked.update(ends[row].tolist())
    for row in ranked[worth[ranked] > 0].tolist():
        if len(chosen) < budget and asked.isdisjoint(ends[row].tolist()):
            chosen[row] = "doubtful"
            asked.update(ends[row].tolist())
    rows = np.fromiter(chosen, np.int64)
    return pairs[rows], chance[rows], list(chosen.values())


def _sampled(merge: Result) -> Links:
    """Of large tables, the links between random entities, which teach as much as all."""
    links, clusters = merge.links, merge.clusters
    if merge.model is None or len(clusters) <= MOST_SOURCES:
        return links
    drawn = np.random.default_rng(0).random(clusters.max() + 1) < MOST_SOURCES / len(clusters)
    rows = drawn[np.minimum(*clusters[links.pairs].T)]
    return replace(links, pairs=links.pairs[rows], probability=links.probability[rows])


def _telling(merge: Result, pairs: Ints, is_open: Mask, budget: int) -> Iterator[int]:
    """Rows of the links by what they teach, if the merge was one problem."""
    shares = merge.contributions
    if shares is not None and (columns := compared(shares.features, merge.model)):
        values = shares.at(pairs)
        decisions, links = joins(merge.clusters, pairs, values.sum(1), values[:, columns], is_open)
        yield from (int(links[row]) for row in telling(decisions, budget))


def joins(
    entity: Ints, pairs: Ints, log_odds: Floats, ratios: Floats, is_open: Mask
) -> tuple[Decisions, Ints]:
    """The joins that made the entities and those that were declined, and a typical link of each.

    They are retraced from the L stored links, with their `log_odds` (L,) and `ratios` (L, F).
    """
    inside, none = entity[pairs[:, 0]] == entity[pairs[:, 1]], np.full(len(entity), -1)
    sums = np.c_[np.ones(len(pairs)), inside, log_odds.clip(-15, 15), ratios]

    def judge(sums: Floats, _: Ints) -> Floats:
        return (sums[:, 1] > 0) * (sums[:, 2] / sums[:, 0] + 16)

    nodes = np.arange(len(entity))
    sums, sizes, decided = history(nodes, pairs, sums, judge, Barriers(pairs[:0], [], none))
    means = sums / sums[:, :1]
    said = np.where(means[:, 1] > 0, means[:, 2].clip(min=0.5), means[:, 2].clip(max=-0.5))
    nearest = is_best(decided, -np.abs(log_odds - means[decided, 2]) - 1e3 * ~is_open)
    links = np.flatnonzero(nearest)[np.argsort(decided[nearest])]
    stake = sizes.prod(1) * (np.bincount(decided, ~is_open, len(means)) == 0)
    return Decisions(said, means[:, 3:], said, stake), links


def _describe(merge: Result, pairs: Ints, chance: Floats) -> pl.DataFrame:
    collection, (sources, targets) = merge.collection, pairs.T
    joined = merge.entity[sources] == merge.entity[targets]
    table = pl.DataFrame(
        {
            "source": collection.ids[sources],
            "target": collection.ids[targets],
            "source_name": collection.labels[sources],
            "target_name": collection.labels[targets],
            "source_graph": collection.nodes["graph"][sources],
            "target_graph": collection.nodes["graph"][targets],
            "verdict": pl.Series(["candidate", "match"]).gather(joined.astype(int)),
            "confidence": chance,
        }
    )
    values = _values(collection, pairs)
    return with_fields(table, pairs, [values, values])


def _values(collection: Collection, pairs: Ints) -> pl.DataFrame:
    """`node`, `field` and `value` of the pairs' nodes. Columns of one name are one field."""
    wanted = np.isin(np.arange(collection.size), pairs)
    tables = []
    for start, graph in zip(collection.starts.tolist(), collection.graphs.values(), strict=False):
        own = slice(start, start + graph.size)
        names = collection.labels[own].fill_null(collection.nodes["node"][own])
        parts = [values_of(graph, wanted[own]), neighbour_names(graph, wanted[own], names)]
        tables.append(pl.concat(parts).with_columns(pl.col("node").cast(pl.Int64) + start))
    return pl.concat(tables)


def _contradicts_known(merge: Result, pairs: Ints) -> Mask:
    """(L,) the links to which a yes would be refused."""
    owner, size, trusted = merge.collection.owner, merge.collection.size, merge.known["trusted"]
    single = np.array([not graph["duplicates"] for graph in merge.info["graphs"]])
    held = np.zeros((size, len(single)), bool)
    held[np.arange(size), owner] = True
    held[trusted, owner[trusted[:, ::-1]]] = True
    one, other = pairs.T
    first = np.arange(size)  # of each trusted entity, all of whose pairs are listed
    np.minimum.at(first, trusted.max(1), trusted.min(1))
    groups, apart = (np.sort(first[p], axis=1) for p in (pairs, merge.known["forbidden"]))
    return (held[one] & held[other] & single).any(1) | among(groups, apart)
