"""Arrays and texts in one file, which is mapped from disk and read only where it is used."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.lib import format as npy

from alignkit.arrays import Ints

Arrays = dict[str, Any]


class Chunks(NamedTuple):
    """An array of one dimension that is made in pieces, and need never be in memory as a whole."""

    dtype: Any
    pieces: Iterable[Any]

    @classmethod
    def of(cls, pieces: list[Any]) -> "Chunks":
        return cls(pieces[0].dtype, pieces)


def whole(arrays: Mapping[str, Any]) -> Arrays:
    """With all `Chunks` put together."""
    return {
        name: np.concatenate([*one.pieces], dtype=one.dtype) if isinstance(one, Chunks) else one
        for name, one in arrays.items()
    }


def sections(arrays: Arrays) -> dict[str, Arrays]:
    """Those that are named `SECTION/NAME`. A comparator's names, in `state`, may hold a slash."""
    found: dict[str, Arrays] = {}
    for name, array in arrays.items():
        section, _, own = name.partition("/") if name.startswith("state/") else name.rpartition("/")
        found.setdefault(section, {})[own] = array
    return found


def save(path: Path, about: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """A line of JSON, and then each array as a .npy file would hold it."""
    with path.open("wb") as file:
        file.write(json.dumps({"about": about, "arrays": list(arrays)}).encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % npy.ARRAY_ALIGN))
            if not isinstance(array, Chunks):
                npy.write_array(file, np.asarray(array, order="C"), (1, 0), allow_pickle=False)
                continue
            start, length = file.tell(), 0
            header = {"descr": np.dtype(array.dtype).str, "fortran_order": False, "shape": (0,)}
            npy.write_array_header_1_0(file, header)  # which leaves room for the shape to grow
            for piece in array.pieces:
                file.write(np.ascontiguousarray(piece, array.dtype).data)
                length += len(piece)
            file.seek(start)
            npy.write_array_header_1_0(file, header | {"shape": (length,)})
            file.seek(0, 2)


def reserve(path: Path, shape: tuple[int, ...], dtype: Any) -> None:
    """A file of one array, whose rows are yet to be written by `fill`."""
    header = {"descr": npy.dtype_to_descr(np.dtype(dtype)), "fortran_order": False, "shape": shape}
    with path.open("wb") as file:
        file.write(json.dumps({"about": {}, "arrays": ["rows"]}).encode() + b"\n")
        file.write(bytes(-file.tell() % npy.ARRAY_ALIGN))
        npy.write_array_header_1_0(file, header)
        file.truncate(file.tell() + int(np.prod(shape)) * np.dtype(dtype).itemsize)


def fill(path: Path, first: int, rows: Any) -> None:
    """Write rows from `first` on. Through a map, machines would overwrite each other's pages."""
    array = load(path)[1]["rows"]
    with path.open("r+b") as file:
        file.seek(-array[first:].nbytes, 2)
        file.write(np.ascontiguousarray(rows, array.dtype).reshape(-1).view(np.uint8).data)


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
        """A null is empty."""
        array = (texts.fill_null("") if texts.has_nulls() else texts).to_arrow()
        _, starts, content = array.buffers()
        ends = np.frombuffer(starts, np.int64)[array.offset :][: len(array) + 1]
        return cls(np.frombuffer(content or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0])

    def series(self, rows: Ints | None = None) -> pl.Series:
        import pyarrow as pa  # which takes a while

        kind = pa.string() if self.starts.itemsize == 4 else pa.large_string()
        buffers = [None, pa.py_buffer(self.starts), pa.py_buffer(self.content)]
        array = pa.Array.from_buffers(kind, len(self.starts) - 1, buffers)
        return pl.Series("text", array if rows is None else array.take(rows))

    def take(self, rows: Ints) -> list[str]:
        content, ends = self.content.data, (self.starts[rows + end].tolist() for end in (0, 1))
        return [str(content[start:stop], "utf-8") for start, stop in zip(*ends, strict=True)]
