"""Jobs on a Dask cluster whose workers see the same files as this machine."""

import logging
import pickle
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path

from alignkit.core.errors import AlignkitError, InputError
from alignkit.jobs.job import Job, run_in_process

try:
    import distributed
except ImportError as missing:
    raise InputError("--cluster needs Dask: pip install 'alignkit[cluster]'.") from missing

#: A nanny sets these to 1, and torch and NumPy would obey them before OMP_NUM_THREADS.
UNSET = dict.fromkeys(("MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"))

log = logging.getLogger("alignkit")


def on_cluster(jobs: Sequence[Job], address: str) -> Generator[tuple[Job, int], None, None]:
    """Each job with its exit code, as they end. Dask hands a lost worker's jobs to another."""
    with _connect(address) as client:
        if not client.nthreads():
            log.warning("The cluster has no worker yet. Waiting for one.")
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
        return distributed.Client(**where, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Give --cluster the address "
            "that `dask scheduler` prints."
        ) from error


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
        raise AlignkitError(
            f"A worker cannot start {job.label}: {error}. Workers must see the working directory, "
            "the inputs and --out under the same paths as this machine."
        ) from error
