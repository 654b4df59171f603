"""Many texts as the lines of one, which Python rewrites in one go.

That is as quick as Polars for a million texts, and ten times as quick for the few of a look-up.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable

import polars as pl

PART = 2**15


class _Characters(dict[int, str | None]):
    """For `str.translate`. It keeps line ends and the Unicode categories that start with `kept`."""

    def __init__(self, kept: str, others: str | None, special: dict[int, None]) -> None:
        super().__init__({ord("\n"): "\n", **special})
        self.kept, self.others = kept, others

    def __missing__(self, code: int) -> str | None:
        self[code] = chr(code) if unicodedata.category(chr(code))[0] in self.kept else self.others
        return self[code]


WORDS = _Characters("LMN", " ", dict.fromkeys(range(0x300, 0x370)))  # accents go
ALPHANUMERIC = _Characters("LN", None, {})
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z])")


def joined(texts: Iterable[str]) -> str:
    """A line for each. A text's own line ends become tabs."""
    items = [*texts, ""]
    lines = "\n".join(items)
    if lines.count("\n") >= len(items):
        return "\n".join(text.replace("\n", "\t") for text in items)
    return lines


def parted(lines: str) -> list[str]:
    return lines.split("\n")[:-1]


def series(texts: Iterable[str | None]) -> pl.Series:
    return pl.Series("text", list(texts), pl.String)


def fold(texts: Iterable[str]) -> list[str]:
    """Lower-case words without accents or punctuation, one space apart.

    Only a name with no other separator is camelCase: Paul McCartney keeps two words.
    """
    lines = joined(text if " " in text or "_" in text else decamelled(text) for text in texts)
    plain = unicodedata.normalize("NFKD", lines).lower().translate(WORDS)
    return [" ".join(text.split()) for text in parted(plain)]


def folded(texts: pl.Series) -> pl.Series:
    return in_parts(fold, texts)


def in_parts(rewrite: Callable[[list[str]], Iterable[str | None]], texts: pl.Series) -> pl.Series:
    """A part at a time, since Python's strings take much room."""
    starts = range(0, max(len(texts), 1), PART)
    parts = [series(rewrite(texts.slice(start, PART).to_list())) for start in starts]
    return pl.concat(parts, rechunk=True) if len(parts) > 1 else parts[0]


def decamelled(text: str) -> str:
    """With a space between a small letter and a capital."""
    if text[1:].islower() or text.isupper() or text.isdigit():
        return text
    if text.isascii():
        return _CAMEL.sub(" ", text)
    kinds = [*map(unicodedata.category, text), ""]
    return "".join(c + " " * (kinds[at : at + 2] == ["Ll", "Lu"]) for at, c in enumerate(text))
