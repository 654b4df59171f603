"""The recipe's `fields:` section."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from alignkit.core.contracts import Options

Kind = Literal["name", "text", "code", "number", "date", "category", "set"]
Names = Annotated[list[str], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)]


class FieldOptions(Options):
    kinds: dict[str, Kind] = Field(default_factory=dict)
    """The kind of a field, by its name in either graph, as in `fields.kinds.zip=code`."""
    pairs: dict[str, str] = Field(default_factory=dict)
    """The target's field for a field of the source, as in `fields.pairs.title=name`."""
    ignore: Names = Field(default_factory=list)
    """Fields that are not compared."""
    types: Names = Field(default_factory=list)
    """The only types of node that are matched, such as `class` or `paper`."""
