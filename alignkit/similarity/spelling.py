"""How alike names are spelled."""

import polars as pl
from anyascii import anyascii

from alignkit.scores import Similarity
from alignkit.similarity import tokens
from alignkit.similarity.bags import Bags
from alignkit.similarity.names import folded
from alignkit.similarity.tfidf import Side

WORD, WORD_PAIR = 0.5, 0.2  # their weights beside a character n-gram
SYNONYM = 0.97  # the weight of a further name, so that main labels win a tie


def spelling_likeness(
    shape: tuple[int, int], source: pl.DataFrame, target: pl.DataFrame
) -> Similarity | None:
    """The TF-IDF cosine of character n-grams and words, for the best two of two nodes' names."""
    if source.is_empty() or target.is_empty():
        return None
    tables = [
        table.with_columns(
            plain=folded(pl.col("text")),
            weight=pl.when(pl.col("node").is_first_distinct()).then(1).otherwise(SYNONYM),
        ).with_columns(foreign=pl.col("plain").str.contains("[^[:ascii:]]"))
        for table in (source, target)
    ]
    # Between two graphs in another script, Latin spellings would only blur the names.
    if any(2 * table["foreign"].sum() < len(table) for table in tables):
        tables = [_with_latin_spellings(table) for table in tables]
    return Bags(_side(shape[0], tables[0]), _side(shape[1], tables[1]))


def _side(size: int, table: pl.DataFrame) -> Side:
    names = table["plain"]

    def cut(part: slice) -> list[tokens.Tokens]:
        texts, words = tokens.Texts(names[part]), tokens.words(names[part], WORD)
        grams = [texts.trigrams(), texts.bigrams(), texts.ideographs()]
        return [*grams, words, tokens.word_pairs(words, WORD_PAIR)]

    characters = int(names.str.len_bytes().cast(pl.Int64).sum())
    return Side(size, table["node"].to_numpy(), table["weight"].to_numpy(), characters, cut)


def _with_latin_spellings(table: pl.DataFrame) -> pl.DataFrame:
    """Each name in another script also counts as it is transliterated."""
    foreign = table.filter("foreign")
    latin = pl.Series([anyascii(text).lower() for text in foreign["text"]], dtype=pl.String)
    copies = foreign.with_columns(plain=latin).with_columns(folded(pl.col("plain")))
    return pl.concat([table, copies]).sort("node", maintain_order=True)
