"""Comparators that tell a word that was left out or mistyped from one that was replaced.

Two spellings of one name differ by omissions and slips. Relatives differ by a replacement: Laura
for Nancy, IV for V, 64GB for 128GB.
"""

import re
from string import ascii_lowercase

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.compute.threads import in_slices
from alignkit.fields.comparators.values import OfValues
from alignkit.fields.contract import Field, State
from alignkit.fields.indexes import tokens
from alignkit.fields.indexes import words as kernels
from alignkit.fields.indexes.folding import folded, rewritten
from alignkit.fields.indexes.pairwise import Measure

ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx".split()  # noqa: SIM905
ORDINALS = {word: str(at + 1) for at, word in enumerate(ROMAN)} | {"sr": "1", "jr": "2"}
#: A number with at most one letter after it, as in 15a; or an ordinal that is not the first word.
NUMERAL = rf"\d+(?:\.\d+)?(?:[a-z]\b)?|\s(?:{'|'.join(ORDINALS)})\b"
MOST_WORDS = 24
_ZEROS = re.compile(r"^0+(?=\d)|\.0+$")


class Parts(OfValues):
    """The share of a name's words, by rarity, that the other has too, in the name that has most.

    A word may be mistyped, abbreviated or run together with the next.
    """

    kinds = ("name", "set")

    def parse(self, texts: pl.Series) -> pl.Series:
        plain = folded(texts)
        if (plain.str.len_bytes() > 2 * MOST_WORDS).any():
            plain = plain.str.split(" ").list.head(MOST_WORDS).list.join(" ")
        return plain.set(plain == "", None)

    def fit(self, field: Field) -> State:
        texts = field.target["text"]
        texts = self.parse(texts.gather_every(1 + len(texts) // 200_000)).drop_nulls()
        words, counts = np.unique(tokens.words(texts, 1).hashes, return_counts=True)
        rarity = np.log1p(len(texts) / np.r_[counts[counts > 1], 1]).astype(np.float32)
        return {"words": np.r_[words[counts > 1], ~np.uint64(0)], "rarity": rarity}

    def measure(self, state: State, values: pl.Series) -> Measure:
        hashes = tokens.words(texts := tokens.Texts(values), 1).hashes
        found = np.searchsorted(state["words"], hashes)
        weights = state["rarity"][np.where(state["words"][found] == hashes, found, -1)]
        letters, starts, firsts = texts.words()
        names = letters, starts, firsts, hashes, weights

        def contained(ours: Ints, theirs: Ints) -> Floats:
            out = np.empty(len(ours), np.float32)

            def work(part: slice) -> None:
                scratch = np.empty((3, kernels.LONGEST_WORD + 1), np.int64)
                kernels.containment(names, ours[part], theirs[part], scratch, out[part])

            in_slices(work, len(out), 2**14)
            return out

        return contained


class Numerals(OfValues):
    """The numbers inside names: 1 if they agree, 0.5 if one name lacks some, 0 if they differ."""

    kinds = ("name",)

    def accepts(self, field: Field) -> bool:
        return field.kind in self.kinds and field.target["text"].str.contains(NUMERAL).sum() > 1

    def parse(self, texts: pl.Series) -> pl.Series:
        """A single letter with a stop after it is an initial."""
        found = (
            texts.str.to_lowercase().str.replace_all(r"\b[ivx]\.|_", " ").str.extract_all(NUMERAL)
        )
        return rewritten(_plain, found.list.join("|"))

    def measure(self, state: State, values: pl.Series) -> Measure:
        numerals = " ".join(values.to_list()).split()
        digits = tokens.hashed(
            pl.Series([one.rstrip(ascii_lowercase) for one in numerals], dtype=pl.String)
        )
        letters = np.array([ord(one[-1]) * one[-1].isalpha() for one in numerals], np.int64)
        parts = tokens.Texts(values).words()[2], digits, letters

        def agreement(ours: Ints, theirs: Ints) -> Floats:
            out = np.empty(len(ours), np.float32)
            kernels.numerals(parts, ours, theirs, out)
            return out

        return agreement


def _plain(numerals: str) -> str | None:
    plain = {_ZEROS.sub("", ORDINALS.get(one.strip(), one)) for one in numerals.split("|")}
    return " ".join(sorted(plain)[:MOST_WORDS]) or None
