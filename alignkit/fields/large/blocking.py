"""Lists each row's candidates by blocking keys, block by block, with an index mapped from disk."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.mapped import Arrays
from alignkit.fields.large import keys, stages
from alignkit.fields.large.blocks import Block, cells
from alignkit.jobs import parts
from alignkit.jobs.parts import Shared, digest


class Listed(NamedTuple):
    """Some `nodes` (n,), with (n, K) their candidates or -1, and the share of keys in common."""

    nodes: Ints
    found: Ints
    overlaps: Floats

    def select(self, rows: Mask | Ints) -> "Listed":
        return Listed(*(part[rows] for part in self))  # type: ignore[arg-type]

    def pairs(self, wanted: Mask) -> Ints:
        return np.c_[self.nodes[np.nonzero(wanted)[0]], self.found[wanted]]


@dataclass(frozen=True, eq=False)
class Blocking:
    """Attributes:
    left_out: for each graph, the keys of the columns that are not compared.
    apart: for each graph, the nodes from and up to which its own may not find, unless it may hold
        duplicates.
    first: the node with which the `index` starts.
    """

    left_out: list[list[str]]
    apart: list[tuple[int, int] | None]
    first: int = 0
    index: Shared | None = None

    def indexed(self, blocks: list[Block], wanted: Mask, at_once: int) -> "Blocking":
        """With an index of the `wanted` (N,) nodes of some blocks, which follow each other."""
        own, here = replace(self, first=blocks[0].first, index=None), parts.current()
        work = partial(own._entries, here.share("indexed", {"wanted": wanted}))
        known = digest(own.first, wanted, self.left_out)
        index = stages.joined("Finding keys", work, blocks, known, at_once, keys.index_of)
        return replace(own, index=index)

    def listed(
        self, blocks: list[Block], asked: Mask, rules: list[Ints], count: int, at_once: int
    ) -> list[Listed]:
        """For each block with `asked` (N,) nodes. No candidate differs in the `rules`' values."""
        blocks, here = [block for block in blocks if asked[block.nodes].any()], parts.current()
        shared = {"wanted": asked, "rules": np.array(rules or np.empty((0, 0)), np.uint64)}
        shared["indexed"] = shared["rules"][:, self.first :].copy()
        assert self.index is not None
        own = replace(self, index=stages.opened(self.index))
        work = partial(own._search, here.share("asked", shared), count)
        found = stages.each(here, "Searching", work, blocks, digest(*shared.values()), at_once)
        return [Listed(**one) for one in found]

    def _cells(self, shared: Arrays, block: Block) -> pl.DataFrame:
        table = cells(block.read(), self.left_out[block.owner]).select("node", "text")
        nodes = table["node"].to_numpy()
        rows = np.argsort(nodes, kind="stable")
        return table[rows[shared["wanted"][block.nodes][nodes[rows]]]]

    def _entries(self, shared: Shared, block: Block) -> Arrays:
        table = self._cells(shared.open(), block)
        return keys.entries_of(table, block.size, block.first - self.first)

    def _search(self, shared: Shared, count: int, block: Block) -> Arrays:
        assert self.index is not None
        arrays, nodes = shared.open(), np.arange(block.first, block.first + block.size)
        own = np.broadcast_to(self.apart[block.owner] or np.c_[nodes, nodes + 1], (block.size, 2))
        barred = own - self.first, arrays["rules"][:, block.nodes].copy(), arrays["indexed"]
        table = self._cells(arrays, block)
        found, overlaps = keys.search(self.index.open(), table, block.size, count, barred)
        found[found >= 0] += self.first
        listed = Listed(nodes.astype(np.int32), found, overlaps)
        return listed.select(arrays["wanted"][block.nodes])._asdict()
