"""The TF-IDF cosine of bags of tokens, with an inverted index for search."""

import threading
from functools import cached_property

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.threads import in_slices, workers
from alignkit.fields.contract import State
from alignkit.fields.indexes import kernels
from alignkit.fields.indexes.pairwise import Pairwise
from alignkit.fields.indexes.tfidf import Tokenised, vectors
from alignkit.search import Similarity, SparseScores

POSTINGS = 1500  # index entries that a search reads for one bag
SLOTS = 2**13  # the fewest in the hash table of one bag
SPARE = 10  # candidates beyond twice those asked for, whose cosine is then completed
_scratch = threading.local()  # a search leaves its zeros, so that one query need not make a million


class BagIndex:
    """The vectors of one list of nodes, which are made when they are first needed."""

    def __init__(self, bags: Tokenised, state: State) -> None:
        self.size, self.owners = bags.size, bags.owners.astype(np.int32)
        self.width = len(state["levels"])
        self.unmade: tuple[Tokenised, State] | None = bags, state
        self.firsts = np.r_[0, np.cumsum(np.bincount(self.owners, minlength=bags.size))]
        self.later = None
        if bags.keys is not None and np.diff(self.firsts).max() > kernels.LEADING:
            table = pl.DataFrame({"node": bags.owners, "value": bags.keys, "weight": bags.weights})
            self.later = table.filter(pl.int_range(pl.len()).over("node") >= kernels.LEADING)

    @cached_property
    def rows(self) -> kernels.Rows:
        assert self.unmade
        rows, self.unmade = (self.firsts, *vectors(*self.unmade)), None
        return rows

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.rows[1]).max(initial=0))

    def postings(self, nodes: Mask | None = None) -> kernels.Rows:
        """For each token, the bags of those nodes that have it, as far as a search reads them."""
        bags = np.arange(len(self.owners)) if nodes is None else np.flatnonzero(nodes[self.owners])
        starts, count = np.zeros(self.width + 1, np.int64), 0
        for _ in "count", "fill":
            lists = self.owners[bags], starts, np.empty(count, np.uint32), np.empty(count, "f")
            counts = np.zeros(self.width, np.uint16)
            kernels.invert(self.rows, bags, POSTINGS + 1, counts, lists)
            count = np.cumsum(counts, out=starts[1:], dtype=np.int64)[-1]
        return lists


class Bags(Similarity):
    """Two nodes are as alike as the most alike of their bags.

    So that time is linear in a node's bags, two that are both past the leading ones count only if
    they are equal.
    """

    def __init__(self, source: BagIndex, target: BagIndex) -> None:
        self.source, self.target, self.shape = source, target, (source.size, target.size)
        tables = [side.later for side in (source, target) if side.later is not None]
        many = len(tables) == 2 and all(table.height for table in tables)
        self.later = Pairwise(self.shape, tables) if many else None

    def at(self, sources: Ints, targets: Ints) -> Floats:
        unmade = self.source.unmade if self.source is self.target else None
        if unmade and np.array_equal(sources, targets):  # a bag's cosine with itself is known
            best = np.full(self.shape[0], -np.inf, np.float32)
            np.maximum.at(best, self.source.owners, np.square(unmade[0].weights, dtype="f"))
            return best[sources]
        values = np.empty(len(sources), np.float32)
        rows, columns = sources.astype(np.int64), targets.astype(np.int64)
        source, target = self.source.rows, self.target.rows

        def look_up(part: slice) -> None:
            size = max(SLOTS, 4 << self.source.longest.bit_length())
            table = np.zeros(size, np.uint32), np.zeros(size, np.float32), np.empty(size, np.uint32)
            kernels.cosines(source, target, rows[part], columns[part], *table, values[part])

        in_slices(look_up, len(values), _step(len(values)))
        if self.later:
            values = np.maximum(values, self.later.at(rows, columns))
        return np.minimum(values, 1)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        """Candidates share a rare token with the source, so a weak similarity may be missed."""
        rows = np.arange(self.shape[0]) if sources is None else np.flatnonzero(sources)
        found = shortlist(self.source.rows, rows, self.target.postings(targets), 2 * k + SPARE)
        filled = found >= 0
        values = np.zeros(found.shape, np.float32)
        values[filled] = self.at(np.repeat(rows, filled.sum(1)), found[filled])
        order = np.argsort(-values, axis=1)[:, :k]
        best, ranked = np.take_along_axis(found, order, 1), np.take_along_axis(values, order, 1)
        alike = ranked > 0
        pairs = np.repeat(rows, alike.sum(1)), best[alike].astype(np.int64)
        return SparseScores(self.shape, *pairs, ranked[alike])


def shortlist(bags: kernels.Rows, rows: Ints, postings: kernels.Rows, count: int) -> Ints:
    """(len(rows), count) the nodes in the postings that share most with each of these, or -1."""
    found = np.full((len(rows), count), -1, np.int32)

    def search(part: slice) -> None:
        if len(getattr(_scratch, "sums", ())) <= len(postings[0]):
            _scratch.sums = np.zeros(len(postings[0]) + 1, np.float32)
        seen, heap = np.empty(POSTINGS + 1, np.int32), np.empty(count, np.float32)
        kernels.shortlist(bags, postings, rows[part], _scratch.sums, seen, heap, found[part])

    in_slices(search, len(rows), _step(len(rows)))
    return found


def _step(size: int) -> int:
    return max(2048, size // (4 * workers()) + 1)
