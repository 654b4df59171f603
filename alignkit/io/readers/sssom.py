"""What SSSOM adds to a table of pairs: a YAML preamble, compact ids, and rows that deny a match."""

import io
import re
import textwrap
from collections.abc import Iterable
from itertools import takewhile

import polars as pl

from alignkit.io.readers.columns import plain
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.table import Table

_NO_TERM = ["sssom:NoTermFound", "https://w3id.org/sssom/NoTermFound"]


def is_sssom(names: Iterable[str]) -> bool:
    return {"subjectid", "objectid", "predicateid"} <= set(map(plain, names))


def read_prefixes(file: InputFile, content: bytes) -> dict[str, str]:
    """The `curie_map` of the comment lines above the header."""
    import yaml

    above = takewhile(lambda line: not _is_header(line), map(bytes.decode, io.BytesIO(content)))
    # A spreadsheet pads these lines with separators, and quotes some.
    lines = [line.rstrip("\n\t,; ") for line in above]
    lines = [line[1:-1].replace('""', '"') if line.startswith('"') else line for line in lines]
    text = textwrap.dedent("\n".join(line[1:] if line[:1] == "#" else "" for line in lines))
    # Only this entry is parsed: the others are often not valid YAML, and could nest without end.
    entry = re.search(r"(?m)^curie_map\s*:.*(\n([ \t].*)?$)*", text)
    if not entry:
        return {}
    line = text.count("\n", 0, entry.start()) + 1
    try:
        prefixes = yaml.load(entry[0], yaml.BaseLoader)["curie_map"] or {}
    except (yaml.YAMLError, RecursionError, TypeError):
        prefixes = None
    if not isinstance(prefixes, dict) or not all(isinstance(v, str) for v in prefixes.values()):
        raise file.error("curie_map must be YAML with one `prefix: IRI` on each line.", line)
    return prefixes


def _is_header(line: str) -> bool:
    return not line.startswith(("#", '"#')) and "predicateid" in plain(line)


def expand(ids: pl.Series, prefixes: dict[str, str]) -> pl.Series:
    parts = ids.str.splitn(":", 2).struct.unnest()
    iris = parts.to_series(0).replace_strict(prefixes, default=None, return_dtype=pl.String)
    return (iris + parts.to_series(1)).fill_null(ids)


def without_denials(table: Table) -> Table:
    """Drop rows that say that two terms do not match, or that a term has no match."""
    names = list(map(plain, table.names or []))
    ends = (table.text(names.index(name)) for name in ("subjectid", "objectid"))
    subject, object_ = (ids.is_in(_NO_TERM).fill_null(False) for ids in ends)
    denied = subject | object_
    if "predicatemodifier" in names:
        modifiers = table.text(names.index("predicatemodifier"))
        denied |= modifiers.str.to_lowercase().eq_missing("not")
    table.file.note("rows with Not or NoTermFound, left out", table.lines.filter(denied))
    return table.where(~denied)
