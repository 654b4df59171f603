"""Comparators that pool all of a node's values in a field: long text and sets."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.fields.contract import Comparator, Field, State
from alignkit.fields.indexes import tokens
from alignkit.fields.indexes.bags import BagIndex, Bags
from alignkit.fields.indexes.folding import folded
from alignkit.fields.indexes.tfidf import Tokenised, frequencies
from alignkit.search import Similarity

SEPARATOR = r"\s*[;|,]\s*"


class OfTokens(Comparator):
    """The TF-IDF cosine of the bags into which a subclass cuts the values."""

    proposes = True

    @abstractmethod
    def bags(self, field: Field, state: State) -> Tokenised: ...

    def conventions(self, field: Field) -> State:
        """What `bags` needs to know of all the values."""
        return {}

    def fit(self, field: Field) -> State:
        state = self.conventions(field)
        field.prepared[self] = self.bags(field, state)
        return state | frequencies(field.prepared[self])

    def index(self, field: Field, state: State) -> BagIndex:
        return BagIndex(field.prepared.pop(self, None) or self.bags(field, state), state)

    def query(self, rows: BagIndex, index: BagIndex) -> Similarity | None:
        return Bags(rows, index) if len(rows.owners) and len(index.owners) else None


class Text(OfTokens):
    """Descriptions and notes: the TF-IDF cosine of their words and pairs of words."""

    kinds = ("text",)

    def bags(self, field: Field, state: State) -> Tokenised:
        def cut(rows: pl.DataFrame) -> list[tokens.Tokens]:
            words = tokens.words(rows["text"], 1)
            return [words, tokens.word_pairs(words, 0.4)]

        return pooled(field.shape[1], field.target, cut)


class Sets(OfTokens):
    """Lists in any order, such as authors or tags: the TF-IDF cosine of members and their parts."""

    kinds = ("set",)

    def bags(self, field: Field, state: State) -> Tokenised:
        def cut(rows: pl.DataFrame) -> list[tokens.Tokens]:
            members = tokens.Tokens(np.arange(rows.height), ~tokens.hashed(rows["text"]), 0.5)
            grams = replace(tokens.Texts(rows["text"]).trigrams(), weight=0.5)
            return [members, tokens.words(rows["text"], 1), grams]

        members = pl.col("text").str.replace_all(SEPARATOR, "|").str.split("|")
        table = field.target.with_columns(members).explode("text")
        return pooled(field.shape[1], table, cut)


def pooled(
    size: int, table: pl.DataFrame, cut: Callable[[pl.DataFrame], list[tokens.Tokens]]
) -> Tokenised:
    """One bag for each node, of the tokens that `cut` finds in its rows, once they are folded."""
    table = pl.DataFrame([table["node"], table["key"], texts := folded(table["text"])])
    if not (filled := texts != "").all():
        table = table.filter(filled)
    nodes = table["node"].to_numpy()
    new = np.diff(nodes, prepend=-1) > 0
    owners, bag_of_row = nodes[new], np.cumsum(new, dtype=np.int32) - 1

    def of_bags(part: slice) -> list[tokens.Tokens]:
        first, last = np.searchsorted(bag_of_row, [part.start, part.stop]).tolist()
        bags = bag_of_row[first:last] - part.start
        return [
            replace(kind, rows=bags.take(kind.rows))
            for kind in cut(table.slice(first, last - first))
        ]

    characters = tokens.size(table["text"])
    return Tokenised(size, owners, np.ones(len(owners), np.float32), characters, of_bags)
