"""Two threads that play two ranks, so that a contract test needs no second process."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from torch import Tensor

from alignkit.training.split import Split

T = TypeVar("T")
PATIENCE = 120  # seconds for which one waits for the other


@dataclass(frozen=True)
class _Threaded(Split):
    barrier: Any = None
    posted: dict[int, Tensor] = field(default_factory=dict)

    def _exchanged(self, tensor: Tensor) -> list[Tensor]:
        self.posted[self.rank] = tensor.detach().clone()
        self.barrier.wait()
        both = [self.posted[0], self.posted[1]]
        self.barrier.wait()
        return both

    def broadcast(self, tensor: Tensor, rank: int) -> None:
        tensor.copy_(self._exchanged(tensor)[rank])

    def all_reduce(self, tensor: Tensor) -> None:
        first, second = self._exchanged(tensor)
        tensor.copy_(first + second)


def on_two_ranks(work: Callable[[Any, Split], T], parts: Sequence[Any]) -> list[tuple[Split, T]]:
    """Each rank's split, and what `work` gives for it and that rank's part."""
    barrier = threading.Barrier(2, timeout=PATIENCE)
    first = _Threaded(0, 2, barrier)
    splits = first, _Threaded(1, 2, barrier, first.posted)

    def rank(part: Any, split: Split) -> tuple[Split, T]:
        try:
            return split, work(part, split)
        except Exception:
            barrier.abort()
            raise

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(rank, *given) for given in zip(parts, splits, strict=True)]
    # A rank's own failure is the cause of the other's broken barrier.
    for future in futures:
        if not isinstance(future.exception(), threading.BrokenBarrierError):
            future.result()
    return [future.result() for future in futures]
