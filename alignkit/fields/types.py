"""Which types of node can match: a paper no person, and a class no individual."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from alignkit.arrays import Ints, Mask
from alignkit.core.errors import unknown
from alignkit.core.graph import TYPES, Graph
from alignkit.fields.columns import Columns, short
from alignkit.io.readers.columns import plain

TYPE_KEYS = ("type", "nodetype", "entitytype", "class", "instanceof")
MOST_TYPES = 200
KNOWN = 20  # anchors that show which types a type goes with
STRAY = 0.01  # the share of anchors that may cross types by mistake


@dataclass(frozen=True, eq=False)
class Types:
    """Each node's type, and which types can match.

    Attributes:
        names: for each side, the types' names. Number 0 is for nodes without one.
        codes: for each side, (n,) each node's type.
        compatible: (T1, T2).
        wanted: for each side, (n,) the nodes that the user lets match.
    """

    names: list[list[str]]
    codes: list[Ints]
    compatible: Mask
    wanted: list[Mask]

    def allowed(self, sources: Ints, targets: Ints) -> Mask:
        fit = self.compatible[self.codes[0][sources], self.codes[1][targets]]
        return fit & self.wanted[0][sources] & self.wanted[1][targets]

    def groups(self) -> list[Ints]:
        """For each side, (n,) a number that nodes share if their types can match."""
        ours, theirs = self.compatible.shape
        links = np.zeros((ours + theirs, ours + theirs), bool)
        known = self.compatible & (self.compatible[:, 1:].sum(1) < theirs - 1)[:, None]
        known &= self.compatible[1:].sum(0) < ours - 1
        links[:ours, ours:], links[0, ours] = known, True
        group = connected_components(links, directed=False)[1]
        return [group[self.codes[0]], group[ours + self.codes[1]]]

    def corresponding(self) -> dict[str, list[str]]:
        """The target's types that each of the source's can match, where that is not all.

        Types that are too rare to have been placed, and so can match most, are not listed.
        """
        placed = self.compatible[1:].sum(0) <= max(2, len(self.compatible) / 2)
        return {
            name: [self.names[1][at] for at in np.flatnonzero(row & placed) if at]
            for name, row in zip(self.names[0][1:], self.compatible[1:], strict=True)
            if not row.all()
        }


def is_type(key: str) -> bool:
    return plain(short(key)) in TYPE_KEYS


def is_term(graph: Graph) -> Mask:
    """(n,) which nodes are an ontology's classes and properties."""
    mask = np.zeros(graph.size, bool)
    mask[graph.types.filter(pl.col("type") != "individual")["node"].to_numpy()] = True
    return mask


def described(columns: Columns, size: int) -> Mask:
    """(size,) the nodes that have a value other than their type."""
    mask = np.zeros(size, bool)
    for key, table in columns.tables.items():
        mask[table["node"].to_numpy()] |= not is_type(key)
    return mask


def learn_types(graphs: list[Graph], anchors: Ints, wanted: list[str]) -> Types:
    """Two types are kept apart if each has another counterpart, and `anchors` hardly join them."""
    stated = [_stated(graph) for graph in graphs]
    names, codes, kinds = zip(*map(_one_each, graphs, stated), strict=True)
    counts = np.zeros((len(names[0]), len(names[1])))
    np.add.at(counts, (codes[0][anchors[:, 0]], codes[1][anchors[:, 1]]), 1)
    equal = _equal(*names)
    totals = counts.sum(1, keepdims=True), counts.sum(0, keepdims=True)
    placed = [(t >= KNOWN) | equal.any(1 - at, keepdims=True) for at, t in enumerate(totals)]
    apart = placed[0] & placed[1] & ~equal & (counts <= 1 + STRAY * np.minimum(*totals))
    apart &= counts < np.maximum(np.minimum(*totals) / 2, 1)

    apart &= counts[apart].sum() <= 1 + STRAY * counts.sum()  # or they are no types, but opinions
    # A thesaurus of individuals can still match an ontology of classes.
    alike = _equal(*kinds)
    stated_kinds = [np.array([bool(kind) for kind in side]) for side in kinds]
    for ours, theirs in (("property", "object property"), ("property", "data property")):
        for a, b in ((ours, theirs), (theirs, ours)):
            alike |= np.outer(np.array(kinds[0]) == a, np.array(kinds[1]) == b)
    has_like = alike.any(1, keepdims=True) | alike.any(0, keepdims=True)
    is_property = [np.array([kind.endswith("property") for kind in side]) for side in kinds]
    crossed = has_like | np.not_equal.outer(*is_property)
    apart |= np.outer(*stated_kinds) & ~alike & crossed
    apart[0], apart[:, 0] = False, False
    return Types(list(names), list(codes), ~apart, _wanted(graphs, stated, wanted))


