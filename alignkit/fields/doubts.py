"""Conflicts that no amount of other agreement makes up for. Each caps a pair's probability."""

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.fields.columns import SYNONYM
from alignkit.fields.indexes.pairwise import Pairwise
from alignkit.fields.names import folded, signs
from alignkit.fields.types import is_term
from alignkit.search import SparseScores

OPPOSITE_SIGNS = 0.2
OTHER_SIGNATURE = 0.4
LOOSE_NAME = 0.88
#: The share of unmatched terms that are taken to have a namesake, and the most such terms.
HOMONYMS, MOST_HOMONYMS = 0.05, 4


class Signs:
    """Tells CD4+ from CD4-, and C++ from C, which are equal once punctuation is folded."""

    def __init__(self, labels: list[pl.DataFrame], shape: tuple[int, int]) -> None:
        self.marks, self.rest = ([np.zeros(size, np.uint64) for size in shape] for _ in range(2))
        self.telling = [np.zeros(size, bool) for size in shape]
        text = pl.col("text")
        tables = [
            t.filter(pl.col("node").is_first_distinct()).with_columns(marks=signs(text))
            for t in labels
        ]
        if not any((table["marks"] != "").any() for table in tables):
            return
        for side, table in enumerate(tables):
            nodes, marks = table["node"].to_numpy(), table["marks"]
            self.marks[side][nodes] = marks.hash().to_numpy() * (marks != "").to_numpy()
            self.rest[side][nodes] = table.select(folded(text).hash()).to_series().to_numpy()
            self.telling[side][nodes] = marks.str.contains(r"[+#']").to_numpy()

    def conflict(self, sources: Ints, targets: Ints) -> Mask:
        """A stray hyphen alone is no sign, and other names may differ for other reasons."""
        differ = self.marks[0][sources] != self.marks[1][targets]
        both = (self.marks[0][sources] > 0) & (self.marks[1][targets] > 0)
        telling = self.telling[0][sources] | self.telling[1][targets]
        return differ & telling & (both | (self.rest[0][sources] == self.rest[1][targets]))


class LooseNames:
    """Finds pairs whose only equal names are an acronym, or a synonym that is not exact."""

    def __init__(self, labels: list[pl.DataFrame], shape: tuple[int, int]) -> None:
        self.equal = None
        if any((table["weight"] < SYNONYM).any() for table in labels):
            self.equal = Pairwise(
                shape, [t.with_columns(value=folded(pl.col("text"))) for t in labels]
            )

    def __call__(self, sources: Ints, targets: Ints) -> Mask:
        if self.equal is None:
            return np.zeros(len(sources), bool)
        weight = self.equal.at(sources, targets)
        return (weight > 0) & (weight < SYNONYM**2 - 1e-4)


class Terms:
    """What limits the matches of classes and properties, given the `sure` matches."""

    def __init__(self, graphs: list[Graph], sure: SparseScores) -> None:
        self.is_term = list(map(is_term, graphs))
        # An ontology uses no name twice, so comparing it with itself shows no homonyms. Two that
        # share few terms often mean different things by one.
        shared = int(self.is_term[0][sure.sources].sum())
        spare = max(min(mask.sum() for mask in self.is_term) - shared, 0)
        self.same_sense = (shared + 1) / (shared + 1 + min(HOMONYMS * spare, MOST_HOMONYMS))
        self.matches = sp.csr_array((sure.values, (sure.sources, sure.targets)), sure.shape)
        self.ends = [[_edges(graph, end) for graph in graphs] for end in ("domain", "range")]

    def ceiling(self, sources: Ints, targets: Ints) -> Floats:
        limits = np.where(self.is_term[0][sources] & self.is_term[1][targets], self.same_sense, 1)
        agree, stated = np.zeros((2, len(sources)), bool)
        for ours, theirs in self.ends:
            if ours.nnz and theirs.nnz:
                ours, theirs = ours[sources], theirs[targets]
                stated |= (ours.sum(1) > 0) & (theirs.sum(1) > 0)
                agree |= (ours @ self.matches * theirs).sum(1) > 0
        return np.where(stated & ~agree, OTHER_SIGNATURE, limits)


def _edges(graph: Graph, relation: str) -> sp.csr_array:
    kinds = [at for at, name in enumerate(graph.relations) if name.endswith(f"schema#{relation}")]
    rows = np.flatnonzero(np.isin(graph.kinds, kinds))
    ends = graph.heads[rows], graph.tails[rows]
    return sp.csr_array((np.ones(len(rows)), ends), (graph.size, graph.size))


def ceiling(signs_conflict: Mask, loosely_named: Mask) -> Floats:
    return np.select([signs_conflict, loosely_named], [OPPOSITE_SIGNS, LOOSE_NAME], 1.0)
