"""Jobs and parts on a Dask cluster whose workers see the same files as this machine."""

import logging
import pickle
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from alignkit.compute import allocator
from alignkit.core.errors import AlignkitError, InputError
from alignkit.jobs.code import own_hash
from alignkit.jobs.job import Job, run_in_process

try:
    import distributed
except ImportError as missing:
    raise InputError("--cluster needs Dask: pip install 'alignkit[cluster]'.") from missing

#: A nanny sets these to 1, and torch and NumPy would obey them before OMP_NUM_THREADS.
UNSET = dict.fromkeys(("MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"))

#: Parts hash values and pass tables to each other, so these must be the same everywhere.
LIBRARIES = ("polars", "numpy")
SAME_PATHS = "Workers must see the working directory, the inputs and --out under the same paths."

log = logging.getLogger("alignkit")


class Cluster:
    """Runs parts within the workers' own processes, so that they share what is mapped."""

    def __init__(self, address: str) -> None:
        self.address, self.client, self.folder = address, _connect(address), Path.cwd()
        self.used = False

    @property
    def threads(self) -> int:
        """How many parts the present workers can run at once."""
        return max(sum(self.client.nthreads().values()), 1)

    def require(self, folder: Path) -> None:
        """Refuse workers that cannot see `folder` or have other code. Later ones check by part."""
        self.folder = folder
        found = self.client.run(
            _checked, _software(), folder, pickle.dumps(int), 0, on_error="return"
        )
        for worker, error in found.items():
            if isinstance(error, InputError):
                raise InputError(f"{worker}: {error}")
            if isinstance(error, Exception):
                raise _other_version(f"{worker} cannot run this alignkit ({error})")

    def map(
        self, work: Callable[[Any], Any], items: Sequence[Any], together: bool = False
    ) -> Generator[Any, None, None]:
        """Dask hands a lost worker's parts to another. Results fetched `together` cost less."""
        given, self.used = (_software(), self.folder, pickle.dumps(work)), True
        futures = self.client.map(partial(_checked, *given), items, pure=False)[::-1]
        try:
            if together:
                yield from self.client.gather(futures[::-1])
            while futures and not together:
                yield futures.pop().result()
        except distributed.KilledWorker as error:
            raise AlignkitError(
                "Every worker that took one of the parts was lost, perhaps for lack of memory. "
                "Give the workers more, and go on with --resume."
            ) from error
        except CancelledError as error:
            raise AlignkitError(
                f"The scheduler at {self.address} was lost. Go on with --resume."
            ) from error

    def close(self) -> None:
        self.client.close()


@cache
def _software() -> dict[str, str]:
    own = f"{version('alignkit')} ({own_hash()})"
    return {"alignkit": own} | {name: version(name) for name in LIBRARIES}


def _checked(software: dict[str, str], folder: Path, work: bytes, item: Any) -> Any:
    for name, own in _software().items():
        if own != software[name]:
            raise _other_version(f"a worker has {name} {own}, and this machine {software[name]}")
    if not folder.is_dir():
        raise InputError(f"a worker cannot see {folder}. {SAME_PATHS}")
    allocator.keep_for_parts()
    return pickle.loads(work)(item)


def _other_version(cause: str) -> InputError:
    return InputError(f"{cause}. Install the same version everywhere, and restart the workers.")


def on_cluster(jobs: Sequence[Job], address: str) -> Generator[tuple[Job, int], None, None]:
    """Each job with its exit code, as they end. Dask hands a lost worker's jobs to another."""
    with _connect(address) as client:
        stop, here = distributed.Event(client=client), Path.cwd()
        futures = {}
        for job in jobs:
            given = pickle.dumps(job.call), job.log.absolute(), here
            futures[client.submit(run_in_process, *given, {}, stop, UNSET, pure=False)] = job
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                job = futures[future]
                yield job, _exit_code(future, job, address)
        finally:
            if client.status == "running" and not all(future.done() for future in futures):
                stop.set()


def _connect(address: str) -> distributed.Client:
    """`address` may also be the file that `dask scheduler --scheduler-file` writes."""
    is_file = address.endswith(".json")
    if is_file and not Path(address).is_file():
        raise InputError(f"There is no scheduler file {address}. Start `dask scheduler` first.")
    try:
        where = {"scheduler_file" if is_file else "address": address}
        client = distributed.Client(**where, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Give --cluster the address "
            "that `dask scheduler` prints."
        ) from error
    if not client.nthreads():
        log.warning("The cluster has no worker yet. Waiting for one.")
    return client


def _exit_code(future: distributed.Future, job: Job, address: str) -> int:
    try:
        return int(future.result())
    except distributed.KilledWorker:
        with job.log.open("a", encoding="utf-8") as file:
            file.write("\nEvery worker that took this job was lost, perhaps for lack of memory.\n")
        return 1
    except CancelledError as error:
        raise AlignkitError(f"The scheduler at {address} was lost.") from error
    except OSError as error:
        raise AlignkitError(f"A worker cannot start {job.label}: {error}. {SAME_PATHS}") from error
