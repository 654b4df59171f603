"""Comparators that pool all of a node's values in a field: long text and sets."""

from collections.abc import Callable

import numpy as np
import polars as pl

from alignkit.fields import tokens
from alignkit.fields.bags import Bags
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.names import folded
from alignkit.fields.tfidf import Side
from alignkit.search import Similarity

SEPARATOR = r"\s*[;|,]\s*"


class Text(Comparator):
    """Descriptions and notes: the TF-IDF cosine of their words and pairs of words."""

    kinds = ("text",)
    proposes = True

    def compare(self, field: Field) -> Similarity | None:
        def cut(rows: pl.DataFrame) -> list[tokens.Tokens]:
            words = tokens.words(rows["text"], 1)
            return [words, tokens.word_pairs(words, 0.4)]

        tables = [t.with_columns(folded(pl.col("text"))) for t in (field.source, field.target)]
        return pooled(field.shape, tables, cut)


class Sets(Comparator):
    """Lists in any order, such as authors or tags: the TF-IDF cosine of members and their parts."""

    kinds = ("set",)
    proposes = True

    def compare(self, field: Field) -> Similarity | None:
        def cut(rows: pl.DataFrame) -> list[tokens.Tokens]:
            members = tokens.Tokens(np.arange(rows.height), ~tokens.hashed(rows["text"]), 0.5)
            grams = tokens.Texts(rows["text"]).trigrams()
            return [
                members,
                tokens.words(rows["text"], 1),
                tokens.Tokens(grams.rows, grams.hashes, 0.5),
            ]

        members = pl.col("text").str.replace_all(SEPARATOR, "|").str.split("|")
        tables = [
            table.with_columns(members).explode("text").with_columns(folded(pl.col("text")))
            for table in (field.source, field.target)
        ]
        return pooled(field.shape, tables, cut)


def pooled(
    shape: tuple[int, int],
    tables: list[pl.DataFrame],
    cut: Callable[[pl.DataFrame], list[tokens.Tokens]],
) -> Bags | None:
    """One bag for each node, of the tokens that `cut` finds in its rows of `node` and `text`."""

    def side(size: int, table: pl.DataFrame) -> Side:
        owners, bag_of_row = np.unique(table["node"].to_numpy(), return_inverse=True)

        def of_bags(part: slice) -> list[tokens.Tokens]:
            first, last = np.searchsorted(bag_of_row, [part.start, part.stop]).tolist()
            bags = bag_of_row[first:last] - part.start
            return [tokens.Tokens(bags[k.rows], k.hashes, k.weight) for k in cut(table[first:last])]

        characters = int(table["text"].str.len_bytes().cast(pl.Int64).sum())
        return Side(size, owners, np.ones(len(owners), np.float32), characters, of_bags)

    tables = [table.filter(pl.col("text") != "") for table in tables]
    if any(table.is_empty() for table in tables):
        return None
    bags = Bags(*map(side, shape, tables))
    return bags if bags.source.nnz else None
