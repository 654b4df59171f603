"""Comparators that tell a word that was left out or mistyped from one that was replaced.

Two spellings of one name differ by omissions and slips. Relatives differ by a replacement: Laura
for Nancy, IV for V, 64GB for 128GB.
"""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.compute.threads import in_slices
from alignkit.fields.comparators.values import OfValues
from alignkit.fields.contract import Field, State
from alignkit.fields.indexes import tokens
from alignkit.fields.indexes import words as kernels
from alignkit.fields.indexes.pairwise import Measure
from alignkit.fields.names import folded

ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx".split()  # noqa: SIM905
ORDINALS = {word: str(at + 1) for at, word in enumerate(ROMAN)} | {"sr": "1", "jr": "2"}
#: A number with at most one letter after it, as in 15a; or an ordinal that is not the first word.
NUMERAL = rf"\d+(?:\.\d+)?(?:[a-z]\b)?|\s(?:{'|'.join(ORDINALS)})\b"
MOST_WORDS = 24


class Parts(OfValues):
    """The share of a name's words, by rarity, that the other has too, in the name that has most.

    A word may be mistyped, abbreviated or run together with the next.
    """

    kinds = ("name", "set")

    def parse(self, texts: pl.Series) -> pl.Series:
        plain = texts.to_frame("text").select(folded(pl.col("text"))).to_series()
        return plain.str.extract(rf"^((?:\S+ ?){{1,{MOST_WORDS}}})").str.strip_chars()

    def fit(self, field: Field) -> State:
        texts = field.target["text"]
        texts = self.parse(texts.gather_every(1 + len(texts) // 200_000)).drop_nulls()
        words, counts = np.unique(tokens.words(texts, 1).hashes, return_counts=True)
        rarity = np.log1p(len(texts) / np.r_[counts[counts > 1], 1]).astype(np.float32)
        return {"words": np.r_[words[counts > 1], ~np.uint64(0)], "rarity": rarity}

    def measure(self, state: State, values: pl.Series) -> Measure:
        hashes = tokens.words(values, 1).hashes
        found = np.searchsorted(state["words"], hashes)
        weights = state["rarity"][np.where(state["words"][found] == hashes, found, -1)]
        letters, starts, firsts = _words(values)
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
        numeral = pl.element().str.strip_chars().replace(ORDINALS)
        numeral = numeral.str.replace(r"^0+(\d)", "$1").str.replace(r"\.0+$", "")
        # A single letter with a stop after it is an initial.
        plain = texts.str.to_lowercase().str.replace_all(r"\b[ivx]\.|_", " ")
        found = plain.str.extract_all(NUMERAL).list.eval(numeral).list.unique().list.sort()
        joined = found.list.head(MOST_WORDS).list.join(" ")
        return joined.set(joined == "", None)

    def measure(self, state: State, values: pl.Series) -> Measure:
        numerals = values.str.split(" ").explode()
        digits = tokens.hashed(numerals.str.extract(r"^([\d.]+)"))
        letters = numerals.str.extract(r"([a-z])$").str.encode("hex").str.to_integer(base=16)
        parts = _words(values)[2], digits, letters.fill_null(0).to_numpy().copy()

        def agreement(ours: Ints, theirs: Ints) -> Floats:
            out = np.empty(len(ours), np.float32)
            kernels.numerals(parts, ours, theirs, out)
            return out

        return agreement


def _words(values: pl.Series) -> tuple[Ints, Ints, Ints]:
    """The letters of all words in a row, where each word starts, and each value's first word."""
    words = values.str.split(" ")
    flat = words.explode().drop_nulls()
    letters = np.frombuffer(flat.str.join("").item().encode("utf-32-le"), np.uint32)
    starts, firsts = (
        np.r_[0, np.cumsum(sizes.to_numpy(), dtype=np.int64)]
        for sizes in (flat.str.len_chars(), words.list.len())
    )
    return letters, starts, firsts
