"""Tables that are kept on disk, in files without a name, which go with the process."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

import polars as pl

from alignkit.core.atomic import writing

ROWS = 2**15  # of a large table, that are worked on at once
_near = ContextVar[Path | None]("near", default=None)


@contextmanager
def beside(out: Path | None) -> Iterator[None]:
    """Within the block, the files lie on the disk of a run's folder. /tmp is often memory."""
    place = (out or Path("runs")).absolute()
    token = _near.set(next(one for one in (place, *place.parents) if one.is_dir()))
    try:
        yield
    finally:
        _near.reset(token)


def folder() -> Path:
    return _near.get() or Path(tempfile.gettempdir())


def mapped(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The batches as one table, which is mapped from disk."""
    import pyarrow as pa  # which takes a while

    with _file() as file:
        spans = []
        for batch in batches:
            start = file.seek(-file.tell() % 64, 1)
            batch.write_ipc(file, compat_level=pl.CompatLevel.newest())
            spans.append(slice(start, file.tell()))
        content = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    tables = (pa.ipc.open_file(content[span]).read_all() for span in spans)
    return pl.concat(map(pl.DataFrame, tables), rechunk=False)


def stored(blocks: Iterable[Mapping[str, pl.DataFrame]]) -> dict[str, pl.LazyFrame]:
    """Tables in which `node` ascends, as Parquet. Each block of them can be read by itself."""
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        writers: dict[str, Any] = {}
        for block in blocks:
            for name, table in block.items():
                rows = table.to_arrow()
                if name not in files:
                    files[name] = stack.enter_context(_file())
                    plain = {"use_dictionary": ["key"], "write_statistics": ["node"]}
                    writer = pq.ParquetWriter(files[name], rows.schema, compression="lz4", **plain)
                    writers[name] = stack.enter_context(writer)
                if len(rows):
                    writers[name].write_table(rows)
        for writer in writers.values():
            writer.close()
        return {name: scanned(file) for name, file in files.items()}


def scanned(file: IO[bytes]) -> pl.LazyFrame:
    """Polars keeps a handle of its own, so the file may then be closed, and deleted."""
    file.seek(0)
    return pl.scan_parquet(file)


@contextmanager
def _file() -> Iterator[IO[bytes]]:
    with writing(folder()), tempfile.TemporaryFile(dir=folder(), buffering=0) as file:
        yield file
