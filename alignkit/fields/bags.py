"""The TF-IDF cosine of bags of tokens, with an inverted index for search."""

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.threads import in_slices, workers
from alignkit.fields import kernels
from alignkit.fields.pairwise import Pairwise
from alignkit.fields.tfidf import Side, vectors
from alignkit.search import Similarity, SparseScores

POSTINGS = 1500  # index entries that a search reads for one bag
SPARE = 10  # candidates beyond twice those asked for, whose cosine is then completed


class Bags(Similarity):
    """Two nodes are as alike as the most alike of their bags.

    So that time is linear in a node's bags, two that are both past the leading ones count only if
    they are equal.
    """

    def __init__(self, source: Side, target: Side) -> None:
        sides = source, target
        self.shape = source.size, target.size
        self.owners = target.owners.astype(np.int32)
        self.starts = [np.searchsorted(side.owners, np.arange(side.size + 1)) for side in sides]
        self.source, self.target = vectors(source, target)
        self.later: Pairwise | None = None
        if source.keys is not None and target.keys is not None:
            tables = [
                pl.DataFrame(
                    {"node": side.owners, "value": side.keys, "weight": side.weights}
                ).filter(pl.int_range(pl.len()).over("node") >= kernels.LEADING)
                for side in sides
            ]
            if all(table.height for table in tables):
                self.later = Pairwise(self.shape, tables)

    def at(self, sources: Ints, targets: Ints) -> Floats:
        values = np.empty(len(sources), np.float32)
        rows, columns = (
            np.arange(size)[nodes]
            for size, nodes in zip(self.shape, (sources, targets), strict=True)
        )
        source, target = self._arrays()

        def look_up(part: slice) -> None:
            scratch = np.zeros(self.source.shape[1], np.float32)
            kernels.cosines(source, target, rows[part], columns[part], scratch, values[part])

        in_slices(look_up, len(values), _step(len(values)))
        if self.later:
            values = np.maximum(values, self.later.at(rows, columns))
        return np.minimum(values, 1)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        """Candidates share a rare token with the source, so a weak similarity may be missed."""
        rows = np.arange(self.shape[0]) if sources is None else np.flatnonzero(sources)
        allowed = self.target
        if targets is not None and not targets.all():
            allowed = sp.diags_array(targets[self.owners].astype(np.float32)) @ allowed
        index = allowed.tocsc()
        postings = self.owners, *_parts(index)
        found = np.full((len(rows), 2 * k + SPARE), -1, np.int32)
        source = self._arrays()[0]

        def search(part: slice) -> None:
            sums, seen = np.zeros(len(self.owners), np.float32), np.empty(POSTINGS + 1, np.int32)
            heap = np.empty(found.shape[1], np.float32)
            kernels.shortlist(source, postings, rows[part], sums, seen, heap, found[part])

        in_slices(search, len(rows), _step(len(rows)))
        filled = found >= 0
        values = np.zeros(found.shape, np.float32)
        values[filled] = self.at(np.repeat(rows, filled.sum(1)), found[filled])
        order = np.argsort(-values, axis=1)[:, :k]
        best, ranked = np.take_along_axis(found, order, 1), np.take_along_axis(values, order, 1)
        alike = ranked > 0
        pairs = np.repeat(rows, alike.sum(1)), best[alike].astype(np.int64)
        return SparseScores(self.shape, *pairs, ranked[alike])

    def _arrays(self) -> list[kernels.Rows]:
        matrices = self.source, self.target
        return [(starts, *_parts(m)) for starts, m in zip(self.starts, matrices, strict=True)]


def _parts(matrix: sp.csr_array | sp.csc_array) -> tuple[Ints, Ints, Floats]:
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.int64, copy=False), indices, matrix.data


def _step(size: int) -> int:
    return max(2048, size // (4 * workers()) + 1)
