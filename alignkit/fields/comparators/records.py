"""Comparators of whole records: all of a node's values, and all of its numeric features."""

from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.fields.comparators.texts import OfTokens, pooled
from alignkit.fields.contract import Comparator, Field, State
from alignkit.fields.indexes import tokens
from alignkit.fields.indexes.dense import Dense
from alignkit.fields.indexes.tfidf import Tokenised
from alignkit.fields.names import LONGEST
from alignkit.fields.parsing import without_decimals
from alignkit.search import Similarity

WHOLE, TRIGRAM = 0.7, 0.45  # the weights of a whole value and of three letters, beside a word
BRIEF = 50  # characters. A longer value says no more in all, so its words count less each.


class Literals(OfTokens):
    """All of a node's values, under whatever key: the TF-IDF cosine of them and of their parts.

    A value counts once more under the same key.
    """

    kinds = ("record",)

    def conventions(self, field: Field) -> State:
        keys = field.target.select("key", graph=field.value_graphs).unique()
        shared = keys.filter(pl.len().over("key") >= min(2, keys["graph"].n_unique()))
        return {"keys": np.array(shared["key"].unique().sort().to_list(), str)}

    def bags(self, field: Field, state: State) -> Tokenised:
        common = tokens.hashed(pl.Series(state["keys"].tolist(), dtype=pl.String))

        def cut(rows: pl.DataFrame) -> list[tokens.Tokens]:
            letters, each = tokens.Texts(rows["text"]), np.arange(rows.height)
            values, keys = tokens.hashed(letters), tokens.hashed(rows["key"])
            keyed, shared = values * tokens.MIX + keys, np.isin(keys, common)
            spelled = np.maximum.reduceat(letters.letters, letters.starts[:-1]) > ord("9")
            kinds = [
                tokens.Tokens(each, ~values, WHOLE),
                tokens.Tokens(each[shared], keyed[shared], WHOLE),
                tokens.words(letters, 1),
                replace(letters.trigrams(2 * BRIEF * spelled.astype(np.int64)), weight=TRIGRAM),
            ]
            if letters.lengths.max(initial=0) <= BRIEF:
                return kinds
            damping = np.minimum(BRIEF / letters.lengths, 1) ** 0.75
            return [replace(kind, weight=kind.weight * damping[kind.rows]) for kind in kinds]

        texts = without_decimals(field.target["text"].str.slice(0, LONGEST))
        table = pl.DataFrame([field.target["node"], field.target["key"], texts])
        return pooled(field.shape[1], table, cut)


class Features(Comparator):
    """Numeric features together: exp(-2 d), where d is about 1 for a random pair.

    d is the distance of the standardised features, a missing one being the mean.
    """

    kinds = ("vector",)

    def fit(self, field: Field) -> State:
        assert field.vectors is not None
        values = np.ma.masked_invalid(field.vectors[1].astype(float))
        return {"mean": values.mean(0).filled(0), "spread": values.std(0).filled(0)}

    def index(self, field: Field, state: State) -> tuple[Mask, Floats]:
        """Which nodes have a feature, and their vectors."""
        assert field.vectors is not None
        used = state["spread"] > 0
        values = (field.vectors[1] - state["mean"])[:, used] / state["spread"][used]
        known = np.isfinite(values).sum(1) > 0
        return known, np.nan_to_num(values[known], posinf=0, neginf=0) / np.sqrt(
            2 * used.sum() or 1
        )

    def query(self, rows: tuple[Mask, Floats], index: tuple[Mask, Floats]) -> Similarity | None:
        if not index[1].size:
            return None
        owners: list[Ints] = [np.flatnonzero(rows[0]), np.flatnonzero(index[0])]
        shape = len(rows[0]), len(index[0])
        return Dense(shape, owners, [rows[1], index[1]], lambda gap: np.exp(-2 * np.sqrt(gap)))
