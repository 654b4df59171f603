"""Sizes the parts by the memory that is free, and refuses tables that cannot fit."""

import shutil
from pathlib import Path
from typing import NamedTuple

import polars as pl

from alignkit.compute.threads import workers
from alignkit.core import memory, scratch
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.fields.options import FieldOptions
from alignkit.io.readers.large import Size
from alignkit.jobs import parts

#: Bytes for each row, measured on generated people: in memory while pairs compete, and on disk for
#: the keys, the candidates and the results.
IN_MEMORY, ON_DISK = 600, 250
READING = 50  # and what reading leaves in memory
TEXT_ON_DISK, VALUE_ON_DISK = 5, 60  # for each byte of text, and for each value
PAIR, TEXT_IN_PAIR = 3000, 60  # the bytes that comparing a pair takes, and for each of a row's
CANDIDATE, COMPARISON = 200, 16  # for each pair that competes, and for each of its similarities
ROW_IN_SURVEY, TEXT_IN_SURVEY = 2000, 40  # the bytes that the search by spelling takes
STRETCH = 20  # times `in_memory`: the rows up to which that search is quick enough
MOST_PAIRS, FEWEST_PAIRS, MOST_BYTES = 2**14, 2**9, 1.5e8  # of one part


class Room(NamedTuple):
    """The `pairs` in one part, and how many parts run `at_once` on this machine."""

    pairs: int
    at_once: int


def fits_in_memory(graphs: list[Graph], options: FieldOptions) -> bool:
    """Whether a `Survey` of the whole tables is an option."""
    rows, _, text = _sizes(graphs)
    small = max(graph.size for graph in graphs) <= STRETCH * options.in_memory
    return small and rows * ROW_IN_SURVEY + text * TEXT_IN_SURVEY < memory.available()


def foresee(sizes: list[Size]) -> None:
    """Before large tables are read, by the sizes that their first rows suggest."""
    if sizes:
        size = Size(*map(sum, zip(*sizes, strict=True)))
        what = f"The {float(f'{size.rows:.2g}'):,.0f} or so rows of these tables"
        _require_disk(size, scratch.folder(), what)
        require(size.rows * (IN_MEMORY + READING), what)


def check(graphs: list[Graph]) -> Room:
    rows, _, text = size = _sizes(graphs)
    folder, needed = parts.current().folder, rows * IN_MEMORY
    if folder is None:
        needed += _on_disk(size) // 3  # the keys and the values stay in memory
    else:
        _require_disk(size, folder.parent, f"These {rows:,} rows")
    pair = PAIR + TEXT_IN_PAIR * text / rows
    spare = require(needed + FEWEST_PAIRS * pair, f"These {rows:,} rows")
    at_once = int(min(workers(), max(spare // MOST_BYTES, 1)))
    pairs = min(spare / at_once, MOST_BYTES) / pair
    return Room(min(max(2 ** int(pairs).bit_length() // 2, FEWEST_PAIRS), MOST_PAIRS), at_once)


def require(needed: float, what: str) -> float:
    """The bytes of memory that are left beside those `needed`."""
    if (free := memory.available()) < needed:
        raise InputError(
            f"{what} need about {needed / 1e9:,.1f} GB more of memory, and {free / 1e9:,.1f} GB is "
            "available. Use a larger machine, or divide the tables by a column such as the "
            "country and run each share by itself."
        )
    return free - needed


def _on_disk(size: Size) -> int:
    return size.rows * ON_DISK + size.values * VALUE_ON_DISK + size.text * TEXT_ON_DISK


def _require_disk(size: Size, folder: Path, what: str) -> None:
    """What an earlier attempt has left in the run's `folder` is a share of the need."""
    left = sum(path.stat().st_size for path in (folder / parts.PARTS).rglob("*.bin"))
    if (free := shutil.disk_usage(folder).free) < (needed := _on_disk(size) - left):
        raise InputError(
            f"{what} need about {needed / 1e9:,.1f} GB on disk, and {folder} has "
            f"{free / 1e9:,.1f} GB. Free some space, or choose another --out."
        )


def _sizes(graphs: list[Graph]) -> Size:
    """By each graph's first nodes, which are a random sample."""
    values = text = 0.0
    for graph in graphs:
        head = graph.part(0, min(graph.size, scratch.ROWS))
        texts = pl.concat([head.labels["text"], head.literals["value"], head.written["value"]])
        values += len(texts) * graph.size / head.size
        text += int(texts.str.len_bytes().cast(int).sum()) * graph.size / head.size
    return Size(sum(graph.size for graph in graphs), int(values), int(text))
