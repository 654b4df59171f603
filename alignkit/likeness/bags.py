"""The TF-IDF cosine of bags of tokens, with an inverted index for search."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.likeness import kernels
from alignkit.likeness.tokens import MIX, Tokens
from alignkit.scores import Similarity, SparseScores
from alignkit.scores.threads import in_slices, workers

POSTINGS = 1500  # index entries that a search reads for one bag
SPARE = 10  # candidates beyond twice those asked for, whose cosine is then completed


@dataclass(frozen=True)
class Side:
    """The bags of one graph with `size` nodes.

    Attributes:
        owners: (B,) each bag's node, in ascending order. A node may have several or none.
        weights: (B,) in [0, 1], a factor on each bag's cosines.
        parts: the bags' tokens, of several kinds.
    """

    size: int
    owners: Ints
    weights: Floats
    parts: list[Tokens]


class Bags(Similarity):
    """Two nodes are as alike as the most alike of their bags."""

    def __init__(self, source: Side, target: Side) -> None:
        sides = source, target
        self.shape = source.size, target.size
        self.owners = target.owners.astype(np.int32)
        self.starts = [np.searchsorted(side.owners, np.arange(side.size + 1)) for side in sides]
        self.source, self.target = _vectors(source, target)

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
        return np.minimum(values, 1)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        """Candidates share a rare token with the source, so a weak likeness may be missed."""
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
        found, values = (np.take_along_axis(table, order, 1) for table in (found, values))
        alike = values > 0
        return SparseScores(
            self.shape, np.repeat(rows, alike.sum(1)), found[alike].astype(np.int64), values[alike]
        )

    def _arrays(self) -> list[kernels.Rows]:
        matrices = self.source, self.target
        return [(starts, *_parts(m)) for starts, m in zip(self.starts, matrices, strict=True)]


def _parts(matrix: sp.csr_array | sp.csc_array) -> tuple[Ints, Ints, Floats]:
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.int64, copy=False), indices, matrix.data


def _step(size: int) -> int:
    return max(2048, size // (4 * workers()) + 1)


def _vectors(source: Side, target: Side) -> tuple[sp.csr_array, sp.csr_array]:
    """Each bag's unit vector, cut down to the tokens of both sides, the target's rarest first."""
    total = sum(len(part.rows) for side in (source, target) for part in side.parts)
    bits = min(26, max(16, total.bit_length()))
    left, right = _counts(source, bits), _counts(target, bits)
    in_left, in_right = (np.bincount(m.indices, minlength=2**bits) for m in (left, right))
    shared = np.flatnonzero((in_left > 0) & (in_right > 0))
    number = np.full(2**bits, -1, np.int32)
    number[shared[np.argsort(in_right[shared], kind="stable")]] = np.arange(len(shared))
    frequency = (in_left + in_right).astype(np.float32)
    bags = len(source.owners) + len(target.owners)

    def weighted(counts: sp.csr_array, side: Side) -> sp.csr_array:
        data = counts.data * (1 + np.log((1 + bags) / (1 + frequency[counts.indices])))
        lengths = np.diff(counts.indptr)
        norms = np.sqrt(sp.csr_array((data**2, counts.indices, counts.indptr), counts.shape).sum(1))
        data *= np.repeat(side.weights / np.maximum(norms, 1e-9), lengths)
        columns = number[counts.indices]
        data[columns < 0] = 0
        shape = len(lengths), max(1, len(shared))
        vectors = sp.csr_array((data, np.maximum(columns, 0), counts.indptr), shape)
        vectors.eliminate_zeros()
        return vectors.tocsc().tocsr()  # sorts each row in linear time

    return weighted(left, source), weighted(right, target)


def _counts(side: Side, bits: int) -> sp.csr_array:
    """(B, 2^bits) each token's weight times the square root of its count, in a hashed column."""
    rows = np.concatenate([part.rows for part in side.parts])
    shift = np.uint64(64 - bits)
    columns = np.concatenate([(part.hashes * MIX >> shift).astype(np.int32) for part in side.parts])
    squares = np.concatenate([np.full(len(p.rows), p.weight**2, np.float32) for p in side.parts])
    counts = sp.csc_array((squares, (rows, columns)), (len(side.owners), 2**bits)).tocsr()
    np.sqrt(counts.data, out=counts.data)
    return counts
