"""Work on a graph's nodes in parts: on this machine's cores, or on a cluster's workers."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from alignkit.compute.prefetching import aligned
from alignkit.compute.threads import workers
from alignkit.jobs import parts
from alignkit.model.consensus.kernels.compiling import over_ranges

PART = 2**16  # nodes

T = TypeVar("T")
Columns = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Common(Generic[T]):
    """A value that all parts read. Its arrays are never copied: a cluster's workers map them."""

    outline: bytes
    arrays: parts.Shared

    def open(self) -> T:
        return pickle.loads(self.outline, buffers=self.arrays.open().values())  # type: ignore[no-any-return]


def common(name: str, value: T) -> Common[T]:
    """It is good until the `name` is used again."""
    buffers: list[pickle.PickleBuffer] = []
    outline = pickle.dumps(value, 5, buffer_callback=buffers.append)
    arrays = {str(at): np.frombuffer(buffer.raw(), np.uint8) for at, buffer in enumerate(buffers)}
    return Common(outline, parts.current().share(f"consensus-{name}", arrays))


def over_nodes(
    stage: str, work: Callable[..., Columns], size: int, fixed: Common[Any], *changing: Any
) -> Columns:
    """The arrays of `work(low, high, fixed, *changing)`, joined over the ranges of `size` nodes.

    What `work` says of a node must not depend on the range that it is in.
    """
    step = size if size <= PART else min(PART, -(-size // (4 * workers())))
    ranges = [(low, min(low + step, size)) for low in range(0, size, step)]
    part = partial(_part, work, fixed, common("round", changing), len(ranges) == 1)
    return _joined(list(parts.current().map(stage, part, ranges, at_once=workers())))


def _part(
    work: Callable[..., Columns],
    fixed: Common[Any],
    changing: Common[Any],
    alone: bool,
    nodes: tuple[int, int],
) -> Columns:
    """A part that runs `alone` takes all the cores."""
    inputs = fixed.open(), *changing.open()
    if not alone:
        return work(*nodes, *inputs)
    return _joined(over_ranges(lambda low, high: work(low, high, *inputs), nodes[1]))


def _joined(pieces: list[Columns]) -> Columns:
    if len(pieces) == 1:
        return pieces[0]
    return [
        np.concatenate(own, out=aligned((sum(map(len, own)), *own[0].shape[1:]), own[0].dtype))
        for own in zip(*pieces, strict=True)
    ]
