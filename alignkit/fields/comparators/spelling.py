"""How alike names are spelled."""

from dataclasses import replace

import polars as pl
from anyascii import anyascii

from alignkit.fields import tokens
from alignkit.fields.bags import Bags
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.names import folded
from alignkit.fields.tfidf import Side
from alignkit.fields.thesaurus import same_words
from alignkit.search import Similarity

WORD, WORD_PAIR = 0.5, 0.2  # their weights beside a character n-gram
STOP_WORDS = r"\b(has|have|is|was|been|of|the|an|and|to|in|for)\b"
AMERICAN = r"(\pL{3}[iy])z(e|ed|es|er|ing|ations?)\b", "${1}s$2"
ENDINGS = r"\b(\pL{4,}?)(?:ations?|ings?|ed|ar|al|ic|ous|um|us|ae|es|s|a|e|i|y)\b"


class Names(Comparator):
    """Names and titles: the TF-IDF cosine of character n-grams and words, for the best two."""

    kinds = ("name",)
    proposes = True

    def compare(self, field: Field) -> Similarity | None:
        if field.source.is_empty() or field.target.is_empty():
            return None
        foreign = pl.col("plain").str.contains("[^[:ascii:]]")
        tables = [
            table.with_columns(plain=folded(pl.col("text"))).with_columns(foreign=foreign)
            for table in (field.source, field.target)
        ]
        # Between two graphs in another script, Latin spellings would only blur the names.
        if any(2 * table["foreign"].sum() < len(table) for table in tables):
            tables = [_with_latin_spellings(table) for table in tables]
        return Bags(*map(_side, field.shape, tables))


class Words(Comparator):
    """Labels word by word, in any order and without endings: `hasAuthors` equals `author`."""

    kinds = ("name",)

    def accepts(self, field: Field) -> bool:
        return field.is_label and field.kind in self.kinds

    def compare(self, field: Field) -> Similarity | None:
        words = folded(pl.col("text").str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2"))
        words = words.str.replace_all(STOP_WORDS, "").str.replace_all(*AMERICAN)
        stems = words.str.replace_all(ENDINGS, "$1").str.extract_all(r"\S+")
        tables = [t.with_columns(words=stems) for t in (field.source, field.target)]
        tables = [t.filter(pl.col("words").list.len() > 0) for t in tables]
        if any(table.is_empty() for table in tables):
            return None
        stems = pl.col("words")
        if same := same_words(tables):
            stems = stems.list.eval(pl.element().replace(same))
        tables = [table.with_columns(plain=stems.list.join(" ")) for table in tables]

        def side(size: int, table: pl.DataFrame) -> Side:
            whole = _side(size, table)
            return replace(whole, tokens=lambda part: [tokens.words(table["plain"][part], 1)])

        return Bags(*map(side, field.shape, tables))


def _side(size: int, table: pl.DataFrame) -> Side:
    names = table["plain"]

    def cut(part: slice) -> list[tokens.Tokens]:
        texts, words = tokens.Texts(names[part]), tokens.words(names[part], WORD)
        grams = [texts.trigrams(), texts.bigrams(), texts.ideographs()]
        return [*grams, words, tokens.word_pairs(words, WORD_PAIR)]

    characters = int(names.str.len_bytes().cast(pl.Int64).sum())
    owners, weights = table["node"].to_numpy(), table["weight"].to_numpy()
    several = (owners[1:] == owners[:-1]).any()
    keys = tokens.hashed(names.str.split(" ").list.sort().list.join(" ")) if several else None
    return Side(size, owners, weights, characters, cut, keys)


def _with_latin_spellings(table: pl.DataFrame) -> pl.DataFrame:
    """Each name in another script also counts as it is transliterated."""
    foreign = table.filter("foreign")
    latin = pl.Series([anyascii(text).lower() for text in foreign["text"]], dtype=pl.String)
    copies = foreign.with_columns(plain=latin).with_columns(folded(pl.col("plain")))
    return pl.concat([table, copies]).sort("node", maintain_order=True)
