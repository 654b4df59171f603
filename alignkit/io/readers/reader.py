"""The contract of a reader, and the file that it is handed."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from alignkit.core import scratch
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.io.readers.options import GRAPH_ROLES, Reading

SHOWN = 10
BATCH = 2**22  # bytes of a large file that are parsed at once


@dataclass(eq=False)
class InputFile:
    """One input, and the record of how it was understood.

    Attributes:
        name: the path, as the user gave it.
        role: what it was given as: `source`, `seeds`, `source_nodes` and so on.
        content: its bytes, decompressed.
        options: the recipe's reading keys for that role.
        facts: what `alignkit inspect` shows, such as the separator.
        notes: what was left out or looks wrong, each with a `count` and its first `lines`.
        warnings: the same as sentences, where the user should see them on every run.
        prefixes: the compact prefixes that the file declares, with their IRIs.
        metadata: the bytes of a file beside it that was read with it, as SSSOM's may be.
        non_matches: the pairs that it says are wrong, with the columns of `Reader.pairs`.
        path: where a built-in reader finds a large table of records, of which `content` is then
            only the start.
    """

    name: str
    role: str
    content: bytes = field(default=b"", repr=False)
    options: Reading = field(default_factory=Reading.model_construct)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    non_matches: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    metadata: bytes = field(default=b"", repr=False)
    path: Path | None = field(default=None, repr=False)

    def key(self, option: str) -> str:
        """The recipe key that sets a reading option for this file."""
        return f"data.{self.role}_{option}"

    @property
    def if_records(self) -> str:
        """The end of a message about edges, for a table whose rows may be none."""
        is_guess = self.role in GRAPH_ROLES and not (self.options.rows or self.options.columns)
        return f" If each row is a record, set {self.key('rows')}=records." * is_guess

    def error(self, message: str, line: int | None = None) -> InputError:
        """An error to raise, headed by the file and the line."""
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {message}")

    def warn(self, message: str) -> None:
        if (warning := f"{self.name}: {message}") not in self.warnings:
            self.warnings.append(warning)

    def note(
        self,
        what: str,
        lines: int | Sequence[int] | pl.Series,
        warn: bool = True,
        example: str = "",
    ) -> None:
        """Record rows that were left out or look wrong, by their lines or by their number."""
        count = lines if isinstance(lines, int) else len(lines)
        if not count:
            return
        first = [] if isinstance(lines, int) else [n for n in lines[:SHOWN] if n is not None]
        self.notes[what] = {"count": count, "lines": first}
        if example:
            self.notes[what]["example"] = example
        if warn:
            self.warn(f"{what}: {describe(self.notes[what])}.")

    def utf8(self) -> bytes:
        """The content as checked UTF-8, with no byte order mark and with Unix line ends."""
        return self._checked(self.content)

    def pieces(self) -> Iterator[bytes]:
        """What `utf8` would give for the file at `path`, in pieces of whole lines."""
        assert self.path
        with self.path.open("rb") as stream:
            above = 0
            while piece := stream.read(BATCH) + stream.readline():
                yield self._checked(piece, above)
                above += piece.count(b"\n")

    def gathered(self, batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
        """As one table, which for a file at `path` is mapped from disk."""
        if self.path:
            return scratch.mapped(batches)
        first, *others = batches
        return pl.concat([first, *others]) if others else first  # which would be copied

    def _checked(self, content: bytes, above: int = 0) -> bytes:
        if (encoding := self.options.encoding) or not content.isascii():
            try:
                content = content.decode(encoding or "utf-8").encode()
            except (UnicodeError, LookupError) as error:
                line = above + content.count(b"\n", 0, getattr(error, "start", 0)) + 1
                raise self._not_text(f"this is not {encoding or 'UTF-8'} text", line) from None
        if b"\0" in content:
            line = above + content.count(b"\n", 0, content.index(b"\0")) + 1
            raise self._not_text("there is a NUL byte, which text does not have", line)
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return content if above else content.removeprefix(codecs.BOM_UTF8)

    def _not_text(self, cause: str, line: int) -> InputError:
        return self.error(
            f"{cause}. If the file is in another encoding, set {self.key('encoding')}: utf-16 for "
            f"Excel's Unicode text, cp1252 for its CSV. If it is binary, set "
            f"{self.key('format')}.",
            line,
        )


def describe(note: dict[str, Any]) -> str:
    """A note as text: `3 (lines 2, 5, 9; such as 'x')`."""
    lines, details = note["lines"], []
    if lines:
        more = ", ..." if note["count"] > len(lines) else ""
        details.append(f"line{'s' * (note['count'] > 1)} {', '.join(map(str, lines))}{more}")
    if "example" in note:
        details.append(f"such as {shown(note['example'])}")
    return f"{note['count']:,}" + (f" ({'; '.join(details)})" if details else "")


def shown(value: object) -> str:
    """A user's value for a message: quoted, escaped and short."""
    text = str(value)
    return repr(text if len(text) <= 120 else text[:117] + "...")


class Reader:
    """Reads one format. Override `graph`, `pairs` or both.

    A reader is registered under the suffix of its files, without the dot. The core decompresses
    the file, checks the ids, merges repeated edges and looks the pairs up in the graphs.
    """

    def graph(self, file: InputFile) -> Graph:
        """The graph, with its nodes and edges in any order."""
        raise file.error(
            f"this format holds no graph. Check the file, or set {file.key('format')}."
        )

    def pairs(self, file: InputFile) -> pl.DataFrame:
        """The text columns `source` and `target`.

        Optional columns are `confidence` in [0, 1], `line` for messages, and `either_way`, true
        where the format does not say which graph an id belongs to.
        """
        raise file.error(
            f"this format holds no pairs. Check the file, or set {file.key('format')}."
        )
