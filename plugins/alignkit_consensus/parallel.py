"""Compiled kernels, and running them on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")
# Kernels allocate nothing, so they need no reference counts, which would dominate their loops.
_FLAGS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}
kernel: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(cache=True, **_FLAGS)


def over_ranges(work: Callable[[int, int], Result], size: int, least: int = 256) -> list[Result]:
    """`work(start, stop)` for consecutive ranges that cover `size` items.

    The ranges do not depend on the number of cores, so neither do sums over the results.
    """
    parts = max(1, min(8, size // least))
    bounds = [size * part // parts for part in range(parts + 1)]
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(asked) if asked.isdigit() else numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if min(parts, cores) < 2:
        return list(map(work, bounds[:-1], bounds[1:]))
    with ThreadPoolExecutor(min(parts, cores)) as pool:
        return list(pool.map(work, bounds[:-1], bounds[1:]))
