"""Tells whether inputs are in different languages."""

import numpy as np
import polars as pl

from alignkit.fields.contract import Field
from alignkit.fields.meaning.wordnet import senses
from alignkit.fields.names import IRI, LONGEST, spaced

SAMPLED, READ = 400, 5000  # texts of an input that are judged, and that are searched for words
SHARED_WORDS = 0.35  # inputs in one language have more of their words in common
FEWEST_WORDS = 8
SENTENCE = 6  # words
ORDINARY = 0.7  # the share of a field's words that the thesaurus knows, unless they are names
NAMES = {
    "ar": "Arabic", "cs": "Czech", "de": "German", "en": "English", "es": "Spanish",
    "fr": "French", "hi": "Hindi", "it": "Italian", "ja": "Japanese", "ko": "Korean",
    "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "zh": "Chinese",
}  # fmt: skip


def languages_of(field: Field) -> list[str]:
    """As `different_languages`, for the graphs of one field."""
    return different_languages(_by_graph(field))


def words_differ(field: Field) -> bool:
    """Whether two graphs say things in other words: in sentences, or in ordinary English words.

    Two lists of proper names may share few words too, but they do not paraphrase each other.
    """
    texts = list(map(_sample, _by_graph(field)))
    words = [own.unique() for own in map(_words, texts) if len(own)]
    if all(_shared(words[0], other) > SHARED_WORDS for other in words[1:]):
        return False
    sentences = all(len(_words(own)) >= SENTENCE * len(own) for own in texts)
    return sentences or all((senses(own)[:, 0] >= 0).mean() >= ORDINARY for own in words)


def _by_graph(field: Field) -> list[pl.Series]:
    graphs, texts = field.value_graphs, field.target["text"]
    return [texts.filter(graphs == graph) for graph in np.unique(graphs)]


def different_languages(inputs: list[pl.Series]) -> list[str]:
    """The languages of some lists of texts if they differ, or else nothing.

    Few words in common is the first sign. It spares most runs the second, which takes a second.
    """
    texts = list(map(_sample, inputs))
    words = list(map(_words, texts))
    kept = [at for at, own in enumerate(words) if own.n_unique() >= FEWEST_WORDS]
    if all(_shared(words[kept[0]], words[at]) > SHARED_WORDS for at in kept[1:]):
        return []
    found = dict.fromkeys(filter(None, (_language(texts[at]) for at in kept)))
    return [NAMES.get(code, f"'{code}'") for code in found] if len(found) > 1 else []


def _sample(texts: pl.Series) -> pl.Series:
    rows, text = texts.sample(min(len(texts), READ), seed=0).to_frame("text"), pl.col("text")
    plain = spaced(text.str.slice(0, LONGEST)).str.to_lowercase()
    return rows.filter(~text.str.contains(IRI)).select(plain).to_series().unique().sort()


def _words(texts: pl.Series) -> pl.Series:
    return texts.str.extract_all(r"[\pL\pM]{2,}").explode().drop_nulls()


def _shared(ours: pl.Series, theirs: pl.Series) -> float:
    return max(a.is_in(b.implode()).to_numpy().mean() for a, b in ((ours, theirs), (theirs, ours)))


def _language(texts: pl.Series) -> str | None:
    """Its ISO 639 code, if two halves of the texts agree on it."""
    from py3langid import classify

    sample = texts.gather_every(1 + len(texts) // SAMPLED).to_list()
    first, second = (classify(" ".join(sample[half::2]))[0] for half in (0, 1))
    return first if first == second else None
