"""The questions whose answers would help a merge most, and the pairs that an audit samples.

An answer settles every pair between the two groups that its link joins or would join. So a link
that is right with probability p is worth p (1 - p) times the number of those pairs. An answer
also teaches the model, so every other question is typical of a pattern of agreement.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import among, rows_of
from alignkit.entities.clustering import affinities
from alignkit.entities.entity_files import located
from alignkit.entities.result import MergeResult
from alignkit.results.merged.collection import Collection
from alignkit.review.audit import Claims
from alignkit.review.evaluation.entities import pairs_within
from alignkit.review.patterns import typical
from alignkit.review.questions import REASONS
from alignkit.review.records import MOST_FIELDS, neighbour_names, values_of, with_fields
from alignkit.review.sheet import save_sheet

POOL = 50  # times the budget: the links that compete, since each entity gets only one question
MOST_LINKS = 20_000  # a sample of them shows the patterns


def write_sheet(merge: MergeResult, budget: int, path: str | Path | None) -> Path:
    return save_sheet(lambda: questions(merge, budget), budget, merge.folder, path)


def claims_of_merge(merge: MergeResult) -> Claims:
    """A merge claims every two nodes that share an entity."""
    pairs = pairs_within(merge.entity)
    return Claims(
        pairs[~among(pairs, merge.known["trusted"])],
        lambda drawn: _describe(merge, drawn, merge.confidence[drawn].min(1)),
        lambda table: np.sort(located(table, merge.collection), axis=1),
        merge.folder,
    )


def questions(merge: MergeResult, budget: int) -> pl.DataFrame:
    links, clusters = merge.links, merge.clusters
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
    is_open &= ~_contradicts_known(merge)
    worth = is_open * chance * (1 - chance) * np.where(joined, sizes[:, 0] - 1, sizes.prod(1))
    ranked = np.lexsort((-links.probability, -worth))[: POOL * budget]
    pool = np.random.default_rng(0).permutation(np.flatnonzero(is_open))[:MOST_LINKS]
    telling = typical(_agreement(merge.collection, pairs[pool]), joined[pool])
    offers: list[Iterator[int]] = [
        iter(ranked[worth[ranked] > 0].tolist()),
        (int(pool[row]) for row in telling),
    ]

    chosen: dict[int, str] = {}
    asked: set[int] = set()
    while len(chosen) < budget:
        first = len(chosen) % 2
        fresh = (
            (row, kind)
            for kind in (first, 1 - first)
            for row in offers[kind]
            if asked.isdisjoint(ends[row].tolist())
        )
        if (found := next(fresh, None)) is None:
            break
        chosen[found[0]] = REASONS[found[1]]
        asked.update(ends[found[0]].tolist())
    rows = np.fromiter(chosen, np.int64)
    reasons = pl.Series(list(chosen.values()), dtype=pl.String)
    return _describe(merge, pairs[rows], chance[rows]).with_columns(asked_as=reasons)


def _describe(merge: MergeResult, pairs: Ints, chance: Floats) -> pl.DataFrame:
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
    values = _values(collection, pairs, neighbours=True)
    return with_fields(table, pairs, [values, values])


def _values(collection: Collection, pairs: Ints, neighbours: bool = False) -> pl.DataFrame:
    """`node`, `field` and `value` of the pairs' nodes. Columns of one name are one field."""
    wanted = np.isin(np.arange(collection.size), pairs)
    tables = []
    for start, graph in zip(collection.starts.tolist(), collection.graphs.values(), strict=False):
        own = slice(start, start + graph.size)
        parts = [values_of(graph, wanted[own])]
        if neighbours:
            names = collection.labels[own].fill_null(collection.nodes["node"][own])
            parts.append(neighbour_names(graph, wanted[own], names))
        tables.append(pl.concat(parts).with_columns(pl.col("node").cast(pl.Int64) + start))
    return pl.concat(tables)


def _agreement(collection: Collection, pairs: Ints) -> Ints:
    """(P, F) 1 where two records share a field's value, -1 where not, 0 where one has none.

    A field that only one of them has is shared if the other holds its value in any field.
    """
    bare = pl.col("value").str.to_lowercase().str.replace_all(r"[^\pL\pN]", "")
    values = _values(collection, pairs).with_columns(code=bare.rank("dense"))
    common = values["field"].value_counts().sort("count", "field", descending=True)
    values = values.join(common.head(MOST_FIELDS).with_row_index("column"), "field")
    nodes, places = np.unique(pairs, return_inverse=True)
    codes = np.zeros((len(nodes), min(len(common), MOST_FIELDS)), np.int64)
    codes[np.searchsorted(nodes, values["node"]), values["column"]] = values["code"]
    one, other = codes[places[:, 0]], codes[places[:, 1]]
    equal = (one[:, :, None] == other[:, None]) & (one[:, :, None] > 0)
    in_both = np.where(one == other, 1, -1)
    return np.where((one > 0) & (other > 0), in_both, equal.any(1) | equal.any(2))


def _contradicts_known(merge: MergeResult) -> Mask:
    """(L,) the links to which a yes would be refused."""
    owner, size, trusted = merge.collection.owner, merge.collection.size, merge.known["trusted"]
    single = np.array([not graph["duplicates"] for graph in merge.info["graphs"]])
    held = np.zeros((size, len(single)), bool)
    held[np.arange(size), owner] = True
    held[trusted, owner[trusted[:, ::-1]]] = True
    one, other = merge.links.pairs.T
    first = np.arange(size)  # of each trusted entity, all of whose pairs are listed
    np.minimum.at(first, trusted.max(1), trusted.min(1))
    groups, apart = (
        np.sort(first[p], axis=1) for p in (merge.links.pairs, merge.known["forbidden"])
    )
    return (held[one] & held[other] & single).any(1) | among(groups, apart)
