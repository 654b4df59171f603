"""A similarity that is worked out value against value."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import distinct
from alignkit.fields.indexes.folding import numbered
from alignkit.search import Similarity, SparseScores

Measure = Callable[[Ints, Ints], Floats]
LEADING = 6  # a node's first values, which meet all of another's; the rest count only if equal
COMMON = 20  # a value that more targets hold proposes none of them
BLOCK = 2**18


class Pairwise(Similarity):
    """Two nodes are as alike as the most alike of their values.

    Args:
        tables: for each side, `node` (ascending), `value` of any type, and `weight`, a factor on
            that value's similarities.
        measure: from the distinct values to a function that compares two arrays of
            positions among them. By default values are equal or not.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        tables: list[pl.DataFrame],
        measure: Callable[[pl.Series], Measure] | None = None,
    ) -> None:
        tables = [
            t.drop_nulls("value") if t["value"].has_nulls() else t
            for t in tables[tables[0] is tables[1] :]
        ]
        found, codes = numbered(pl.concat([table["value"] for table in tables]))
        ends = tables[0], tables[-1]
        self.codes = codes[: ends[0].height], codes[len(codes) - ends[1].height :]
        self.owners, self.weights = (
            [t[name].to_numpy() for t in ends] for name in ("node", "weight")
        )
        self.shape, self._unmade = shape, partial(measure, found) if measure else None
        self.counts = [np.bincount(o, minlength=n) for o, n in zip(self.owners, shape, strict=True)]
        self.starts = [np.cumsum(counts) - counts for counts in self.counts]
        self.single = all(counts.max(initial=0) < 2 for counts in self.counts)

    @cached_property
    def measure(self) -> Measure | None:
        unmade, self._unmade = self._unmade, None
        return unmade() if unmade else None

    @cached_property
    def _held(self) -> tuple[Ints, Ints]:
        """Each target with each of its values as one number, in order, and that value's row."""
        return np.unique(self.owners[1].astype(np.int64) << 32 | self.codes[1], return_index=True)

    def at(self, sources: Ints, targets: Ints) -> Floats:
        values = np.full(len(sources), -np.inf, np.float32)
        known = np.flatnonzero((self.counts[0][sources] > 0) & (self.counts[1][targets] > 0))
        for start in range(0, len(known), BLOCK):
            rows = known[start : start + BLOCK]
            values[rows] = self._best(sources[rows], targets[rows])
        return values

    def _best(self, sources: Ints, targets: Ints) -> Floats:
        if self.single:
            return self._each(self.starts[0][sources], self.starts[1][targets])
        down, across = self.counts[0][sources], self.counts[1][targets]
        first, pair, place = spread(down.clip(max=LEADING) * across.clip(max=LEADING))
        row, column = np.divmod(place, across.clip(max=LEADING)[pair])
        row += self.starts[0][sources][pair]
        column += self.starts[1][targets][pair]
        best = np.maximum.reduceat(self._each(row, column), first)
        if len(long := np.flatnonzero(np.maximum(down, across) > LEADING)):
            _, pair, place = spread(down[long])
            row = self.starts[0][sources[long]][pair] + place
            wanted = targets[long][pair].astype(np.int64) << 32 | self.codes[0][row]
            held, held_rows = self._held
            found = np.searchsorted(held, wanted).clip(max=len(held) - 1)
            weights = self.weights[0][row] * self.weights[1][held_rows[found]]
            np.maximum.at(best, long[pair], weights * (held[found] == wanted))
        return best

    def _each(self, rows: Ints, columns: Ints) -> Floats:
        ours, theirs = self.codes[0][rows], self.codes[1][columns]
        each = (ours == theirs).astype(np.float32)
        if (differ := ours != theirs).any() and self.measure:
            each[differ] = self.measure(ours[differ], theirs[differ])
        return each * self.weights[0][rows] * self.weights[1][columns]

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        """Only pairs that share a rare value."""
        ours, theirs = (
            pl.DataFrame({"node": owners, "code": codes}).filter(True if m is None else m[owners])
            for owners, codes, m in zip(self.owners, self.codes, (sources, targets), strict=True)
        )
        joined = ours.join(theirs.filter(pl.len().over("code") <= COMMON), "code")
        pairs = distinct(joined.select("node", "node_right").to_numpy().reshape(-1, 2))
        sources, targets = pairs.T
        return SparseScores(self.shape, sources, targets, self.at(sources, targets)).top(k)


def spread(counts: Ints) -> tuple[Ints, Ints, Ints]:
    """For groups of those sizes: where each starts, and each member's group and place in it."""
    first, group = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    return first, group, np.arange(len(group)) - first[group]
