"""Arrays and texts in one file, which is mapped from disk and read only where it is used."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.lib import format as npy

from alignkit.arrays import Ints

Arrays = dict[str, Any]


def save(path: Path, about: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """A line of JSON, and then each array as a .npy file would hold it."""
    with path.open("wb") as file:
        file.write(json.dumps({"about": about, "arrays": list(arrays)}).encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % npy.ARRAY_ALIGN))
            npy.write_array(file, np.asarray(array, order="C"), (1, 0), allow_pickle=False)


def load(path: Path) -> tuple[dict[str, Any], Arrays]:
    content, arrays = np.asarray(np.memmap(path, mode="c")), {}  # kernels take writable arrays
    with path.open("rb") as file:
        head = json.loads(file.readline())
        for name in head["arrays"]:
            file.seek(-file.tell() % npy.ARRAY_ALIGN, 1)
            npy.read_magic(file)
            shape, _, kind = npy.read_array_header_1_0(file)
            start, end = file.tell(), file.seek(int(np.prod(shape)) * kind.itemsize, 1)
            arrays[name] = content[start:end].view(kind).reshape(shape)
    return head["about"], arrays


class Strings(NamedTuple):
    """Text i is the UTF-8 in `content` from `starts[i]` up to `starts[i + 1]`."""

    content: Ints
    starts: Ints

    @classmethod
    def of(cls, texts: pl.Series) -> "Strings":
        content = np.frombuffer(texts.str.join("").item().encode(), np.uint8)
        return cls(content, np.r_[0, np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)])

    def take(self, rows: Ints) -> list[str]:
        content, ends = self.content.data, (self.starts[rows + end].tolist() for end in (0, 1))
        return [str(content[start:stop], "utf-8") for start, stop in zip(*ends, strict=True)]
