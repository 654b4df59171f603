"""Lets other processes take a share of the rows of a large search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from alignkit.arrays import Ints
from alignkit.search.scores import Vectors

#: Gives one entry of its last axis for each row. It can be pickled.
Search = Callable[[Ints], np.ndarray]
Divider = Callable[[Search, Ints], np.ndarray]
#: Below this many scores for each vector, sending the vectors costs more than it saves.
LEAST_WORK = 2000

_divider: ContextVar[Divider | None] = ContextVar("divider", default=None)


@contextmanager
def dividing(divider: Divider | None) -> Iterator[None]:
    """Within the block, this thread's large searches go through `divider`."""
    token = _divider.set(divider)
    try:
        yield
    finally:
        _divider.reset(token)


def divided(search: Search, rows: Ints, scores: Vectors) -> np.ndarray:
    """`search(rows)`. A GPU is done before another process would have the vectors."""
    (sources, targets), divider = scores.shape, _divider.get()
    large = len(rows) * targets >= LEAST_WORK * (sources + targets)
    return divider(search, rows) if divider and large and scores.device == "cpu" else search(rows)
