"""How alike names are spelled."""

import polars as pl

from alignkit.likeness import tokens
from alignkit.likeness.names import folded, name_weights
from alignkit.scores import Similarity

WORD, WORD_PAIR = 0.5, 0.2  # their weights beside a character n-gram


def spelling_likeness(
    shape: tuple[int, int], source: pl.DataFrame, target: pl.DataFrame
) -> Similarity | None:
    """The TF-IDF cosine of character n-grams and words, for the best two of two nodes' names."""
    if source.is_empty() or target.is_empty():
        return None
    from alignkit.likeness.bags import Bags, Side

    sides = []
    for size, table in zip(shape, (source, target), strict=True):
        names = table.select(folded(pl.col("text"))).to_series()
        texts, words = tokens.Texts(names), tokens.words(names, WORD)
        parts = [
            texts.trigrams(),
            texts.bigrams(),
            texts.ideographs(),
            words,
            tokens.word_pairs(words, WORD_PAIR),
        ]
        sides.append(Side(size, table["node"].to_numpy(), name_weights(table), parts))
    return Bags(*sides)
