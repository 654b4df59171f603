"""The recipe's `fields:` and `meaning:` sections."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from alignkit.core.contracts import Options

Kind = Literal["name", "text", "code", "number", "date", "category", "set", "place"]
Names = Annotated[list[str], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)]
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_MEGABYTES = 480


class MeaningOptions(Options):
    model: str = DEFAULT_MODEL
    """The sentence model of `names=semantic`: a folder, or a name on Hugging Face[@revision]."""
    fields: Names = Field(default_factory=list)
    """Fields that are compared by meaning even though the inputs share their words, or `*`."""
    synonyms: Path | None = None
    """A file with one group of synonyms or abbreviations on each line."""


class FieldOptions(Options):
    kinds: dict[str, Kind] = Field(default_factory=dict)
    """The kind of a field, by its name in either graph, as in `fields.kinds.zip=code`."""
    pairs: dict[str, str] = Field(default_factory=dict)
    """The target's field for a field of the source, as in `fields.pairs.title=name`."""
    ignore: Names = Field(default_factory=list)
    """Fields that are not compared."""
    types: Names = Field(default_factory=list)
    """The only types of node that are matched, such as `class` or `paper`."""
    individual: Names = Field(default_factory=list)
    """Fields that tell relatives apart, such as a given name. A conflict in one parts a pair."""
    shared: Names = Field(default_factory=list)
    """Fields that relatives have in common, or that change, such as an address."""
    never_differ: Names = Field(default_factory=list)
    """Fields of which no match, and no entity, holds two different values."""
    within: Names = Field(default_factory=list)
    """Only records with equal values in these fields are compared. One with none meets all."""
    same_if: Names = Field(default_factory=list)
    """Fields in which equal values make a trusted pair."""
    in_memory: PositiveInt = 50_000
    """Tables with more rows than this are searched by blocking keys, and compared in parts."""

    @property
    def named(self) -> dict[str, str]:
        """The fields that the user wants compared, each with the key that names it."""
        keys = ("kinds", "individual", "shared", "never_differ", "within", "same_if")
        paired = dict.fromkeys([*self.pairs, *self.pairs.values()], "pairs")
        return paired | {name: key for key in keys for name in getattr(self, key)}
