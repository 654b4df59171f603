"""Cut texts into tokens, as 64-bit hashes, with array operations only."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.fields.indexes import kernels

MIX = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing
SPACE = ord(" ")
FIRST_IDEOGRAPH = 0x2E80


@dataclass(frozen=True)
class Tokens:
    """`hashes[i]` occurs in the text `rows[i]`, and counts `weight` times its rarity."""

    rows: Ints
    hashes: NDArray[np.uint64]
    weight: float | Floats = 1


class Texts:
    """Folded texts as one array of code points, with a space around each."""

    def __init__(self, texts: pl.Series) -> None:
        joined = f" {texts.str.join(' ').item()} "
        self.codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.uint64)
        lengths = texts.str.len_chars().to_numpy() + 1
        self.rows = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)

    def trigrams(self) -> Tokens:
        """Each character with its two neighbours, never across words."""
        codes = self.codes
        inside = codes[1:-1] != SPACE
        hashes = (codes[:-2] << np.uint64(42) | codes[1:-1] << np.uint64(21) | codes[2:])[inside]
        return Tokens(self.rows[:-1][inside], hashes)

    def bigrams(self) -> Tokens:
        hashes = self.codes[:-1] << np.uint64(21) | self.codes[1:]
        return Tokens(self.rows, hashes)

    def ideographs(self) -> Tokens:
        """Single characters of the scripts in which one says as much as a syllable or a word."""
        found = np.flatnonzero(self.codes >= FIRST_IDEOGRAPH)
        return Tokens(self.rows[found], self.codes[found])


def words(texts: pl.Series, weight: float) -> Tokens:
    table = texts.str.split(" ").alias("word").to_frame().with_row_index().explode("word")
    table = table.filter(pl.col("word") != "")
    return Tokens(table["index"].to_numpy().astype(np.int32), hashed(table["word"]), weight)


def word_pairs(single: Tokens, weight: float) -> Tokens:
    """Neighbouring words, in either order. They are rare even where each word is common."""
    joined = single.rows[:-1] == single.rows[1:]
    return Tokens(single.rows[1:][joined], (single.hashes[:-1] + single.hashes[1:])[joined], weight)


def hashed(texts: pl.Series) -> NDArray[np.uint64]:
    """FNV-1a. Polars' own hash may change with its version, and runs store what this gives."""
    content = np.frombuffer(texts.str.join("").item().encode(), np.uint8)
    hashes = np.empty(len(texts), np.uint64)
    kernels.fnv(content, texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy().copy(), hashes)
    return hashes