def _equal(ours: list[str], theirs: list[str]) -> Mask:
    a, b = (np.array([plain(name) for name in side]) for side in (ours, theirs))
    return np.equal.outer(a, b) & (a != "")[:, None]


def _stated(graph: Graph) -> pl.DataFrame:
    """Columns `node` and `type`, from a column of types or from edges such as rdf:type."""
    keys = list(filter(is_type, graph.keys["literals"]))
    typed = graph.scan("literals").filter(pl.col("key").is_in(keys)).select("node", type="value")
    cells = typed.collect() if keys else TYPES.to_frame()
    kinds = [at for at, name in enumerate(graph.relations) if is_type(name)]
    edges = np.flatnonzero(np.isin(graph.kinds, kinds))
    classes, which = np.unique(graph.tails[edges], return_inverse=True)
    names = pl.Series([short(graph.ids[node]) for node in classes], dtype=pl.String)
    linked = pl.DataFrame({"node": graph.heads[edges], "type": names.gather(which)})
    return pl.concat([cells.cast(TYPES), linked.cast(TYPES)])


def _one_each(graph: Graph, stated: pl.DataFrame) -> tuple[list[str], Ints, list[str]]:
    """The types' names, each node's most common type, and each type's kind in an ontology."""
    size = pl.len().over("type")
    common = stated["type"].value_counts().sort("count", "type", descending=True)[:MOST_TYPES]
    stated = stated.filter(pl.col("type").is_in(common["type"].implode()))
    everyone = size >= stated["node"].n_unique()
    stated = stated.sort(everyone, -size.cast(pl.Int64), "type").unique("node", keep="first")
    kinds = graph.types.sort("type").unique("node", keep="first").rename({"type": "kind"})
    table = kinds.join(stated, "node", "full", coalesce=True)
    kind = pl.col("kind").fill_null("")
    name = pl.when(kind.is_in(["", "individual"])).then(pl.coalesce("type", "kind")).otherwise(kind)
    table = table.select("node", name=name, kind=kind)
    distinct = table.select("name", "kind").unique().sort("name", "kind").with_row_index("code", 1)
    table = table.join(distinct, ["name", "kind"])
    codes = np.zeros(graph.size, np.int32)
    codes[table["node"].to_numpy()] = table["code"].to_numpy()
    return ["", *distinct["name"]], codes, ["", *distinct["kind"]]


def _wanted(graphs: list[Graph], stated: list[pl.DataFrame], wanted: list[str]) -> list[Mask]:
    """A graph that has none of the wanted types is limited by the other one."""
    masks = [np.ones(graph.size, bool) for graph in graphs]
    tables = [pl.concat([own, graph.types]) for own, graph in zip(stated, graphs, strict=True)]
    present = (
        sorted({name for table in tables for name in table["type"].unique()}) if wanted else []
    )
    chosen = []
    for name in wanted:
        fits = [t for t in present if plain(short(name)) in (plain(t), t.split()[-1])]
        if not fits:
            raise unknown("type in fields.types", name, present)
        chosen += fits
    for mask, table in zip(masks, tables, strict=True):
        if len(nodes := table.filter(pl.col("type").is_in(chosen))["node"]):
            mask[:] = False
            mask[nodes.to_numpy()] = True
    return masks
