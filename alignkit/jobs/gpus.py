"""Deals this machine's GPUs to the jobs that run at once."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, by the names that CUDA takes."""
    import torch

    count = torch.cuda.device_count()
    names = os.environ[VISIBLE].split(",") if VISIBLE in os.environ else range(count)
    return [str(name).strip() for name in names][:count]


class GpuPool:
    """Jobs share a GPU only while none is idle. Unless GPUs are `wanted`, torch is not imported."""

    def __init__(self, wanted: bool) -> None:
        self._users = Counter(dict.fromkeys(visible_gpus() if wanted else (), 0))
        self._lock = threading.Lock()

    @contextmanager
    def lent(self, count: int) -> Iterator[dict[str, str]]:
        """The environment variables that show a job the `count` least used GPUs, and no other."""
        with self._lock:
            chosen = sorted(self._users, key=self._users.__getitem__)[:count]
            self._users.update(chosen)
        try:
            yield {VISIBLE: ",".join(chosen)} if chosen else {}
        finally:
            with self._lock:
                self._users.subtract(chosen)
