"""Blocking keys, which need no schema. Each row searches by those of its own that are rarest."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl
from anyascii import anyascii

from alignkit.arrays import Floats, Ints
from alignkit.core.mapped import Arrays, Chunks, Strings
from alignkit.fields.indexes.folding import foreign_rows, rewritten
from alignkit.fields.indexes.tokens import FIRST_IDEOGRAPH
from alignkit.fields.large import kernels
from alignkit.fields.names import LONGEST
from alignkit.fields.parsing import without_decimals

SHARD = 2**21  # entries that are sorted at once
#: A row's search reads so many entries times the fourth root of the rows: 95 among a million. In a
#: smaller index it reads more, since so many in all take only seconds.
BUDGET, IN_ALL = 3, 3e7


class _Latin(dict[int, str]):
    """For `str.translate`. An ideograph is a word."""

    def __missing__(self, code: int) -> str:
        self[code] = anyascii(chr(code)) + " " * (code >= FIRST_IDEOGRAPH)
        return self[code]


_LATIN = _Latin({code: chr(code) for code in range(128)})


def cut(values: pl.DataFrame) -> tuple[Ints, Ints, Floats]:
    """The keys of a table of `node`, in order, and `text`: their nodes, hashes and shares."""
    texts = without_decimals(values["text"].str.slice(0, LONGEST))
    if len(rows := foreign_rows(*(strings := Strings.of(texts)))):
        latin = rewritten(lambda text: text.translate(_LATIN), texts.gather(rows))
        strings = Strings.of(texts.scatter(rows, latin))
    raw = strings.content
    most = min(len(raw), len(texts) * kernels.MOST_WORDS) + len(texts) * kernels.PIECES
    found = np.empty(most, np.int32), np.empty(most, np.uint64), np.empty(most, np.float32)
    owners = values["node"].to_numpy().astype(np.int32)
    scratch = np.empty(len(raw), np.uint8), np.empty(kernels.PAIRED, np.uint64)
    count = kernels.cut(*strings, owners, *scratch, *found)
    return found[0][:count], found[1][:count], found[2][:count]


def entries_of(values: pl.DataFrame, size: int, first: int) -> Arrays:
    """What `index_of` needs of `size` nodes, which stand in the index from `first` on."""
    nodes, keys, _ = cut(values)
    kernels.sign(nodes, keys, signatures := np.zeros(size * kernels.BYTES, np.uint8))
    entries = np.sort(keys | (nodes + first).astype(np.uint64))
    return {"entries": entries[np.diff(entries, prepend=np.uint64(0)) > 0], "signs": signatures}


def index_of(blocks: list[Arrays]) -> Arrays:
    """The arrays of `kernels.locate` and `kernels.search`, to be saved one shard at a time."""
    total = sum(len(block["entries"]) for block in blocks)
    shards, bits = (total // SHARD).bit_length(), max(total // 16, 16).bit_length()
    ranges, heads = np.zeros(2**bits + 1, np.uint32), []

    def rows() -> Iterator[Ints]:
        edges = np.arange(2**shards, dtype=np.uint64) << np.uint64(63 - shards) << np.uint64(1)
        ends = [np.r_[np.searchsorted(b["entries"], edges), len(b["entries"])] for b in blocks]
        width, done = 2 ** (bits - shards), 0
        for at in range(2**shards):
            own = [b["entries"][e[at] : e[at + 1]] for b, e in zip(blocks, ends, strict=True)]
            (entries := np.concatenate(own)).sort()
            hashes = (entries >> np.uint64(kernels.ROW_BITS)).view(np.int64)
            starts = np.flatnonzero(np.r_[True, hashes[1:] != hashes[:-1]][: len(hashes)])
            heads.append((hashes[starts] << 32 | done + starts).view(np.uint64))
            part = (hashes[starts] >> 64 - kernels.ROW_BITS - bits) - at * width
            counts = np.cumsum(np.bincount(part, minlength=width))
            ranges[at * width + 1 :][:width] = ranges[at * width] + counts
            done += len(entries)
            yield (entries & kernels.ROW).astype(np.uint32)

    return {
        "rows": Chunks(np.uint32, rows()),
        "ranges": ranges,  # it and the heads are complete once the rows are saved
        "heads": Chunks(np.uint64, chain(heads, [np.array([total], np.uint64)])),
        "signs": Chunks.of([block["signs"] for block in blocks]),
    }


def search(
    index: Arrays,
    values: pl.DataFrame,
    size: int,
    count: int,
    barred: tuple[Ints, Ints, Ints] | None = None,
) -> tuple[Ints, Floats]:
    """(size, count) each node's best rows of the index, or -1, and the share of keys in common.

    The best comes first. `barred` is as in `kernels.search`.
    """
    nodes, keys, shares = cut(values)
    rows, none = len(index["signs"]) // kernels.BYTES, np.zeros((0, 0), np.uint64)
    found, overlaps = np.full((size, count), -1, np.int32), np.zeros((size, count), np.float32)
    shift, lists = 65 - (len(index["ranges"]) - 1).bit_length(), np.zeros((len(keys), 2), np.int64)
    kernels.locate(keys, index["ranges"], shift, index["heads"], lists)
    weights = (
        shares * np.log((rows + 1) / (lists[:, 1].astype(np.float32) + 0.5)) ** 2
    )  # as in a TF-IDF product
    kinds = np.int32, np.int32, np.float32
    scratch = tuple(np.zeros(n, k) for n in (kernels.MOST_KEYS, kernels.SLOTS) for k in kinds)
    kernels.search(
        (np.searchsorted(nodes, np.arange(size + 1, dtype=np.int32)), keys, lists, weights),
        (index["rows"], index["signs"]),
        barred or (np.zeros((size, 2), np.int64), none, none),
        int(min(max(BUDGET * rows**0.25, IN_ALL / rows), kernels.SLOTS / 4)),
        scratch,
        found,
        overlaps,
    )
    order = np.argsort(-overlaps, axis=1, kind="stable")
    return np.take_along_axis(found, order, 1), np.take_along_axis(overlaps, order, 1)
