"""How the ranks join and leave their process group."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import torch.distributed as dist
from pytorch_lightning.plugins.environments import LightningEnvironment, SLURMEnvironment
from pytorch_lightning.strategies import DDPStrategy

from alignkit.core.errors import Stopped
from alignkit.training.launch import Launch

DEADLINE = 10  # seconds in which a broken group has to be gone


class Cluster(LightningEnvironment):
    """Tells Lightning that all ranks are running already, and which one this is."""

    creates_processes_externally = True

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self._launch = launch

    @property
    def main_address(self) -> str:
        return SLURMEnvironment.resolve_root_node_address(self._launch.hosts)

    @property
    def main_port(self) -> int:
        return self._launch.port

    def local_rank(self) -> int:
        return self._launch.local_rank

    def node_rank(self) -> int:
        return self._launch.node


class RunningRanks(DDPStrategy):
    """DDP with no launcher: none is needed, and Lightning refuses its own in a notebook.

    Unless the ranks are `replicas`, they share no parameter, and no gradients are averaged.
    """

    def __init__(self, timeout_minutes: float, replicas: bool) -> None:
        self._replicas = replicas
        super().__init__(
            timeout=timedelta(minutes=timeout_minutes),
            broadcast_buffers=False,
            find_unused_parameters=True,
            gradient_as_bucket_view=True,
        )

    def configure_ddp(self) -> None:
        if self._replicas:
            super().configure_ddp()

    def _configure_launcher(self) -> None:
        pass


@contextmanager
def leaving_group() -> Iterator[None]:
    """End the process group that the block starts. One that the caller started is left alone.

    NCCL wants all ranks to destroy a group together, which they can after success or an agreed
    stop. After any other failure some may be dead or waiting, and the group is aborted.
    """
    if dist.is_available() and not dist.is_initialized():
        try:
            yield
        except Stopped:
            _leave_together()
            raise
        except BaseException:
            _abort()
            raise
        _leave_together()
    else:
        yield


def _leave_together() -> None:
    if dist.is_initialized():
        try:
            dist.barrier()
        except RuntimeError:  # a rank was lost after the last checkpoint, which costs nothing
            _abort()
        else:
            dist.destroy_process_group()


def _abort() -> None:
    def end() -> None:
        with suppress(RuntimeError):
            if dist.get_backend() == "nccl":
                dist.distributed_c10d._abort_process_group()
            else:
                dist.destroy_process_group()

    if dist.is_initialized():
        ending = threading.Thread(target=end, daemon=True)
        ending.start()
        ending.join(DEADLINE)
