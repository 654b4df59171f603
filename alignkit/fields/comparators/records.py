"""Comparators of whole records: all of a node's values, and all of its numeric features."""

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.fields import tokens
from alignkit.fields.comparators.texts import pooled
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.dense import Dense
from alignkit.fields.names import LONGEST, folded
from alignkit.search import Similarity

WORD = 0.5  # the weight of one word of a value, beside the whole value


class Literals(Comparator):
    """All of a node's values, under whatever key: the TF-IDF cosine of them and of their words.

    A value counts once more under the same key.
    """

    kinds = ("record",)
    proposes = True

    def compare(self, field: Field) -> Similarity | None:
        number = pl.col("text").str.slice(0, LONGEST).str.replace(r"^(-?\d+)\.0+$", "$1")
        tables = [table.with_columns(folded(number)) for table in (field.source, field.target)]
        keys = list(set(tables[0]["key"].unique()) & set(tables[1]["key"].unique()))

        def cut(rows: pl.DataFrame) -> list[tokens.Tokens]:
            each, values = np.arange(rows.height), tokens.hashed(rows["text"])
            keyed = values * tokens.MIX + tokens.hashed(rows["key"])
            shared = rows["key"].is_in(keys).to_numpy()
            whole = tokens.Tokens(each, ~values), tokens.Tokens(each[shared], keyed[shared])
            return [*whole, tokens.words(rows["text"], WORD)]

        return pooled(field.shape, tables, cut)


class Features(Comparator):
    """Numeric features together: exp(-2 d), where d is about 1 for a random pair.

    d is the distance of the standardised features, a missing one being the mean.
    """

    kinds = ("vector",)

    def compare(self, field: Field) -> Similarity | None:
        assert field.vectors is not None
        both = np.ma.masked_invalid(np.concatenate(field.vectors, dtype=np.float64))
        both = both[:, both.std(0).filled(0) > 0]
        if not both.shape[1]:
            return None
        scaled = ((both - both.mean(0)) / both.std(0)).filled(0) / np.sqrt(2 * both.shape[1])
        known = both.count(1) > 0
        sides = slice(field.shape[0]), slice(field.shape[0], None)
        owners: list[Ints] = [np.flatnonzero(known[side]) for side in sides]
        vectors = [scaled[side][known[side]] for side in sides]
        return Dense(field.shape, owners, vectors, lambda gap: np.exp(-2 * np.sqrt(gap)))
