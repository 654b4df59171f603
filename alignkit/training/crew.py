"""Work between rounds: rank 0 does it, and the other ranks help with its searches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch.distributed as dist

from alignkit.arrays import Ints
from alignkit.core.errors import AlignkitError
from alignkit.search.dividing import Search, dividing

T = TypeVar("T")


@dataclass(frozen=True)
class _Shares:
    search: Search
    rows: list[Ints]

    def gathered(self) -> list[Any] | None:
        """Search this rank's rows. Rank 0 gets what all have found."""
        rank = dist.get_rank()
        found = None if rank else [None] * len(self.rows)
        dist.gather_object(self.search(self.rows[rank]), found)
        return found


def lead(work: Callable[[], T], ranks: int) -> T:
    """Do the work, and give the ranks that `assist` its result or its failure."""
    if ranks == 1:
        return work()

    def divide(search: Search, rows: Ints) -> np.ndarray:
        shares = _broadcast(_Shares(search, np.array_split(rows, ranks)))
        return np.concatenate(shares.gathered(), axis=-1)

    try:
        with dividing(divide):
            result = work()
    except Exception as error:
        _broadcast(AlignkitError(f"Rank 0 failed: {error}"))
        raise
    _broadcast(result)
    return result


def assist() -> Any:
    while isinstance(message := _broadcast(None), _Shares):
        message.gathered()
    if isinstance(message, AlignkitError):
        raise message
    return message


def _broadcast(message: Any) -> Any:
    box = [message]
    dist.broadcast_object_list(box, 0)
    return box[0]
