"""The `data:` section of a recipe."""

import codecs
from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    NonNegativeInt,
    PlainSerializer,
    WrapValidator,
    create_model,
    model_serializer,
)

from alignkit.io.databases.address import Address

GRAPH_ROLES = ("source", "target")
PAIR_ROLES = ("seeds", "trusted", "test", "validation")
NODE_ROLES = ("source_nodes", "target_nodes", "source_attributes", "target_attributes")
ROLES = (*GRAPH_ROLES, *PAIR_ROLES, *NODE_ROLES, "scores", "answers")

_CONFIG = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


def _one_line(columns: object) -> object:
    """YAML's lists and mappings say the same as `a,b` and `source:a,target:b`."""
    if isinstance(columns, Mapping):
        columns = [f"{meaning}:{column}" for meaning, column in columns.items()]
    return ",".join(map(str, columns)) if isinstance(columns, list | tuple) else columns


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}; try utf-16, cp1252 or latin-1") from None
    return codecs.lookup(name).name


def is_frame(given: object) -> bool:
    """Whether it is a table of pandas, Polars, Arrow or DuckDB."""
    kind = type(given)
    stream = hasattr(kind, "__arrow_c_stream__") and kind.__name__ != "Series"
    return stream or hasattr(kind, "columns")


def _address(given: Any, check: Any) -> Any:
    return Address(given) if isinstance(given, str | PathLike) else check(given)


def _address_or_frame(given: Any, check: Any) -> Any:
    return given if is_frame(given) else _address(given, check)


_Path = Annotated[str, WrapValidator(_address)]
# A recipe records no frame, just as it records none that is given for a graph.
_Table = Annotated[
    str,
    WrapValidator(_address_or_frame),
    PlainSerializer(lambda given: None if is_frame(given) else str(given)),
]
_Names = Annotated[list[str], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)]


class Reading(BaseModel):
    """How one file is read. Whatever is None is worked out from the file."""

    model_config = _CONFIG

    format: str | None = None
    """The reader, named as the file's suffix would be."""
    columns: Annotated[str, BeforeValidator(_one_line)] | None = None
    """What the columns mean: `source,relation,target`, or `source:NAME,target:POSITION`."""
    header: bool | None = None
    """Whether the table's first row names its columns."""
    skip: NonNegativeInt | None = None
    """How many lines stand above the table."""
    separator: Literal["tab", "comma", "semicolon", "pipe", "space"] | None = None
    """What stands between the fields of a text file."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The encoding of a text file that is not in UTF-8."""
    sheet: Annotated[str, BeforeValidator(str)] | None = None
    """The name of the sheet in a workbook."""
    rows: Literal["records", "edges"] | None = None
    """Whether each row of a graph's table describes one node, or joins two."""
    language: str | None = None
    """The language, such as `en`, whose texts are read from RDF that has several."""
    keep_deprecated: bool | None = None
    """Whether an ontology's deprecated terms are kept."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark of a table's numbers. The other mark then groups thousands."""
    skip_bad_lines: bool | None = None
    """Whether the lines of an RDF dump that cannot be parsed are counted and left out."""
    tables: _Names | None = None
    """The tables to read of a database or a folder."""
    keys: _Names | None = None
    """Its keys: `TABLE.COLUMN` for a table's own, and `TABLE.COLUMN:OTHER` for a foreign one."""


class _Files(BaseModel):
    model_config = _CONFIG

    dataset: _Path | None = None
    """A data set's name, a benchmark folder or an .npz, in place of source and target."""
    source: _Path | None = None
    """The first graph."""
    target: _Path | None = None
    """The second graph."""
    seeds: _Path | None = None
    """Pairs that may be wrong."""
    trusted: _Path | None = None
    """Pairs known to be right."""
    test: _Path | None = None
    """Pairs to score the result on."""
    validation: _Path | None = None
    """Right pairs that are never trained on, for Hits@k in each round and early stopping."""
    answers: _Path | list[_Path] | None = None
    """A filled review sheet, or those of several rounds."""
    source_nodes: _Table | None = None
    """A table of the source's nodes, with labels and attributes."""
    target_nodes: _Table | None = None
    """A table of the target's nodes, with labels and attributes."""
    source_attributes: _Table | None = None
    """The source's attribute triples: node, attribute, value."""
    target_attributes: _Table | None = None
    """The target's attribute triples: node, attribute, value."""
    scores: _Path | None = None
    """Another tool's similarity scores: source, target and a number on any scale."""
    directed: bool | None = None
    """Whether plain edges have a direction. By default they have one only if the file says so."""


_READING_KEYS: dict[str, Any] = {
    f"{role}_{name}": (field.annotation, field)
    for role in ROLES
    for name, field in Reading.model_fields.items()
}
_FilesAndReading: Any = create_model("_FilesAndReading", __base__=_Files, **_READING_KEYS)


class DataOptions(_FilesAndReading):
    """The input files and, for each, every option of `Reading`: `seeds_encoding`, and so on."""

    def reading(self, role: str) -> Reading:
        given = {name: getattr(self, f"{role}_{name}", None) for name in Reading.model_fields}
        return Reading.model_construct(None, **given)

    @model_serializer(mode="wrap")
    def _without_unused_reading_keys(self, serialize: Any) -> dict[str, Any]:
        keys = serialize(self)
        return {k: v for k, v in keys.items() if v is not None or k not in _READING_KEYS}
