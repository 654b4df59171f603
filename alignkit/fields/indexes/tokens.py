"""Cut texts into tokens, as 64-bit hashes, with array operations only."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.core.mapped import Strings
from alignkit.fields.indexes import kernels

MIX, SPACE = kernels.MIX, kernels.SPACE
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
        self.strings, self.count = Strings.of(texts), len(texts)
        content, starts = self.strings
        if content.max(initial=0) >= 128:
            starts = np.r_[0, np.cumsum(content >> 6 != 2)][starts]
            content = np.frombuffer(content.tobytes().decode().encode("utf-32-le"), np.uint32)
        self.letters, self.starts, self.lengths = content.astype(np.uint32), starts, np.diff(starts)

    @cached_property
    def rows(self) -> Ints:
        return np.repeat(np.arange(self.count, dtype=np.int32), self.lengths + 1)

    @cached_property
    def codes(self) -> NDArray[np.uint64]:
        return np.insert(self.letters, self.starts, SPACE).astype(np.uint64)

    def words(self) -> tuple[Ints, Ints, Ints]:
        """The letters of all words in a row, where each word starts, and each text's first word."""
        letter = self.codes != SPACE
        begins = np.flatnonzero(letter[1:] & ~letter[:-1])
        starts = np.append(begins - np.cumsum(~letter)[begins] + 1, letter.sum())
        firsts = np.searchsorted(self.rows[begins], np.arange(self.count + 1))
        return self.codes[letter].astype(np.uint32), starts, firsts

    def trigrams(self, most: Ints | None = None) -> Tokens:
        """Each character with its two neighbours, never across words. A text gives its `most`."""
        rows, hashes = np.empty(room := len(self.letters) + 1, np.int32), np.empty(room, np.uint64)
        most = self.lengths if most is None else most
        count = kernels.trigrams(self.letters, self.starts, most, rows, hashes)
        return Tokens(rows[:count], hashes[:count])

    def bigrams(self) -> Tokens:
        hashes = self.codes[:-1] << np.uint64(21) | self.codes[1:]
        return Tokens(self.rows, hashes)

    def ideographs(self) -> Tokens:
        """Single characters of the scripts in which one says as much as a syllable or a word."""
        found = np.flatnonzero(self.codes >= FIRST_IDEOGRAPH)
        return Tokens(self.rows[found], self.codes[found])


def words(texts: pl.Series | Texts, weight: float) -> Tokens:
    return Tokens(*_hashes(texts, by_word=True), weight)


def word_pairs(single: Tokens, weight: float) -> Tokens:
    """Neighbouring words, in either order. They are rare even where each word is common."""
    joined = single.rows[:-1] == single.rows[1:]
    return Tokens(single.rows[1:][joined], (single.hashes[:-1] + single.hashes[1:])[joined], weight)


def size(texts: pl.Series) -> int:
    """In bytes."""
    return len(Strings.of(texts).content)


def hashed(texts: pl.Series | Texts) -> NDArray[np.uint64]:
    """FNV-1a. Polars' own hash may change with its version, and runs store what this gives."""
    return _hashes(texts, by_word=False)[1]


def _hashes(texts: pl.Series | Texts, by_word: bool) -> tuple[Ints, NDArray[np.uint64]]:
    content, starts = texts.strings if isinstance(texts, Texts) else Strings.of(texts)
    most = len(starts) + by_word * np.count_nonzero(content == SPACE)
    rows, hashes = np.empty(most, np.int32), np.empty(most, np.uint64)
    count = kernels.fnv(content, starts, by_word, rows, hashes)
    return rows[:count], hashes[:count]
