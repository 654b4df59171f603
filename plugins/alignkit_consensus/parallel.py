"""Compiled kernels, and running them on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import extending

Result = TypeVar("Result")
intrinsic: Any = extending.intrinsic  # compiled code calls these without their first argument
# Kernels allocate nothing, so they need no reference counts, which would dominate their loops.
_FLAGS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}
kernel: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(cache=True, **_FLAGS)


@intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading `array[index]` of a one-dimensional array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep, data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, *flags],
        )

    return numba.void(array, numba.int64), generate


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
