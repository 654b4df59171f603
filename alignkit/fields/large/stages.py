"""Runs the parts of a stage, joins their results in one file, and reads such files sparingly."""

import mmap
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from alignkit.compute import allocator, threads
from alignkit.core.mapped import Arrays, Chunks
from alignkit.jobs import parts
from alignkit.jobs.code import own_hash
from alignkit.jobs.parts import Shared

PIECE = 2**24  # bytes


def each(
    here: parts.Parts,
    stage: str,
    work: Callable[[Any], Arrays],
    items: Sequence[Any],
    known: str,
    at_once: int,
) -> Iterator[Arrays]:
    """As `Parts.map`. Parts that run side by side take one core each."""
    _allow_open_files()
    if not here.remote and min(at_once, len(items)) >= threads.workers():
        work = partial(_alone, work)
    with allocator.keeping_freed_memory(allocator.FOR_PARTS):
        yield from here.map(stage, work, items, known, at_once)


def _allow_open_files() -> None:
    """Each mapped part holds one, and the usual soft limit is 1,024."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _alone(work: Callable[[Any], Arrays], item: Any) -> Arrays:
    with threads.alone():
        return work(item)


def joined(
    stage: str,
    work: Callable[[Any], Arrays],
    items: Sequence[Any],
    known: str,
    at_once: int,
    join: Callable[[list[Arrays]], Arrays],
) -> Shared:
    """What `join` makes of the results of `Parts.map`. It takes their place on disk."""
    here, name = parts.current(), parts.digest(stage, known, own_hash(), items)
    if here.folder is None:
        return here.share(name, join(list(each(here, stage, work, items, known, at_once))))
    if not (path := here.folder / f"{name}.bin").exists():
        here.folder.mkdir(exist_ok=True)
        found = each(replace(here, folder=here.folder / name), stage, work, items, known, at_once)
        here.share(name, join(list(found)), on_disk=True)
        shutil.rmtree(here.folder / name)
    return Shared(path)


def opened(shared: Shared) -> Shared:
    """For the parts of one stage. To map a large file anew for each takes longer than its work."""
    return shared if parts.current().remote else Shared(shared.open())


def streamed(array: Any, less: Any = 0) -> Chunks:
    """The array `less` a number, for a file. What has been read of it leaves the memory again."""

    def pieces() -> Iterator[Any]:
        for start in range(0, len(array) or 1, step := PIECE // array.itemsize):
            yield array[start : start + step] - less if less else array[start : start + step]
            release(array)

    return Chunks(array.dtype, pieces())


def release(array: Any) -> None:
    """Drop the file from memory that an array is mapped from, if any. It must be unchanged."""
    while getattr(array, "base", None) is not None:
        array = array.base
    if isinstance(array, mmap.mmap):
        with suppress(AttributeError):  # Windows
            array.madvise(mmap.MADV_DONTNEED)
