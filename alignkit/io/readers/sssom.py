"""What SSSOM adds to a table of pairs: a YAML preamble, compact ids and rows that deny a match."""

import io
import re
import textwrap
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

import polars as pl

from alignkit.io.readers import compression
from alignkit.io.readers.columns import plain
from alignkit.io.readers.files import open_file
from alignkit.io.readers.options import Reading
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.table import Table

_NO_TERM = ["sssom:NoTermFound", "https://w3id.org/sssom/NoTermFound"]


def is_sssom(names: Iterable[str]) -> bool:
    return {"subjectid", "objectid", "predicateid"} <= set(map(plain, names))


def read_prefixes(file: InputFile, content: bytes) -> dict[str, str]:
    """The `curie_map` of the comment lines above the header."""
    above = takewhile(lambda line: not _is_header(line), map(bytes.decode, io.BytesIO(content)))
    # A spreadsheet pads these lines with separators, and quotes some.
    lines = [line.rstrip("\n\t,; ") for line in above]
    lines = [line[1:-1].replace('""', '"') if line.startswith('"') else line for line in lines]
    text = textwrap.dedent("\n".join(line[1:] if line[:1] == "#" else "" for line in lines))
    return _curie_map(file, text)


def external_prefixes(file: InputFile) -> dict[str, str]:
    """The `curie_map` of x.sssom.yml, where SSSOM keeps the metadata of x.sssom.tsv."""
    table = Path(re.sub(compression.SUFFIX, "", file.name)).expanduser()
    for suffix in (".sssom.yml", ".sssom.yaml", ".yml", ".yaml"):
        path = table.parent / (table.stem.removesuffix(".sssom") + suffix)
        if path.is_file():
            file.facts["metadata"] = str(path)
            metadata = open_file(path, file.role, Reading.model_construct())
            file.metadata = metadata.content
            return _curie_map(metadata, metadata.utf8().decode())
    return {}


def _curie_map(file: InputFile, text: str) -> dict[str, str]:
    import yaml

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


def with_two_terms(table: Table) -> Table:
    """Drop the rows that say that a term has no match."""
    names = list(map(plain, table.names or []))
    ends = (table.text(names.index(name)) for name in ("subjectid", "objectid"))
    subject, object_ = (ids.is_in(_NO_TERM).fill_null(False) for ids in ends)
    table.file.note("rows with NoTermFound, left out", table.lines.filter(subject | object_))
    return table.where(~(subject | object_))


def denials(table: Table) -> pl.Series:
    """The rows with the modifier Not, and those with which their reviewer disagrees."""
    names = list(map(plain, table.names or []))
    negated = disputed = pl.repeat(False, table.cells.height, eager=True)
    if "predicatemodifier" in names:
        negated = table.text(names.index("predicatemodifier")).str.to_lowercase().eq_missing("not")
    if "revieweragreement" in names:
        disputed = (table.numbers(names.index("revieweragreement")) < 0).fill_null(False)
    # To dispute that two terms differ is not yet to say that they match.
    return (negated | disputed).set(negated & disputed, None)
