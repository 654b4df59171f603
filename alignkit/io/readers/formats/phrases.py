"""Tells a list of names, one on each line, from edges whose ends are set apart by spaces."""

import re
from collections import Counter

from alignkit.io.readers.columns import EDGES, is_heading, recognised

_FEWEST_LINES = 6  # to judge without a heading
_WORD = re.compile(r"(^| )[^\W\d_]{2,}[.,]?( |$)")


def is_list(lines: list[str], spaced: bool) -> bool:
    """Whether each line is one value. `spaced` says that few lines hold another separator."""
    if any(is_heading(line) and not re.search(r"[\t;,|]", line) for line in lines[:3]):
        return not any({"source", "target"} <= _meanings(line) for line in lines[:3])
    if not spaced or any({"source", "target"} <= _meanings(line) for line in lines[:30]):
        return False
    first, *rows = (line.split() for line in lines)
    width, count = Counter(map(len, rows or [first])).most_common(1)[0]
    if width == 1:
        return True
    if 2 * sum(bool(_WORD.search(line)) for line in lines) <= len(lines):
        return False
    starts, ends = {row[0] for row in rows}, {word for row in rows for word in row[1:]}
    shared, enough = len(starts & ends), len(rows) >= _FEWEST_LINES
    if enough and len(rows) - count > max(2, len(rows) / 10):
        return 2 * shared < len(ends)  # in an adjacency list, the later words are nodes too
    capitalised = enough and 2 * sum(line.istitle() for line in lines) > len(lines)
    return (len(first) == 1 or capitalised) and 4 * shared < min(len(starts), len(ends))


def _meanings(line: str) -> set[str]:
    return set(recognised(line[:2000].split(), EDGES))
