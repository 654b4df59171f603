"""How alike names are spelled."""

from dataclasses import replace

import numpy as np
import polars as pl
from anyascii import anyascii

from alignkit.core.mapped import Strings
from alignkit.fields.comparators.texts import OfTokens
from alignkit.fields.comparators.thesaurus import same_words
from alignkit.fields.contract import Field, State
from alignkit.fields.indexes import tokens
from alignkit.fields.indexes.folding import folded, foreign_rows, numbered, rewritten
from alignkit.fields.indexes.tfidf import Tokenised

FOREIGN = r"[\pL--\p{Latin}]"
WORD, WORD_PAIR = 0.5, 0.2  # their weights beside a character n-gram
STOP_WORDS = r"\b(has|have|is|was|been|of|the|an|and|to|in|for)\b"
AMERICAN = r"(\pL{3}[iy])z(e|ed|es|er|ing|ations?)\b"
ENDINGS = r"\b(\pL{4,}?)(?:ations?|ings?|ed|ar|al|ic|ous|um|us|ae|es|s|a|e|i|y)\b"


class Names(OfTokens):
    """Names and titles: the TF-IDF cosine of character n-grams and words, for the best two."""

    kinds = ("name",)

    def conventions(self, field: Field) -> State:
        """Between graphs that are all in another script, Latin spellings would blur the names."""
        graphs, foreign = field.value_graphs, field.target["text"].str.contains(FOREIGN).to_numpy()
        return {"latin": np.array((2 * np.bincount(graphs, foreign) < np.bincount(graphs)).any())}

    def bags(self, field: Field, state: State) -> Tokenised:
        table = field.target.hstack([folded(field.target["text"]).alias("plain")])
        return _spelled(field.shape[1], _with_latin_spellings(table) if state["latin"] else table)


class Words(OfTokens):
    """Labels word by word, in any order and without endings: `hasAuthors` equals `author`."""

    kinds = ("name",)
    proposes = False

    def accepts(self, field: Field) -> bool:
        return field.is_label and field.kind in self.kinds

    def conventions(self, field: Field) -> State:
        with_synonyms = field.target["node"].is_duplicated().any()
        words = pl.col("plain").str.split(" ")
        same = (
            same_words([_stems(field.target, {}).with_columns(words=words)])
            if with_synonyms
            else {}
        )
        return {"same": np.array(sorted(same.items()), str)}

    def bags(self, field: Field, state: State) -> Tokenised:
        table = _stems(field.target, dict(state["same"].tolist()))
        whole = _spelled(field.shape[1], table)
        return replace(whole, tokens=lambda part: [tokens.words(table["plain"][part], 1)])


def _stems(table: pl.DataFrame, same: dict[str, str]) -> pl.DataFrame:
    """The rows that have any, in the column `plain`."""
    apart = table["text"].str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    words = folded(apart).str.split(" ")
    distinct, places = numbered(words.explode(empty_as_null=False))
    stems = distinct.str.replace_all(STOP_WORDS, "").str.replace_all(AMERICAN, "${1}s$2")
    stems = stems.str.replace_all(ENDINGS, "$1")
    content, starts = Strings.of((stems.replace(same) if same else stems).gather(places) + " ")
    firsts = np.r_[0, np.cumsum(words.list.len().to_numpy(), dtype=np.int64)]
    plain = folded(Strings(content, starts[firsts]).series()).alias("plain")
    return pl.DataFrame([column.filter(plain != "") for column in (*table, plain)])


def _spelled(size: int, table: pl.DataFrame) -> Tokenised:
    names = table["plain"]

    def cut(part: slice) -> list[tokens.Tokens]:
        words = tokens.words(texts := tokens.Texts(names[part]), WORD)
        grams = [texts.trigrams(), texts.bigrams(), texts.ideographs()]
        return [*grams, words, tokens.word_pairs(words, WORD_PAIR)]

    owners, weights = table["node"].to_numpy(), table["weight"].to_numpy()
    several = (owners[1:] == owners[:-1]).any()
    keys = tokens.hashed(names.str.split(" ").list.sort().list.join(" ")) if several else None
    return Tokenised(size, owners, weights, tokens.size(names), cut, keys)


def _with_latin_spellings(table: pl.DataFrame) -> pl.DataFrame:
    """Each name in another script also counts as it is transliterated."""
    if not len(foreign := foreign_rows(*Strings.of(table["plain"]))):
        return table
    latin = folded(rewritten(lambda text: anyascii(text).lower(), table["text"].gather(foreign)))
    copies = table[foreign].with_columns(plain=latin)
    return pl.concat([table, copies]).sort("node", maintain_order=True)
