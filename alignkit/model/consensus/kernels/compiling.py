"""How these kernels are compiled, and run on all cores."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import extending

from alignkit.compute.kernels import compiled
from alignkit.compute.threads import in_slices

Result = TypeVar("Result")
intrinsic: Any = extending.intrinsic  # compiled code calls these without their first argument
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
    """`work(start, stop)` for consecutive ranges of `size` items, a few for each core."""
    return in_slices(lambda part: work(part.start, part.stop), size, least, spread=True)
