"""How alike texts are in meaning, across languages: as wholes, and word by word."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.fields.columns import same_key
from alignkit.fields.constants import KNOTS
from alignkit.fields.contract import Comparator, Field, State
from alignkit.fields.indexes import tokens
from alignkit.fields.indexes.dense import Dense
from alignkit.fields.indexes.senses import LETTERS, MOST_WORDS, Lexicon, WordByWord
from alignkit.fields.languages import languages_of, words_differ
from alignkit.fields.meaning import wordnet
from alignkit.fields.meaning.models import Model
from alignkit.fields.meaning.runtimes import device_of
from alignkit.fields.meaning.space import best_cosine, fit_space, placed
from alignkit.fields.meaning.vectors import check_installed, embedder
from alignkit.fields.names import LONGEST, folded, spaced
from alignkit.fields.options import DEFAULT_MODEL, Names
from alignkit.search import Similarity

MOST_VALUES = 8  # of one node; comparing two nodes takes the product of their counts
VOCABULARY = 5000  # the commonest words get vectors. The others are mostly proper names.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
#: The log ratio of matches to strangers at each of the KNOTS. A fit would have to learn it from the
#: matches that meaning itself chose, and a small ontology has only a dozen.
#: In one language most matches are all but equal. Across two, `worth_across` applies.
_AT = np.array(KNOTS)
WORTH = 12 * _AT**3 - 3
#: The limits of what a good translation reaches. Below the first lie unrelated inputs' best pairs.
TRANSLATED = 0.55, 0.7
SAMPLED = 3000  # texts, among which the best translations are sought
text, word = pl.col("text"), pl.col("word")


class OfMeaning(Comparator):
    """The state names the model's revision, so a stored run goes on with the very same."""

    class Options(Comparator.Options):
        model: str = DEFAULT_MODEL
        """A sentence model. Unless it is set here, it is the recipe's `meaning.model`."""
        accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
        """Where it runs. Unless it is set here, it is the recipe's `trainer.accelerator`."""
        fields: Names = ["*"]  # noqa: RUF012
        """Those that it compares even where the inputs share their words. `*` stands for all."""
        leads: bool = False
        """Whether it leads in labels of one language, as it does in those of ontologies."""

    proposes = True
    #: The comparators of spelling that it stands in for where it leads.
    includes: tuple[str, ...] = ()

    def __init__(self, options: Any) -> None:
        super().__init__(options or self.Options())
        check_installed()

    def leads(self, field: Field) -> bool:
        """Whether the values are words, whose spelling is only one sign of their meaning.

        Among names of things in one language, such as products, meaning is a minor sign.
        """
        return bool((field.is_label and self.options.leads) or languages_of(field))

    def fit_texts(self, texts: pl.Series, graphs: Ints, field: Field) -> State:
        model = Model.find(self.options.model)
        state = {"sentence_model": np.array([model.name, model.revision])}
        if (across := languages_of(field)) or self.leads(field):
            curve = worth_across(self._translated(field, state)) if across else WORTH
            state |= {"curve": curve, "includes": np.array(self.includes)}
        if texts.is_empty():
            return state
        count = 1 if field.graphs is None else field.graphs.max() + 1
        return state | fit_space(self._raw(texts, state), graphs, count)

    def vectors(self, texts: pl.Series, graphs: Ints, state: State) -> Floats:
        if texts.is_empty() or "means" not in state:
            return np.zeros((len(texts), len(state.get("whitening", "_"))), np.float32)
        return placed(self._raw(texts, state), graphs, state)

    def _translated(self, field: Field, state: State) -> float:
        """The cosine of a good translation, which depends on the model and on the languages."""
        table = _readable(field).unique(["graph", "text"]).sort("text", "graph")
        table = table.gather_every(1 + len(table) // SAMPLED)
        vectors, graphs = self._raw(table["text"], state), table["graph"].to_numpy()
        return float(np.clip(0.9 * best_cosine(vectors, graphs), *TRANSLATED))

    def _raw(self, texts: pl.Series, state: State) -> Floats:
        model = Model(*state["sentence_model"].tolist())
        return embedder(model, device_of(self.options.accelerator))(texts.to_list())


@dataclass(frozen=True, eq=False)
class _Values:
    size: int
    table: pl.DataFrame
    vectors: Floats


class Meaning(OfMeaning):
    """Names and texts across languages: the cosine of sentence embeddings, for the best two."""

    kinds = ("name", "text")
    includes = ("names", "text")

    def accepts(self, field: Field) -> bool:
        """Where records use the same words, a model only blurs what their spelling tells apart."""
        if field.kind not in self.kinds:
            return False
        keys = field.target["key"].unique()
        named = (name == "*" or same_key(name, key) for name in self.options.fields for key in keys)
        return any(named) or self.leads(field) or words_differ(field)

    def fit(self, field: Field) -> State:
        table = _readable(field)
        return self.fit_texts(table["text"], table["graph"].to_numpy(), field)

    def index(self, field: Field, state: State) -> _Values:
        table, state = _readable(field), state or self.fit(field)  # older runs stored none
        vectors = self.vectors(table["text"], table["graph"].to_numpy(), state)
        return _Values(field.shape[1], table, vectors)

    def query(self, rows: _Values, index: _Values) -> Similarity | None:
        sides = rows, index
        if any(side.table.is_empty() for side in sides):
            return None
        return Dense(
            (rows.size, index.size),
            [side.table["node"].to_numpy() for side in sides],
            [side.vectors for side in sides],
            lambda gap: np.maximum(1 - gap / 2, 0),
            [side.table["weight"].to_numpy() for side in sides],
            [tokens.hashed(side.table["text"]) for side in sides],
        )


class Senses(OfMeaning):
    """Labels word by word: each word's best counterpart by embedding, stem or WordNet."""

    kinds = ("name",)
    includes = ("words",)

    def accepts(self, field: Field) -> bool:
        return field.is_label and field.kind in self.kinds and self.leads(field)

    def fit(self, field: Field) -> State:
        table = _readable(field)
        counts = _words(table).group_by("graph", "word").len()
        common = counts.sort("len", "graph", "word", descending=True).head(VOCABULARY)
        rarity = np.log1p(np.bincount(table["graph"])[common["graph"]] / common["len"].to_numpy())
        return self.fit_texts(common["word"], common["graph"].to_numpy(), field) | {
            "words": common["word"].to_numpy().astype(str),
            "graphs": common["graph"].to_numpy(),
            "rarity": rarity.astype(np.float32),
        }

    def index(self, field: Field, state: State) -> Lexicon:
        table = _readable(field)
        uses = _words(table)
        words = uses.select("graph", "word").unique().sort("graph", "word").with_row_index("number")
        known = pl.DataFrame(
            [state["graphs"], state["words"].tolist(), state["rarity"]],
            {"graph": pl.Int64, "word": pl.String, "rarity": pl.Float32},
            orient="col",
        )
        words = words.join(known, ["graph", "word"], "left", maintain_order="left")
        # Where all the words had room, so has a new one.
        has_vector = (words["rarity"].is_not_null() | (len(known) < VOCABULARY)).to_numpy()
        embedded = words.filter(has_vector)
        uses = uses.join(words, ["graph", "word"], maintain_order="left")
        plain, whole = (t.select(folded(c)).to_series() for t, c in ((words, word), (table, text)))
        return Lexicon(
            field.shape[1],
            table["node"].to_numpy(),
            table["weight"].to_numpy(),
            wordnet.senses(whole),
            np.searchsorted(uses["name"].to_numpy(), np.arange(table.height + 1)),
            uses["number"].to_numpy().astype(np.int32),
            words["rarity"].fill_null(float(state["rarity"].max(initial=1))).to_numpy(),
            tokens.hashed(plain),
            np.array(plain.to_list(), f"U{LETTERS}").view(np.uint32).reshape(-1, LETTERS),
            wordnet.senses(plain),
            np.where(has_vector, has_vector.cumsum() - 1, -1),
            self.vectors(embedded["word"], embedded["graph"].to_numpy(), state),
        )

    def query(self, rows: Lexicon, index: Lexicon) -> Similarity | None:
        return WordByWord(rows, index) if len(rows.owners) and len(index.owners) else None


def worth_across(translated: float) -> Floats:
    return 12 * (_AT / translated).clip(max=1) ** 2 - 3 + 5 * (_AT - translated).clip(0)


def _readable(field: Field) -> pl.DataFrame:
    """The values with their `graph`, in lower case, since a model reads a capital as a name's."""
    table = field.target.with_columns(graph=pl.Series(field.value_graphs, dtype=pl.Int64))
    apart = spaced(text.str.slice(0, LONGEST)).str.replace_all(
        r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2"
    )
    table = table.with_columns(apart.str.to_lowercase().str.strip_chars())
    return table.filter(pl.int_range(pl.len()).over("node") < MOST_VALUES)


def _words(table: pl.DataFrame) -> pl.DataFrame:
    """`name`, `graph` and `word`. In a script without spaces, every two characters are a word."""
    runs = text.str.extract_all(rf"{UNSPACED}+|[[\pL\pM\pN]--{UNSPACED}]+")
    rows = table.select("graph", word=runs).with_row_index("name").explode("word").drop_nulls()
    unspaced = word.str.contains(UNSPACED)
    starts = pl.when(unspaced).then(word.str.len_chars().clip(2) - 1).otherwise(1)
    rows = rows.with_columns(at=pl.int_ranges(starts)).explode("at")
    rows = rows.select(
        "name", "graph", pl.when(unspaced).then(word.str.slice(pl.col("at"), 2)).otherwise(word)
    )
    rows = rows.unique(maintain_order=True)
    return rows.filter(pl.int_range(pl.len()).over("name") < MOST_WORDS)
