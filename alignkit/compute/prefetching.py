"""Lets a kernel ask for memory before it needs it, and find a row in one line of the cache."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numpy.typing import DTypeLike, NDArray

LINE = 64  # bytes
intrinsic: Any = extending.intrinsic  # compiled code calls these without their first argument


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


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An empty array that starts where a line does. NumPy's own start 16 bytes into one."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + LINE, np.uint8)
    first = -memory.ctypes.data % LINE
    return memory[first : first + size].view(dtype).reshape(shape)
