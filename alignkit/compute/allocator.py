"""Lets a step on a CPU, or a part of a stage, reuse the memory of the one before it.

glibc hands every large block back to the system, which then has to clear it again page by page. On
large graphs that is a third of a step.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD, MMAP_MAX = -1, -2, -3, -4  # mallopt(3)
KEEPING = {MMAP_MAX: 0, TRIM_THRESHOLD: -1}
#: Any setting ends glibc's own tuning of the thresholds. These are the values at which that stops.
USUAL = {MMAP_MAX: 2**16, MMAP_THRESHOLD: 2**25, TRIM_THRESHOLD: 2**26, TOP_PAD: 2**17}
#: A thread has heaps of 64 MiB, and lets go of an empty one unless the pad is as large.
FOR_PARTS = USUAL | {TRIM_THRESHOLD: 2**28, TOP_PAD: 2**26}

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def keeping_freed_memory(settings: dict[int, int] = KEEPING) -> Iterator[None]:
    _set(settings)
    try:
        yield
    finally:
        _set(USUAL)
        release_freed_memory()


def keep_for_parts() -> None:
    """For good, in a cluster's worker. Dask's nanny has it hand back every block above 128 KiB."""
    _set(FOR_PARTS)


def release_freed_memory() -> None:
    if _glibc:
        _glibc.malloc_trim(ctypes.c_size_t(0))


def _set(settings: dict[int, int]) -> None:
    if _glibc:
        for parameter, value in settings.items():
            _glibc.mallopt(parameter, value)
