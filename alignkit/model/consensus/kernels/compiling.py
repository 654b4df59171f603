"""How these kernels are compiled, and run on all cores."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from alignkit.compute.kernels import compiled
from alignkit.compute.threads import in_slices

Result = TypeVar("Result")
# Kernels allocate nothing, so they need no reference counts, which would dominate their loops.
_FLAGS: dict[str, Any] = {
    "fastmath": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INNER_FLAGS: dict[str, Any] = _FLAGS | {"no_cpython_wrapper": True}
kernel = compiled(**_FLAGS)
#: For a function that only kernels call. It needs no entry from Python, which is slow to compile.
inner: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(**_INNER_FLAGS)


def over_ranges(work: Callable[[int, int], Result], size: int, least: int = 256) -> list[Result]:
    """`work(start, stop)` for consecutive ranges of `size` items, a few for each core."""
    return in_slices(lambda part: work(part.start, part.stop), size, least, spread=True)
