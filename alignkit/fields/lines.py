"""Many texts as the lines of one, which Python rewrites in one go.

That is as quick as Polars for a million texts, and ten times as quick for the few of a look-up.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

import polars as pl

PART = 2**15


_CAMEL, _FOREIGN = re.compile("(?<=[a-z])(?=[A-Z])"), re.compile("[^\0-\x7f]+")
_ONE_WORD = re.compile("(?m)^(?=[^ _\n]*+$).*?(?:[a-z][A-Z]|[^\0-\x7f]).*")  # that may be camelCase
_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "\n")
_SPACES = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))


def words_only(lines: str) -> str:
    """A space for all but letters, marks and numbers. Accents that stand apart go."""
    lines = lines if lines.isascii() else _FOREIGN.sub(lambda run: _in_words(run[0]), lines)
    return lines.encode().translate(_SPACES).decode()


def alphanumeric(lines: str) -> str:
    """Letters and numbers only."""
    lines = _FOREIGN.sub(lambda run: "".join(filter(str.isalnum, run[0])), lines)
    return lines.encode().translate(None, _SIGNS).decode()


@lru_cache(maxsize=2**12)
def _in_words(run: str) -> str:
    kept = (sign for sign in run if not "\u0300" <= sign <= "\u036f")
    return "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in kept)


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
    lines = _ONE_WORD.sub(lambda found: decamelled(found[0]), joined(texts))
    plain = words_only(unicodedata.normalize("NFKD", lines).lower())
    while "  " in plain:
        plain = plain.replace("  ", " ")
    return parted(plain.replace(" \n", "\n").replace("\n ", "\n").lstrip(" "))


def folded(texts: pl.Series) -> pl.Series:
    return in_parts(fold, texts)


def in_parts(rewrite: Callable[[list[str]], Iterable[str | None]], texts: pl.Series) -> pl.Series:
    """A part at a time, since Python's strings take much room, and a repeated text once."""
    parts = []
    for start in range(0, max(len(texts), 1), PART):
        items = texts.slice(start, PART).to_list()
        if 4 * len(distinct := list(dict.fromkeys(items))) > 3 * len(items):
            parts.append(series(rewrite(items)))
        else:
            parts.append(
                series(map(dict(zip(distinct, rewrite(distinct), strict=True)).get, items))
            )
    return pl.concat(parts, rechunk=True) if len(parts) > 1 else parts[0]


def decamelled(text: str) -> str:
    """With a space between a small letter and a capital."""
    if text[1:].islower() or text.isupper() or text.isdigit():
        return text
    if text.isascii():
        return _CAMEL.sub(" ", text)
    kinds = [*map(unicodedata.category, text), ""]
    return "".join(c + " " * (kinds[at : at + 2] == ["Ll", "Lu"]) for at, c in enumerate(text))
