"""Work on slices in parallel. NumPy and the compiled kernels release the GIL."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from numba import config

T = TypeVar("T")

_processes = ContextVar("processes", default=1)


@contextmanager
def standing_in_for(processes: int) -> Iterator[None]:
    """Within the block, use the threads that OMP_NUM_THREADS gives that many processes."""
    token = _processes.set(processes)
    try:
        yield
    finally:
        _processes.reset(token)


@contextmanager
def alone() -> Iterator[None]:
    """Within the block, this thread starts no others, since the other cores have their own work."""
    with standing_in_for(0):
        yield


def workers() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    cores = int(config.NUMBA_NUM_THREADS) if _processes.get() else 1  # type: ignore[attr-defined]
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(asked) * _processes.get())) if asked.isdigit() else cores


def in_slices(work: Callable[[slice], T], size: int, step: int, spread: bool = False) -> list[T]:
    """What `work` returns for each slice of `step` items out of `size`, worked on by all cores.

    With `spread`, slices are longer where that still leaves a few for each core.
    """
    if spread:
        step = max(step, -(-size // (4 * workers())))
    parts = [slice(start, min(start + step, size)) for start in range(0, size, step)]
    if len(parts) < 2 or workers() < 2:
        return list(map(work, parts))
    with ThreadPoolExecutor(min(workers(), len(parts))) as pool:
        return list(pool.map(work, parts))
