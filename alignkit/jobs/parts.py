"""A long stage in parts, on this machine or on a cluster. No result depends on which it was."""

import hashlib
import logging
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from alignkit.core import mapped
from alignkit.core.atomic import writing
from alignkit.core.mapped import Arrays
from alignkit.jobs.code import own_hash

if TYPE_CHECKING:
    from alignkit.jobs.cluster import Cluster

PARTS = ".parts"  # in the folder of a run, until it has finished
progress = logging.getLogger("alignkit.progress")


@dataclass(frozen=True, eq=False)
class Shared:
    """Arrays that every part reads: they themselves, or the file from which they are mapped."""

    held: Arrays | Path

    def open(self) -> Arrays:
        return mapped.load(self.held)[1] if isinstance(self.held, Path) else self.held


@dataclass(frozen=True)
class Parts:
    """`folder` holds what parts share and keep. A run in memory has none."""

    folder: Path | None = None
    cluster: "Cluster | None" = None

    @property
    def remote(self) -> bool:
        return self.cluster is not None

    def share(self, name: str, arrays: Arrays, on_disk: bool = False) -> Shared:
        """A later call with that `name` replaces the file. Only a cluster needs one."""
        if self.folder is None or not (self.remote or on_disk):
            return Shared(mapped.whole(arrays))
        _save(self.folder / f"{name}.bin", arrays)
        return Shared(self.folder / f"{name}.bin")

    def map(
        self,
        stage: str | None,
        work: Callable[[Any], Any],
        items: Sequence[Any],
        keep: bool | str = False,
        at_once: int = 1,
    ) -> Iterator[Any]:
        """What `work`, which must pickle, returns for each item, in their order.

        Args:
            stage: what the user is told, as in "Scoring pairs". None for a step of a longer stage.
            keep: whether the results, which are then arrays by name, stay on disk for `--resume`.
                They are known by the stage, the code, the item's `digest`, and this if it is text.
            at_once: how many parts run side by side on this machine.
        """
        if keep and self.folder:
            work = partial(_kept, self.folder, f"{stage} {keep} {own_hash()}", work)
        started = time.monotonic()
        if self.cluster:
            found = self.cluster.map(work, items, together=stage is None)
        else:
            found = _here(work, items, at_once)
        with closing(found):
            for done, result in enumerate(found, start=1):
                if stage and done < len(items):
                    left = (time.monotonic() - started) / done * (len(items) - done)
                    progress.debug("%s: part %d of %d, %s.", stage, done, len(items), to_go(left))
                yield mapped.load(result)[1] if keep and self.folder else result


_current = ContextVar("parts", default=Parts())  # noqa: B039


def current() -> Parts:
    return _current.get()


@contextmanager
def connected(address: str | None) -> Iterator["Cluster | None"]:
    if address is None:
        yield None
        return
    from alignkit.jobs.cluster import Cluster

    with closing(Cluster(address)) as cluster:
        yield cluster
        if not cluster.used:
            logging.getLogger("alignkit").warning("--cluster was not used: the run had no parts.")


@contextmanager
def in_parts(run: Path, cluster: "Cluster | None" = None) -> Iterator[None]:
    """Within the block, parts belong to the folder `run`. They outlive only a failure."""
    folder = run.absolute() / PARTS
    if cluster:
        cluster.require(run.absolute())
    token = _current.set(Parts(folder, cluster))
    try:
        yield
    finally:
        _current.reset(token)
    shutil.rmtree(folder, ignore_errors=True)


def digest(*inputs: Any) -> str:
    """A name for some arrays and plain values."""
    found = hashlib.sha256()
    for one in inputs:
        found.update(one.tobytes() if isinstance(one, np.ndarray) else repr(one).encode())
    return found.hexdigest()[:24]


def _here(work: Callable[[Any], Any], items: Sequence[Any], at_once: int) -> Any:
    if at_once < 2 or len(items) < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(at_once)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _kept(folder: Path, stage: str, work: Callable[[Any], Arrays], item: Any) -> Path:
    path = folder / f"{digest(stage, item)}.bin"
    if not path.exists():
        _save(path, work(item))
    return path


def _save(path: Path, arrays: Arrays) -> None:
    with placing(path) as own:
        mapped.save(own, {}, arrays)


@contextmanager
def placing(path: Path) -> Iterator[Path]:
    """Where to write `path`, so that it is whole even if a worker that was lost writes it too."""
    own = path.with_suffix(f".{uuid.uuid4().hex}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        yield own
        own.replace(path)


def to_go(seconds: float) -> str:
    return f"about {seconds:.0f} s left" if seconds < 100 else f"about {seconds / 60:.0f} min left"
